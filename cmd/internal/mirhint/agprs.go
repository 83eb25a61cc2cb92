package mirhint

import (
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

// ReserveAGPRs raises amdgpu-agpr-alloc to cover each function's strict AGPR hints,
// and with advisory the others too, in it and in its callers. It reports whether it changed anything.
func ReserveAGPRs(m *mir.Module, table []irhint.Hint, advisory bool) (raised bool) {
	var callers map[*llvmir.Func][]*llvmir.Func
	for _, f := range m.Funcs {
		if f.IR == nil || !f.Target.Unified {
			continue
		}
		need := 0
		eachMarker(f, func(row int, value *mir.Operand) {
			_, width := f.Lanes(value)
			if h := table[row]; h.Bank == isa.AGPR && (h.Strict || advisory) && h.Register >= 0 && h.Register <= int64(f.Target.Regs[isa.AGPR]-width) {
				need = max(need, int(h.Register)+width)
			}
		})
		if need == 0 {
			continue
		}
		if callers == nil {
			callers = findCallers(m.IR)
		}
		seen := map[*llvmir.Func]bool{f.IR: true}
		for work := []*llvmir.Func{f.IR}; len(work) > 0; work = work[1:] {
			raised = raise(f.Target, work[0], need) || raised
			for _, caller := range callers[work[0]] {
				if !seen[caller] {
					seen[caller], work = true, append(work, caller)
				}
			}
		}
	}
	return raised
}

func findCallers(ir *llvmir.Module) map[*llvmir.Func][]*llvmir.Func {
	callers := map[*llvmir.Func][]*llvmir.Func{}
	for _, f := range ir.Funcs {
		for _, c := range f.Body().Calls {
			callers[c.Callee] = append(callers[c.Callee], f)
		}
	}
	return callers
}

// raise gives f need AGPRs, unless it has them or no VGPR would be left. Then
// the allocator's refusal names the attribute that stands in the way.
func raise(t *isa.Target, f *llvmir.Func, need int) bool {
	if limits, err := budget.For(t, f, budget.Options{}); err != nil || limits.Max[isa.AGPR] >= need {
		return false
	}
	old, had := f.Attr(budget.AGPRAlloc)
	value := strconv.Itoa(need)
	if _, most, ok := strings.Cut(old, ","); ok {
		n, _ := strconv.Atoi(strings.TrimSpace(most))
		value += "," + strconv.Itoa(max(n, need))
	}
	f.Module().SetAttr(f, budget.AGPRAlloc, value)
	if limits, err := budget.For(t, f, budget.Options{}); err == nil && limits.Max[isa.AGPR] >= need && limits.Max[isa.VGPR] > 0 {
		return true
	}
	if f.Module().RemoveAttr(f, budget.AGPRAlloc); had {
		f.Module().SetAttr(f, budget.AGPRAlloc, old)
	}
	return false
}

func agprCeiling(f *mir.Func) int {
	if f.IR == nil { // llc will add IR, and ReserveAGPRs can then make room
		return f.Target.Regs[isa.AGPR]
	}
	limits, _ := budget.For(f.Target, f.IR, budget.Options{}) // the allocator reports a bad attribute
	return limits.Max[isa.AGPR]
}
