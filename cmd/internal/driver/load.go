package driver

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/cmd/internal/mirhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// bankingAsm matches assembly that has no instruction and a tied vector result, by which
// people choose a bank.
var bankingAsm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` asm (?:sideeffect )?"", "=[av],[^"]*\b0\b`)
})

// load settles the target and the stages, and leaves in c.Text what the first
// run of llc reads.
func (c *compiler) load(ctx context.Context) error {
	if c.IsMIR {
		return c.loadMIR(ctx)
	}
	m, lines, err := c.FindHints(c.Tools.Dir)
	if err != nil {
		return err
	}
	if renamed := m.IR.WithPlainNames(); renamed != "" {
		c.Text = renamed
		return c.load(ctx)
	}
	if err := m.Check(); err != nil {
		return err
	}
	c.lines, c.Hints = lines, m.Hints
	if err := errors.Join(c.chooseTarget(m.IR, ""), c.applyAttributes(m.IR)); err != nil {
		return err
	}
	c.choosesBanks = strings.Contains(c.Text, `"", "=`) && bankingAsm().MatchString(c.Text)
	if m.HasTuples() || c.choosesBanks { // llc would carry a wide PHI as one register for each dword
		c.Flags = append(slices.Clip(c.Flags), "-amdgpu-codegenprepare-break-large-phis=0")
	}
	c.selectAGPRForm(m.IR)
	if c.AddedVariables {
		forgetMatrixPHIs(m.IR)
	}
	if err := c.findStages(ctx); err != nil {
		return err
	}
	if len(c.Hints) > 0 || c.locateAll {
		c.Text = m.ForSelection(c.keepFusions(m)...)
	} else {
		c.Text = m.IR.String()
	}
	if err := c.checkTrip(m.IR); err != nil {
		return err
	}
	if len(c.Hints) == 0 {
		return nil
	}
	if err := c.checkUniform(ctx); err != nil {
		return err
	}
	if err := c.checkGraphics(ctx, m.IR); err != nil {
		return err
	}
	return c.keep("marked.ll", c.Text)
}

// selectAGPRForm makes llc select the AGPR form of MFMAs in the chosen kernels. They
// have every register already, so the attribute leaves their budget as it is.
func (c *compiler) selectAGPRForm(ir *llvmir.Module) {
	const allAGPRs = "256"
	for _, name := range c.agprForm {
		ir.SetAttr(ir.Func(name), agprAttr, allAGPRs)
	}
}

func (c *compiler) loadMIR(ctx context.Context) (err error) {
	if c.source, err = mir.Parse(c.Origin, c.targetOptions()); err != nil {
		return err
	}
	m := c.source
	if c.defined = len(m.Funcs); c.defined == 0 {
		return diag.Errorf(c.Origin.At(0), "no machine function in the file")
	}
	if err := errors.Join(c.chooseTarget(m.IR, m.Funcs[0].Target.Name), c.applyAttributes(m.IR)); err != nil {
		return err
	}
	if err := c.findStages(ctx); err != nil {
		return err
	}
	if c.Start == "" {
		if c.stages.start = c.stages.greedy; slices.ContainsFunc(m.Funcs, needsLowering) {
			c.stages.start = c.stages.ssa
		}
	}
	marked := *m
	marked.Funcs = nil
	for _, f := range m.Funcs {
		marked.Funcs = append(marked.Funcs, f.Clone())
	}
	if c.Hints, err = mirhint.Mark(&marked); err != nil {
		return err
	}
	if len(c.Hints) > 0 && c.stages.start.rank > c.stages.greedy.rank {
		return diag.Errorf(c.Hints[0].Pos, "a hint needs the allocator, which -start-%s skips", c.Start)
	}
	if c.stages.start.rank < c.stages.greedy.rank { // later, the allocator does it
		if err := marked.RepairForResume(); err != nil {
			return err
		}
	}
	Repair(&marked)
	c.Text = marked.String()
	return m.IR.CheckResumable()
}

// needsLowering reports whether f has yet to pass through llc's way out of SSA.
func needsLowering(f *mir.Func) bool {
	pseudos := []string{"PHI", "SI_IF", "SI_ELSE", "SI_LOOP", "SI_IF_BREAK", "SI_END_CF", "WQM", "SOFT_WQM", "STRICT_WQM", "STRICT_WWM"}
	return f.Property("isSSA") == "true" && f.Property("noVRegs") != "true" || slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool {
		return slices.ContainsFunc(b.Instrs, func(in *mir.Instr) bool { return slices.Contains(pseudos, in.Op.Name) })
	})
}

// targetOptions gives the target of MIR that the user wrote.
func (c *compiler) targetOptions() mir.Options {
	features, _ := c.flag("mattr")
	return mir.Options{CPU: c.CPU, Triple: c.Triple, Features: features}
}

// chooseTarget sets the CPU and the triple, in the spelling of llc 22. ir may be nil.
func (c *compiler) chooseTarget(ir *llvmir.Module, cpu string) error {
	triple := c.Triple
	if ir != nil {
		for _, f := range ir.Funcs {
			if own, _ := f.Attr("target-cpu"); !f.Declaration {
				cpu = cmp.Or(cpu, own)
			}
		}
		cpu, triple = cmp.Or(cpu, isa.CPUOfTriple(triple), isa.CPUOfTriple(ir.Triple)), cmp.Or(triple, ir.Triple)
	}
	arch, rest, hasRest := strings.Cut(cmp.Or(triple, "amdgcn-amd-amdhsa"), "-")
	if arch != "amdgcn" && !strings.HasPrefix(arch, "amdgpu") {
		return diag.Errorf(diag.Pos{File: c.Origin.Name}, "the triple %q is not AMDGPU's; pass -mtriple=amdgcn-amd-amdhsa", triple)
	}
	if c.Triple = "amdgcn"; hasRest {
		c.Triple += "-" + rest
	}
	if c.CPU = cmp.Or(c.CPU, cpu); c.CPU == "" {
		return diag.Errorf(diag.Pos{File: c.Origin.Name}, "no target: the input names no target-cpu; pass -mcpu=, such as -mcpu=gfx90a")
	}
	return nil
}
