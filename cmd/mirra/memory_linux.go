package main

import (
	"runtime"
	"syscall"
)

// useHugePages has the next size bytes of heap faulted in 2 MB at a time, not
// 4 kB. Go has no setting for that, so it marks a block that it never touches
// and frees it for the allocator to hand out.
func useHugePages(size int) {
	if syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}
