package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

// hugeHeap is how much of the heap gets huge pages. It is a size that a stack can have.
const hugeHeap, hugePage = 64 << 20, 2 << 20

// useHugePages has the heap faulted in 2 MB at a time, not 4 kB. Go has no
// setting for that, and drops the mark from any range that it has yet to map.
// So a goroutine grows a stack that it never touches, marks it, and ends, which
// gives the range back to the heap without a collection.
func useHugePages() {
	// The page that the heap is in has been touched and cannot be huge, so skip the rest of it.
	probe := make([]byte, 128<<10)
	runtime.KeepAlive(make([]byte, hugePage-uintptr(unsafe.Pointer(&probe[len(probe)-1]))%hugePage-1))

	done := make(chan struct{})
	go func() {
		defer close(done)
		growStack(nil)
		var top byte
		start := (uintptr(unsafe.Pointer(&top)) - hugeHeap) &^ (hugePage - 1)
		_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, start, hugeHeap, syscall.MADV_HUGEPAGE) // it is only advice
	}()
	<-done
}

// growStack has room in its frame for the argument of a call that it never makes.
//
//go:noinline
func growStack(never func([hugeHeap * 3 / 4]byte)) {
	if never != nil {
		never([hugeHeap * 3 / 4]byte{})
	}
}
