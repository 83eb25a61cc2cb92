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
	const defaultHeap, tinyInput, smallInput = 4 << 20, 8 << 10, 500 << 10
	debug.SetGCPercent(-1)
	var size int64
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			size = info.Size()
			break
		}
	}
	if size > smallInput {
		useHugePages(firstHeap + 4*int(min(size, 32<<20)))
	} else if size > tinyInput {
		useHugeChunk()
	}
	debug.SetGCPercent(100 * firstHeap / defaultHeap)
	// A heap that outlives one collection is large, and should not grow sevenfold.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 150)
}
