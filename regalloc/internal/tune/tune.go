// Package tune reads trial values for constants from the environment.
package tune

import (
	"os"
	"strconv"
	"strings"
)

var values = func() map[string]int {
	m := map[string]int{}
	for _, kv := range strings.Fields(os.Getenv("T")) {
		k, v, _ := strings.Cut(kv, "=")
		m[k], _ = strconv.Atoi(v)
	}
	return m
}()

// Int returns a trial value.
func Int(name string, usual int) int {
	if v, ok := values[name]; ok {
		return v
	}
	return usual
}
