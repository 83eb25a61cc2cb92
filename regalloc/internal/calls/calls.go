// Package calls lets a caller rely on what its callee really overwrites, and frees a
// callee from saving registers when all its callers do so.
//
// Callees are allocated first. Each then states a contract: the registers that it
// preserves. Its callers get that as the mask of their calls, and llc gets it as the
// callee's calleeSavedRegisters, so that the registers which llc adds later, for a
// frame pointer or for spilled SGPRs, cannot break it.
package calls

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// A Plan holds the order of a module's functions, and their contracts. Its methods
// may run concurrently for the functions of one round.
type Plan struct {
	Rounds int
	funcs  []function
	index  map[string]int
}

type function struct {
	round   int
	callers []int
	// known says that its callers come in later rounds, and that this is the code
	// which they will run.
	known bool
	// private says that it need not keep the calling convention.
	private bool
	// ceiling is the lowest of its callers' ceilings on VGPRs.
	ceiling int
	// crowdsLanes says that its hints name VGPRs which contracts leave for its spilled
	// SGPRs. It calls by the convention, under which llc may use any VGPR for those.
	crowdsLanes bool
	contract    *contract // nil while the convention is all that callers can rely on
}

// NewPlan orders the functions of m. ceiling gives the VGPRs that one may use.
func NewPlan(m *mir.Module, ceiling func(*mir.Func) int) *Plan {
	p := &Plan{Rounds: 1, funcs: make([]function, len(m.Funcs)), index: map[string]int{}}
	for i, f := range m.Funcs {
		p.index[f.Name] = i
		p.funcs[i].private = f.IR != nil && f.IR.IsLocal() && !f.IR.AddressTaken()
		p.funcs[i].ceiling = f.Target.Regs[isa.VGPR]
	}
	waiting := make([]int, len(m.Funcs)) // calls to functions that have no round yet
	for i, f := range m.Funcs {
		waiting[i] = p.addCalls(f, i, ceiling)
	}
	p.order(m, waiting)
	return p
}

// addCalls notes the calls that f makes within the module, and counts them.
func (p *Plan) addCalls(f *mir.Func, caller int, ceiling func(*mir.Func) int) int {
	var calls []*mir.Instr
	hasHints := false
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			hasHints = hasHints || in.Op.Is(isa.Hint)
			if p.calleeOf(in) != nil {
				calls = append(calls, in)
			}
		}
	}
	if len(calls) == 0 {
		return 0
	}
	limit := ceiling(f)
	p.funcs[caller].crowdsLanes = hasHints && topOfHints(f)+laneVGPRs > limit
	for _, in := range calls {
		callee := p.calleeOf(in)
		callee.callers = append(callee.callers, caller)
		callee.ceiling = min(callee.ceiling, limit)
		// A hint may count on a register that the convention preserves, and so may
		// whoever a tail call returns to.
		if hasHints || isTailCall(in) {
			callee.private = false
		}
	}
	return len(calls)
}

// topOfHints returns the number after the highest VGPR that a hint of f names.
func topOfHints(f *mir.Func) (top int) {
	found, _ := hints.Find(f) // the function's own job reports a bad hint
	for _, h := range found {
		if h.Bank == isa.VGPR {
			top = max(top, h.Register+h.Width)
		}
	}
	return top
}

// order gives each function a round after those of its callees. Those that are
// recursive, or call one that is, share the last.
func (p *Plan) order(m *mir.Module, waiting []int) {
	var ready []int
	for i := range waiting {
		if waiting[i] == 0 {
			ready = append(ready, i)
		}
	}
	for ; len(ready) > 0; ready = ready[1:] {
		f := &p.funcs[ready[0]]
		f.known = len(f.callers) > 0 && canBeKnown(m.Funcs[ready[0]])
		for _, i := range f.callers {
			p.funcs[i].round = max(p.funcs[i].round, f.round+1)
			p.Rounds = max(p.Rounds, f.round+2)
			waiting[i]--
			if waiting[i] == 0 {
				ready = append(ready, i)
			}
		}
	}
}

// canBeKnown reports whether calls to f will run this code, with nothing added by
// llc that calleeSavedRegisters cannot hold back.
func canBeKnown(f *mir.Func) bool {
	if f.IR == nil || f.IsEntry() || f.Property("calleeSavedRegisters") != "" {
		return false
	}
	isExact := slices.Contains([]string{"", "external", "internal", "private"}, f.IR.Linkage)
	isUsual := slices.Contains([]string{"", "ccc", "fastcc", "coldcc"}, f.IR.CallConv)
	// llc moves this to the lowest register that the function does not name.
	movesReserved := f.Info("longBranchReservedReg") != ""
	return isExact && isUsual && !movesReserved && leavesTemporaries(f)
}

func isTailCall(in *mir.Instr) bool { return in.Op.Is(isa.Return) }

// calleeOf returns the function of the module that in calls by name, or nil.
func (p *Plan) calleeOf(in *mir.Instr) *function {
	if !in.Op.Is(isa.Call) {
		return nil
	}
	for i := range in.NumExplicit() {
		name, ok := llvmir.GlobalName(in.OperandText(i))
		index, defined := p.index[name]
		if ok && defined {
			return &p.funcs[index]
		}
	}
	return nil
}

// Round returns the round, from 0, in which to allocate function i of the module.
func (p *Plan) Round(i int) int { return p.funcs[i].round }

// Before gives the calls of f, which is function i, the masks of their callees'
// contracts, and says which registers f must save.
func (p *Plan) Before(i int, f *mir.Func) {
	if !p.funcs[i].crowdsLanes {
		p.replaceCalls(f, func(in *mir.Instr, c *contract) *mir.Instr { return in.WithRegMask(c.mask) })
	}
	if p.funcs[i].known && p.funcs[i].private {
		saved := alwaysSaved()
		f.SetCalleeSaved(&saved)
	}
}

// After takes function i as it will go to llc, allocated or not, and settles its contract.
func (p *Plan) After(i int, f *mir.Func) {
	own := &p.funcs[i]
	if own.known {
		own.contract = settle(f, own.private, own.ceiling)
	}
	if !own.crowdsLanes {
		p.replaceCalls(f, spellForLLC)
	}
}

func (p *Plan) replaceCalls(f *mir.Func, replace func(*mir.Instr, *contract) *mir.Instr) {
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			callee := p.calleeOf(in)
			if callee != nil && callee.contract != nil && !isTailCall(in) {
				b.Instrs[i] = replace(in, callee.contract)
			}
		}
	}
}

// spellForLLC replaces a call's mask by a list of what it overwrites. A mask for llc
// would have to name every tuple and every half that survives: megabytes of them.
func spellForLLC(in *mir.Instr, c *contract) *mir.Instr {
	clobbers := c.clobbered
	for _, o := range in.Ops {
		if o.Kind == mir.Physical && o.Is(mir.Def) {
			removeReg(&clobbers, o.Phys)
		}
	}
	// With waves of 32 llc reads "$vcc" as the low half, and would keep a frame pointer in the high one.
	names := []string{"$scc", "$m0", "$vcc_lo", "$vcc_hi"}
	for u := range clobbers.All {
		names = append(names, isa.Reg{Base: u, Width: 1}.MIR())
	}
	const prefix = "implicit-def dead "
	return in.WithRegMask("").WithText(prefix + strings.Join(names, ", "+prefix))
}
