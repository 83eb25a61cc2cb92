package driver

import (
	"cmp"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

// InferSplit sets amdgpu-agpr-alloc and amdgpu-accum-offset over m's call graph,
// as the patch's attributor does. Without a cpu it takes the module's.
func InferSplit(m *llvmir.Module, cpu string, opt budget.Options) error {
	for _, f := range m.Funcs {
		own, _ := f.Attr("target-cpu")
		cpu = cmp.Or(cpu, own)
	}
	target, known := isa.Lookup(cmp.Or(cpu, isa.CPUOfTriple(m.Triple)))
	if !known {
		return nil
	}
	_, err := budget.Infer(target, m, opt, nil)
	return err
}

// WithSplit returns an Input that is IR after InferSplit.
func (in Input) WithSplit(opt Options) (Input, error) {
	m, err := llvmir.Parse(diag.Source{Name: in.Origin.Name, Text: in.Text}, 0, len(in.Text))
	if err != nil {
		return in, err
	}
	if err := InferSplit(m, cmp.Or(opt.CPU, isa.CPUOfTriple(opt.Triple)), opt.Allocation.Budget); err != nil {
		return in, err
	}
	in.Text = m.String()
	return in, nil
}
