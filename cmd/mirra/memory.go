package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstHeap is how far the heap grows before the first collection. Most runs
// end sooner, and so never collect.
const firstHeap = 28 << 20

// tuneMemory suits the runtime to a process that lives for milliseconds, in
// which page faults and collections would cost as much as the work itself.
func tuneMemory(args []string) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const defaultHeap, tinyInput = 4 << 20, 8 << 10
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Size() > tinyInput && info.Mode().IsRegular() {
			useHugePages()
			break
		}
	}
	debug.SetGCPercent(100 * firstHeap / defaultHeap)
	// A heap that outlives one collection is large, and should not grow sevenfold.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 150)
}
