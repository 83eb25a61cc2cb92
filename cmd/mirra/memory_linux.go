package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

// Huge pages are faulted in 2 MB at a time, not 4 kB. Go has no setting for
// them, and drops the mark from any range that it has yet to map. So both
// functions make it map a range first, by allocating a block that nothing touches.

// useHugePages marks the next size bytes of heap. Freeing the block takes a
// collection, which costs about a millisecond.
func useHugePages(size int) {
	if syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}

// useHugeChunk marks only 4 MB, at no cost. The heap grows by chunks of that
// size, so a block that just reaches into a new one leaves the rest of it free.
func useHugeChunk() {
	const chunk, page = 4 << 20, 8 << 10
	end := func(block []byte) uintptr { return uintptr(unsafe.Pointer(&block[len(block)-1])) + 1 }
	used := end(make([]byte, 128<<10)) % chunk
	start := end(make([]byte, 2*chunk-used+page)) &^ (chunk - 1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, chunk, syscall.MADV_HUGEPAGE) // it is only advice
}
