// Package budget works out how many registers a function may use.
//
// A SIMD's registers are divided among the waves that run on it, so the ceilings
// follow from how many waves the function must leave room for:
//
//	work-group size, LDS, waves-per-eu  ->  fewest waves       (waves.go)
//	fewest waves, num-vgpr, num-sgpr    ->  registers per wave (budget.go)
//	agpr-alloc, accum-offset            ->  VGPRs and AGPRs    (budget.go)
//
// Infer works out the last two attributes over a call graph.
package budget

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// vccSGPRs is what VCC takes of a wave's SGPRs.
const vccSGPRs = 2

// Options are the choices that do not come from the IR. The zero value is the default.
type Options struct {
	// PatchRules follows the LLVM patch that proposes amdgpu-accum-offset to the
	// letter, for every function.
	PatchRules bool
	// Max lowers the ceilings of the banks that it has an entry for.
	Max map[isa.Bank]int
	// NoLanes leaves llc no VGPRs to keep spilled SGPRs in. It must then be given
	// -amdgpu-spill-sgpr-to-vgpr=0, and spills them to memory, which is far slower.
	NoLanes bool
}

// Limits are a function's register ceilings. Arrays are indexed by isa.Bank.
type Limits struct {
	Max   [3]int    // registers from this number upward are reserved
	SetBy [3]string // what sets each, to follow the words "set by"
	Waves int       // the waves per SIMD that the ceilings leave room for

	NoLanes bool // as in Options

	in     request
	solved solution
}

// A request is everything that ceilings depend on. It is a plain value, so a
// changed copy answers "what if".
type request struct {
	target *isa.Target
	fn     *llvmir.Func
	attrs  [attrCount]value
	flags  [3]int // from Options.Max
	rules  rules

	entry, graphics bool
	trapHandler     bool
	specialSGPRs    int // VCC and the like, which come out of a wave's SGPRs
}

// rules say which formula splits a unified file.
type rules uint8

const (
	byAttribute rules = iota // the patch's if there is an accum-offset, else llc's
	patchRules
	llcRules
)

// A solution holds the ceilings and the steps that led to them.
type solution struct {
	waves  waveRange
	vector int    // VGPRs and AGPRs together
	max    [3]int // before request.flags
}

// For returns the ceilings of f on t. A nil f has no attributes.
func For(t *isa.Target, f *llvmir.Func, opt Options) (Limits, error) {
	r, err := newRequest(t, f, opt)
	if err != nil {
		return Limits{}, err
	}
	l := Limits{in: r, solved: r.solve(), NoLanes: opt.NoLanes}
	l.Waves = l.solved.waves.fewest
	for bank := range l.Max {
		l.Max[bank] = min(l.solved.max[bank], r.flags[bank])
		l.SetBy[bank] = l.cause(isa.Bank(bank))
	}
	return l, nil
}

func newRequest(t *isa.Target, f *llvmir.Func, opt Options) (r request, err error) {
	r = request{target: t, fn: f, flags: [3]int{unbounded, unbounded, unbounded}, entry: f.IsEntry()}
	for a := range attrCount {
		if r.attrs[a], err = a.read(f); err != nil {
			return r, err
		}
	}
	for bank := range r.flags {
		if n, ok := opt.Max[isa.Bank(bank)]; ok && n >= 0 {
			r.flags[bank] = n
		}
	}
	if opt.PatchRules {
		r.rules = patchRules
	}
	r.graphics = f.IsShader() && f.CallConv != "amdgpu_cs"

	// Without a triple, take HSA: its ceilings are the lowest.
	triple := ""
	if f != nil {
		triple = f.Module().Triple
	}
	r.trapHandler = triple == "" || strings.Contains(triple, "amdhsa")
	_, declined := f.Attr("amdgpu-no-flat-scratch-init")
	hasRuntime := r.trapHandler || strings.Contains(triple, "mesa3d")
	forPointers := (f == nil || f.IsKernel()) && hasRuntime && !declined
	forStack := r.entry && !t.ScratchDescriptor
	// generic-hsa counts as gfx7 under HSA, and as gfx6 elsewhere.
	hasFlatScratch := t.FlatAddresses && (t.Generation > 6 || r.trapHandler)
	r.specialSGPRs = max(vccSGPRs, t.SpecialSGPRs(hasFlatScratch && (forPointers || forStack), t.XNACK))
	return r, nil
}

func (r *request) solve() solution {
	s := solution{waves: r.waveRange()}
	s.vector = r.vectorBudget(s.waves)
	s.max[isa.SGPR] = r.scalarBudget(s.waves)
	s.max[isa.VGPR] = s.vector
	s.max[isa.AGPR] = min(s.vector, r.target.Regs[isa.AGPR]) // gfx908 has a second file of the same size
	if r.target.Unified {
		s.max[isa.VGPR], s.max[isa.AGPR] = r.split(s.vector)
	}
	return s
}

// ceiling returns one bank's ceiling, flags included.
func (r *request) ceiling(bank isa.Bank) int { return min(r.solve().max[bank], r.flags[bank]) }

// vectorBudget returns how many vector registers of either kind a wave gets.
func (r *request) vectorBudget(w waveRange) int {
	most, asked := r.mostVector(w.fewest), r.attrs[numVGPR].first
	if !r.attrs[numVGPR].present() {
		return most
	}
	if r.target.Unified {
		asked *= 2
	}
	return max(r.leastVector(w.most), min(most, asked))
}

// scalarBudget returns how many numbered SGPRs a wave gets. A request that
// contradicts the waves is ignored, where one for VGPRs is clamped.
func (r *request) scalarBudget(w waveRange) int {
	n := r.mostScalar(w.fewest)
	if r.target.SGPRInitBug { // the wave takes them all, whatever is asked
		return min(n, r.target.ScalarsPerWave-r.specialSGPRs)
	}
	asked := r.attrs[numSGPR].first
	if asked > r.specialSGPRs && asked <= n && asked >= r.leastScalar(w.most) {
		n = asked
	}
	return min(n-r.specialSGPRs, r.target.Regs[isa.SGPR])
}

func (r *request) followsPatch() bool {
	return r.rules == patchRules || r.rules == byAttribute && r.attrs[accumOffset].present()
}

// split divides a unified file's total. The AGPRs' minimum is set aside, the
// VGPRs take what they can of the rest, and the AGPRs what remains.
func (r *request) split(total int) (vgprs, agprs int) {
	alloc, patch := r.attrs[agprAlloc], r.followsPatch()
	least, most := total/2, total/2
	switch {
	case alloc.present():
		least = min(roundUp(alloc.first, 4), r.target.Regs[isa.AGPR])
		if most = alloc.secondOr(unbounded); patch && !r.entry {
			most = alloc.secondOr(least)
		}
	case patch:
		least = 0
	}
	most = min(max(least, most), total)
	least = min(least, most)

	vgprs = min(total-least, r.target.Regs[isa.VGPR])
	if patch {
		vgprs = min(vgprs, r.firstAGPR(total))
	}
	return vgprs, min(total-vgprs, most, r.target.Regs[isa.AGPR])
}

// firstAGPR returns where the patch's formula starts the AGPRs in the file.
func (r *request) firstAGPR(total int) int {
	offset := r.attrs[accumOffset]
	switch {
	case !offset.present():
		return total / 2
	case r.rules == patchRules: // its code, unlike its documentation, allows 0
		return roundDown(offset.first, 4)
	}
	return max(roundDown(offset.first, 4), 4)
}
