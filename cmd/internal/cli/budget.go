package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

func (s *session) budgetCommand() *cli.Command {
	return &cli.Command{
		Name:      "budget",
		Usage:     "show each function's register ceilings, and what sets them",
		ArgsUsage: "IN.{ll,mir}",
		Description: describe("Works out how many SGPRs, VGPRs and AGPRs each function may use. With -infer it first\n"+
			"works out amdgpu-agpr-alloc and amdgpu-accum-offset over the call graph.",
			"mirra budget -mcpu=gfx90a kernel.ll",
			"mirra budget -infer -format=ir kernel.ll -o annotated.ll"),
		Flags: append(budgetFlags(),
			&cli.BoolFlag{Name: "infer", Usage: "infer the split between VGPRs and AGPRs over the call graph", HideDefault: true},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text, json, or ir: the input with the inferred attributes", Validator: oneOf("text", "json", "ir")},
			outputFlag()),
		Action: s.runBudget,
	}
}

// A budgetInput is an IR or a MIR file, reduced to what budgets need.
type budgetInput struct {
	file      fmt.Stringer
	ir        *llvmir.Module
	funcs     []*mir.Func // of IR, only Name, Target and IR are set
	usesAGPRs map[*llvmir.Func]bool
}

func (s *session) runBudget(ctx context.Context, c *cli.Command) error {
	args, err := operands(c, "an input file")
	if err != nil {
		return err
	}
	if c.String("format") == "ir" && !c.Bool("infer") {
		return usagef("-format=ir writes what -infer finds; add -infer")
	}
	src, err := s.read(args[0])
	if err != nil {
		return err
	}
	in, err := readBudgetInput(src, targetOptions(c))
	if err != nil {
		return err
	}
	opt := budgetOptions(c)
	var inferred *budget.Inference
	if c.Bool("infer") && in.ir != nil && len(in.funcs) > 0 {
		inferred, err = budget.Infer(in.funcs[0].Target, in.ir, opt, func(f *llvmir.Func) bool { return in.usesAGPRs[f] })
		if err != nil {
			return err
		}
	}
	format, reports := c.String("format"), make([]budget.Report, len(in.funcs))
	for i, f := range in.funcs {
		limits, err := budget.For(f.Target, f.IR, opt)
		if err != nil {
			return err
		}
		report, warnings := limits.Report(f.Name, inferred)
		reports[i] = report
		s.warn(warnings...)
	}
	return s.write(ctx, c.String("o"), func(w io.Writer) error {
		if format == "ir" {
			return emitText(fixture.DropHiddenComments(in.file.String()))(w)
		}
		return writeReports(w, format, reports)
	})
}

func readBudgetInput(src diag.Source, opt mir.Options) (in budgetInput, err error) {
	if strings.HasPrefix(src.Text, "BC\xc0\xde") {
		return in, diag.Errorf(diag.Pos{File: src.Name}, "this is LLVM bitcode; turn it into text with llvm-dis")
	}
	// No line of IR starts a YAML document or a machine function.
	hasLine := func(start string) bool {
		return strings.HasPrefix(src.Text, start) || strings.Contains(src.Text, "\n"+start)
	}
	if ext := filepath.Ext(src.Name); ext == ".mir" || ext != ".ll" && (hasLine("---") || hasLine("body: ")) {
		m, err := mir.Parse(withoutChecks(src, "mir"), opt)
		if err != nil {
			return in, err
		}
		in = budgetInput{file: m, ir: m.IR, funcs: m.Funcs, usesAGPRs: map[*llvmir.Func]bool{}}
		for _, f := range m.Funcs {
			in.usesAGPRs[f.IR] = usesAGPRs(f)
		}
		return in, nil
	}
	src = withoutChecks(src, "ir")
	if in.ir, err = llvmir.Parse(src, 0, len(src.Text)); err != nil {
		return in, err
	}
	in.file = in.ir
	for _, f := range in.ir.Funcs {
		if f.Declaration {
			continue
		}
		target, err := opt.Target(in.ir, f, f.Name, f.Pos)
		if err != nil {
			return in, err
		}
		in.funcs = append(in.funcs, &mir.Func{Name: f.Name, Target: target, IR: f})
	}
	return in, nil
}

// usesAGPRs reports whether instruction selection has put values in AGPRs.
func usesAGPRs(f *mir.Func) bool {
	return slices.ContainsFunc(f.Regs, func(r mir.RegInfo) bool { return r.Class != nil && r.Class.Banks == isa.AGPR.Set() })
}
