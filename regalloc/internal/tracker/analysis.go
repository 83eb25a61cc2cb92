// Package tracker follows the registers that are live in a block, in any order of
// its instructions. Packages pressure and sched are built on it.
//
//	instructions  ->  steps and the dwords that they touch  (steps.go)
//	steps         ->  dwords live between blocks            (liveness.go)
//	one block     ->  its values                            (values.go)
//	values        ->  pressure at a moving cut              (tracker.go)
package tracker

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/live"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// An Analysis holds what is known about the dwords of one function.
type Analysis struct {
	fn     *mir.Func
	patch  bool       // count physical registers as the LLVM patch does
	first  []Dword    // by virtual register, and one more
	owner  []mir.VReg // by dword
	pins   []pin      // by dword, for values that enter a block; nil without strict hints
	exempt isa.UnitSet
	steps  [][]Step

	liveIn, liveOut live.Lists // a dword may be listed twice

	// Values and tuples are numbered on from block to block in these tables, from
	// 1, so that an entry left by an earlier block is seen to be stale.
	holds, tupleAt             []int32 // by dword
	valuesBefore, tuplesBefore int32
	block                      Block
}

// Analyze finds the steps of f and the dwords that are live between its blocks.
func Analyze(f *mir.Func, patchRules bool) *Analysis {
	a := &Analysis{fn: f, patch: patchRules}
	for _, r := range regfile.For(f, budget.Limits{}).Reserved {
		a.exempt.AddReg(r.Reg)
	}
	if !patchRules { // VCC lies outside the SGPR budget
		a.exempt.AddReg(isa.Reg{Base: isa.VCCLo, Width: 2})
	}
	a.numberDwords()
	a.findSteps()
	a.solveLiveness()
	a.holds, a.tupleAt = make([]int32, a.NumDwords()), make([]int32, a.NumDwords())
	return a
}

// Lines returns the lines of a step.
func (b *Block) Lines(step *Step) []*mir.Instr { return b.Instrs[step.Lo:step.Hi] }

// Regions yields the first step and the end of each scheduling region: each run
// of steps between two boundaries, which belong to none.
func (b *Block) Regions(yield func(first, end int) bool) {
	first := 0
	for i := range len(b.Steps) + 1 {
		if i == len(b.Steps) || slices.ContainsFunc(b.Lines(&b.Steps[i]), isBoundary) {
			if first < i && !yield(first, i) {
				return
			}
			first = i + 1
		}
	}
}

// isBoundary reports whether LLVM's schedulers move nothing across in. Hint
// markers are an exception: they are not code.
func isBoundary(in *mir.Instr) bool {
	if in.Op.Is(isa.Debug) {
		return false
	}
	switch name := in.Op.Name; name {
	case "SCHED_BARRIER":
		mask, _ := in.Imm(0)
		return mask == 0
	case "FAKE_USE":
		return !isMarker(in)
	case "INLINEASM_BR", "EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "CFI_INSTRUCTION",
		"S_SETREG_B32", "S_SETREG_IMM32_B32":
		return true
	default:
		setsIndexing := strings.HasPrefix(name, "S_SET_GPR_IDX_") && name != "S_SET_GPR_IDX_IDX"
		if setsIndexing || strings.HasPrefix(name, "S_SETPRIO") {
			return true
		}
	}
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind == mir.Physical && o.Is(mir.Def) && o.Phys.IsExec() {
			return true
		}
	}
	return in.Op.Is(isa.Terminator|isa.Call) || in.WritesExec()
}
