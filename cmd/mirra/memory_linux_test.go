package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The trick leans on how the runtime reuses a stack, which a new Go could change.
func TestFreshHeapIsMarkedForHugePages(t *testing.T) {
	const inChild = "MIRRA_TEST_FRESH_HEAP"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1", "GOGC=off")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	_, err := os.Stat("/sys/kernel/mm/transparent_hugepage")
	kernelHasThem := err == nil

	useHugePages()
	fresh := make([]byte, 8*hugePage)
	flags := flagsAt(t, uintptr(unsafe.Pointer(&fresh[len(fresh)-1])))
	assert.Equal(t, kernelHasThem, strings.Contains(flags, " hg"), flags)
}

// flagsAt returns the kernel's flags for the mapping that holds an address.
func flagsAt(t *testing.T, address uintptr) string {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	holds := false
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x ", &start, &end); err == nil {
			holds = start <= address && address < end
		}
		if holds && strings.HasPrefix(line, "VmFlags:") {
			return line
		}
	}
	require.FailNow(t, "no mapping holds the address")
	return ""
}
