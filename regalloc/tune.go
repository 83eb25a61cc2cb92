package regalloc

import (
	"os"
	"strconv"
)

// Tune is temporary.
func Tune(name string, def int) int {
	if n, err := strconv.Atoi(os.Getenv("T_" + name)); err == nil {
		return n
	}
	return def
}

var Tsav = Tune("SAV", 4)
var tLoss = Tune("LOSS", 0)
var tSW, tSWB = Tune("SW", 20), Tune("SWB", 5000)
var tZ = -0.5 * float64(Tune("Z", 0))
