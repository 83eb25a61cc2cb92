package mir

import (
	"cmp"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// Target chooses the target of the named function of m. The processor is that of
// -mcpu, or else its target-cpu, or else the triple's. The features are its
// target-features and those of -mattr. m and ir may be nil. An error stands at pos.
func (opt Options) Target(m *llvmir.Module, ir *llvmir.Func, name string, pos func() diag.Pos) (*isa.Target, error) {
	own, _ := ir.Attr("target-cpu")
	cpu := cmp.Or(opt.CPU, own, isa.CPUOfTriple(opt.Triple))
	if cpu == "" && m != nil {
		cpu = isa.CPUOfTriple(m.Triple)
	}
	if cpu == "" {
		return nil, diag.Errorf(pos(),
			"no target for function %q: the input names no target-cpu; pass -mcpu=, such as -mcpu=gfx90a", name)
	}
	target, ok := isa.Lookup(cpu)
	if !ok {
		return nil, diag.Errorf(pos(), "target %q is not a processor that LLVM 22 knows%s",
			cpu, diag.Suggest(cpu, isa.TargetNames()))
	}
	return opt.addFeatures(target, ir), nil
}

func (opt Options) addFeatures(processor *isa.Target, ir *llvmir.Func) *isa.Target {
	own, _ := ir.Attr("target-features")
	return processor.With(own).With(opt.Features)
}

func (f *Func) chooseTarget(m *Module, opt Options) (err error) {
	if f.Target, err = opt.Target(m.IR, f.IR, f.Name, f.Pos); err != nil {
		return err
	}
	// llc would follow the attribute, and so misread registers chosen for the flag.
	own, _ := f.IR.Attr("target-cpu")
	if other, ok := isa.Lookup(own); ok && !sameRegisters(opt.addFeatures(other, f.IR), f.Target) {
		return diag.Errorf(f.IR.AttrPos("target-cpu"),
			"function %q was compiled for %s, whose registers differ from those of -mcpu=%s", f.Name, own, opt.CPU)
	}
	return nil
}

func sameRegisters(a, b *isa.Target) bool {
	sameFiles := a.Regs == b.Regs && a.Unified == b.Unified && a.VectorFile == b.VectorFile
	return sameFiles && a.Generation == b.Generation && a.WaveSize == b.WaveSize
}

// mismatchf is errorf for what LLVM 22's tables do not hold, but another release's may.
func (p *instrParser) mismatchf(at int, format string, args ...any) error {
	return diag.Errorf(p.pos(at), format, args...).SuspectRelease(p.f.source.Text)
}
