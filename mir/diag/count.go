package diag

import "strconv"

// Count spells a number of things: "1 wave", "4 waves".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
