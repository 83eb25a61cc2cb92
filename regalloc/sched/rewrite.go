package sched

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// rewrite puts the lines of a stretch into out, the block's new list, in the
// given order, and corrects what that order makes untrue.
//
// Dead and undef flags stay true: every write keeps its readers, and an undef
// write counts as a write of the whole register, so it stays the first.
func (s *scheduler) rewrite(order []int32, out []*mir.Instr) {
	block, stretch := s.block, s.steps
	if s.marks == nil {
		s.marks = make([]int32, s.analysis.NumDwords())
	}
	lines := out[stretch[0].Lo:stretch[len(stretch)-1].Hi]
	s.origin = slices.Grow(s.origin[:0], len(lines))
	for _, n := range order {
		for line := stretch[n].Lo; line < stretch[n].Hi; line++ {
			lines[len(s.origin)] = block.Instrs[line]
			s.origin = append(s.origin, line-stretch[0].Lo)
		}
	}
	s.dropStaleKills(lines)
	if slices.ContainsFunc(lines, isDebugValue) {
		s.dropStaleDebugValues(lines, block.Instrs[stretch[0].Lo:][:len(lines)])
	}
}

// eachRegister visits the register operands of lines.
func eachRegister(lines []*mir.Instr, visit func(line, operand int, o *mir.Operand)) {
	for line, in := range lines {
		for i := range in.Ops {
			o := &in.Ops[i]
			if o.IsReg() {
				visit(line, i, o)
			}
		}
	}
}

// setMarks gives a value to every dword that lines mention.
func (s *scheduler) setMarks(lines []*mir.Instr, value int32) {
	eachRegister(lines, func(_, _ int, o *mir.Operand) {
		for dword, end := s.analysis.WholeDwords(o); dword < end; dword++ {
			s.marks[dword] = value
		}
	})
}

// dropStaleKills takes "killed" from a register that something now mentions
// later, having once mentioned it earlier.
func (s *scheduler) dropStaleKills(lines []*mir.Instr) {
	s.setMarks(lines, math.MaxInt32) // the earliest origin among the lines below
	for at, in := range slices.Backward(lines) {
		for i := range in.Ops {
			o := &in.Ops[i]
			if !o.IsReg() || in.Op.Is(isa.Debug) {
				continue
			}
			first, end := s.analysis.WholeDwords(o)
			if o.Kind == mir.Virtual {
				end = first + 1 // a kill ends all of a virtual register
			}
			stale := false
			for dword := first; dword < end; dword++ {
				stale = stale || s.marks[dword] < s.origin[at]
				s.marks[dword] = min(s.marks[dword], s.origin[at])
			}
			if stale && o.Is(mir.Killed) {
				plain := *o
				plain.Flags &^= mir.Killed
				lines[at] = withOperand(lines[at], i, plain)
			}
		}
	}
}

func isDebugValue(in *mir.Instr) bool { return in.Op.Is(isa.Debug) && len(in.Ops) > 0 }

// dropStaleDebugValues writes $noreg in a debug value whose register now holds
// something else there.
func (s *scheduler) dropStaleDebugValues(lines, before []*mir.Instr) {
	type place struct{ line, operand, dword int32 }
	writers := map[place]int32{}
	walk := func(lines []*mir.Instr, origin func(int) int32, debug func(line int, at place, writer int32)) {
		s.setMarks(lines, -1)
		eachRegister(lines, func(line, i int, o *mir.Operand) {
			for dword, end := s.analysis.Dwords(o); dword < end; dword++ {
				if isDebugValue(lines[line]) {
					debug(line, place{origin(line), int32(i), dword}, s.marks[dword])
				} else if o.Is(mir.Def) {
					s.marks[dword] = origin(line)
				}
			}
		})
	}
	unmoved := func(line int) int32 { return int32(line) }
	moved := func(line int) int32 { return s.origin[line] }
	walk(before, unmoved, func(_ int, at place, writer int32) { writers[at] = writer })
	walk(lines, moved, func(line int, at place, writer int32) {
		if writers[at] != writer {
			lines[line] = withOperand(lines[line], int(at.operand), mir.PhysicalOperand(isa.Reg{}, 0))
		}
	})
}

func withOperand(in *mir.Instr, i int, o mir.Operand) *mir.Instr {
	in = in.Clone()
	in.SetReg(i, o)
	return in
}
