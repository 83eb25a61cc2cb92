package mir

import (
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// A workspace is what one function's parser hands on to the next. A run of mirra
// is so short that touching fresh memory costs as much as the parsing itself.
type workspace struct {
	syntax syntax.Parser

	target  *isa.Target
	opcodes map[string]*isa.Opcode // of that target

	instrs   slab[Instr]
	operands slab[Operand]
	blocks   slab[Block]
	edges    slab[int]
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// useTarget forgets the opcodes of any other target.
func (w *workspace) useTarget(target *isa.Target) {
	if w.target != target {
		w.target = target
		w.opcodes = map[string]*isa.Opcode{}
	}
}

// A slab hands out short slices from a few large allocations.
type slab[T any] struct {
	free []T
	size int // of the latest allocation
}

// The sizes of a slab's allocations, which double.
const (
	firstSlabSize = 16
	lastSlabSize  = 1024
)

// take returns n zeros.
func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.grow(n)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

func (s *slab[T]) grow(n int) {
	s.size = min(max(2*s.size, firstSlabSize), lastSlabSize)
	s.free = make([]T, max(n, s.size))
}
