// Package pressure counts the registers that are live in each scheduling region.
//
// It follows 32-bit lanes, of virtual and physical registers alike, so it takes
// SSA, code after PHI elimination, and allocated code:
//
//	instructions  ->  steps and the lanes that they touch  (steps.go)
//	steps         ->  lanes live between blocks            (liveness.go)
//	one block     ->  its values                           (values.go)
//	values        ->  pressure at a moving cut             (tracker.go)
//
// Measure reports on a function. The scheduler drives a Tracker itself.
package pressure

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/live"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// Options say what is counted. The zero value gives the true peak.
type Options struct {
	// NoPhysical counts virtual registers only.
	NoPhysical bool
	// PatchRules follows the LLVM patch that adds physical registers to the
	// trackers: it adds their peak to that of the virtual ones, counts VCC, and
	// leaves out those that are live into the block or never read.
	PatchRules bool
	// Upward makes Measure sample with Tracker.Up rather than Tracker.Down.
	Upward bool
}

// Figures are the peaks of a region, as LLVM prints them.
type Figures struct {
	VGPRs int `json:"vgprs"`
	AGPRs int `json:"agprs"`
	SGPRs int `json:"sgprs"`
	// The summed widths of live tuples; for vectors, in the bank that has more.
	VectorTuples int `json:"lvgpr_wt"`
	ScalarTuples int `json:"lsgpr_wt"`
}

// Figures picks from a peak the numbers that the options ask for.
func (o Options) Figures(peak *Peak) Figures {
	p := peak.Both
	if o.NoPhysical || o.PatchRules {
		p = peak.Virtual
	}
	if !o.NoPhysical && o.PatchRules {
		for bank := range p.Regs {
			p.Regs[bank] += peak.Physical.Regs[bank]
			p.Tuples[bank] += peak.Physical.Tuples[bank]
		}
	}
	return Figures{VGPRs: int(p.Regs[isa.VGPR]), AGPRs: int(p.Regs[isa.AGPR]), SGPRs: int(p.Regs[isa.SGPR]),
		VectorTuples: int(max(p.Tuples[isa.VGPR], p.Tuples[isa.AGPR])), ScalarTuples: int(p.Tuples[isa.SGPR])}
}

// An Analysis holds what is known about the lanes of one function.
type Analysis struct {
	fn     *mir.Func
	opt    Options
	first  []Lane     // by virtual register, and one more
	owner  []mir.VReg // by lane
	pins   []pin      // by lane, for values that enter a block; nil without strict hints
	exempt isa.UnitSet
	steps  [][]Step

	liveIn, liveOut live.Lists // a lane may be listed twice

	// Values and tuples are numbered on from block to block in these tables, from
	// 1, so that an entry left by an earlier block is seen to be stale.
	holds, tupleAt             []int32 // by lane
	valuesBefore, tuplesBefore int32
	block                      Block
}

// Analyze finds the steps of f and the lanes that are live between its blocks.
func Analyze(f *mir.Func, opt Options) *Analysis {
	a := &Analysis{fn: f, opt: opt}
	for _, r := range regfile.For(f, budget.Limits{}).Reserved {
		a.exempt.AddReg(r.Reg)
	}
	if !opt.PatchRules { // VCC lies outside the SGPR budget
		a.exempt.AddReg(isa.Reg{Base: isa.VCCLo, Width: 2})
	}
	a.numberLanes()
	a.findSteps()
	a.solveLiveness()
	a.holds, a.tupleAt = make([]int32, a.NumLanes()), make([]int32, a.NumLanes())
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
		return !IsMarker(in)
	case "INLINEASM_BR", "EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "CFI_INSTRUCTION", "S_SETREG_B32", "S_SETREG_IMM32_B32":
		return true
	default:
		if strings.HasPrefix(name, "S_SETPRIO") || strings.HasPrefix(name, "S_SET_GPR_IDX_") && name != "S_SET_GPR_IDX_IDX" {
			return true
		}
	}
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Kind == mir.Physical && o.Is(mir.Def) && o.Phys.IsExec() {
			return true
		}
	}
	return in.Op.Is(isa.Terminator|isa.Call) || in.WritesExec()
}
