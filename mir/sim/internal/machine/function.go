package machine

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An instr is an entry of a function's code.
type instr struct {
	*mir.Instr
	function *function
	block    *mir.Block
	run      action // nil until it is first reached
	count    int64  // 1, or 0 for an entry that is no line of the input
	steps    int64  // what it counts for against the step limit
	// wholeWave is set where llc has yet to switch on every thread.
	wholeWave bool
}

// A function is a mir.Func made ready to run.
type function struct {
	*mir.Func
	header
	code     []instr
	starts   []int // of each block in code
	ceilings [isa.NumBanks]int

	virtuals         []operand // by mir.VReg
	scalars, vectors int       // dwords of virtual registers
	phis             map[*mir.Instr]*operand
	elses            map[*mir.Instr]*operand
}

func (m *machine) load(f *mir.Func) *function {
	if m.functions[f] != nil {
		return m.functions[f]
	}
	if len(f.Blocks) == 0 {
		fail("function %q has no code", f.Name)
	}
	if f.Target.WaveSize != m.Func.Target.WaveSize {
		fail("function %q is for waves of %d threads, and its caller is not", f.Name, f.Target.WaveSize)
	}
	fn := &function{Func: f, header: readHeader(f), ceilings: f.Target.Regs}
	if m.Ceilings != nil {
		ceilings, err := m.Ceilings(f)
		check(err)
		fn.ceilings = ceilings
	}
	for _, r := range f.Regs {
		fn.virtuals = append(fn.virtuals, *fn.newVirtual(r.Class))
	}
	fn.layOutCode(m)
	m.functions[f] = fn
	return fn
}

// newVirtual makes room in each call's registers for a value of a class, which may be nil.
func (fn *function) newVirtual(class *isa.Class) *operand {
	if class == nil {
		return &operand{}
	}
	o := &operand{kind: scalar, set: virtual, index: fn.scalars, width: class.Width}
	if class.Bits == 16 {
		o.half = isa.Lo16
	}
	if class.Bits == 1 { // a bit for each thread
		o.width = fn.Target.WaveSize / 32
	}
	if class.Banks&isa.Vector == 0 && !strings.HasPrefix(class.Name, "vgpr_") {
		fn.scalars += o.width
		return o
	}
	o.kind, o.index = vector, fn.vectors
	fn.vectors += o.width
	return o
}

func (fn *function) virtualOperand(o *mir.Operand) *operand {
	if fn.Regs[o.VReg()].Class.Name == "vreg_1" {
		fail("mirra cannot run code that still has the class vreg_1; stop llc after finalize-isel or later")
	}
	return subregister(&fn.virtuals[o.VReg()], o.Sub)
}

func subregister(whole *operand, sub isa.SubReg) *operand {
	if sub.Width == 0 {
		return whole.part(0, whole.width)
	}
	p := whole.part(int(sub.Offset), int(sub.Width))
	p.half = sub.Half
	return p
}

func (fn *function) checkCeiling(r isa.Reg) {
	bank := r.Base.Bank()
	if r.Base.Index()+int(r.Width) > fn.ceilings[bank] && !fn.isSetAside(r) {
		fail("%s is past the %d %ss that function %q has", r, fn.ceilings[bank], bank.Title(), fn.Name)
	}
}

// isSetAside reports whether the calling convention or the header fixes a register, whatever the ceiling.
func (fn *function) isSetAside(r isa.Reg) bool {
	const returnAndStack, threadIDs = "$sgpr30_sgpr31_sgpr32_sgpr33_sgpr34", "$vgpr31"
	names := []string{returnAndStack, fn.info.ScratchRSrcReg, fn.Info("sgprForEXECCopy")}
	if fn.stackGrows || fn.IR != nil && !fn.IsEntry() {
		names = append(names, threadIDs)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		fixed, _ := isa.ParseReg(strings.TrimPrefix(name, "$"))
		return fixed.Has(r.Base) && fixed.Has(r.End()-1)
	})
}

// layOutCode puts the blocks end to end, so that one falls through into the next.
func (fn *function) layOutCode(m *machine) {
	fn.code = make([]instr, 0, fn.NumInstrs()+1)
	fn.findPHIs()
	wholeWave := findWholeWave(fn.Func)
	last := &mir.Instr{Op: mir.Comment}
	for _, b := range fn.Blocks {
		fn.starts = append(fn.starts, len(fn.code))
		var code []instr
		for _, in := range b.Instrs {
			// A bundle's members run one by one, and its header only sums them up.
			if !in.Op.Is(isa.Debug) && in.Op.Name != "BUNDLE" {
				code = append(code,
					instr{Instr: in, function: fn, block: b, count: 1, steps: 1, wholeWave: wholeWave[in]})
				last = in
			}
		}
		fn.code = append(fn.code, fn.lowerSSA(m, b, code)...)
	}
	fn.code = append(fn.code, fn.hidden(last, fallOffEnd))
}

// hidden returns an entry of the code that is no line of the input. Its faults are put at a line nearby.
func (fn *function) hidden(near *mir.Instr, run action) instr {
	return instr{Instr: near, function: fn, run: run}
}

// fallOffEnd ends a hand-typed function that has no S_ENDPGM.
func fallOffEnd(w *wave) {
	if w.frame.IR != nil || w.frame.caller != nil {
		fail("control runs past the end of function %q", w.frame.Name)
	}
	w.state = ended
}

func (fn *function) hasOpcode(names ...string) bool {
	for in := range fn.Instrs {
		if slices.Contains(names, in.Op.Name) {
			return true
		}
	}
	return false
}
