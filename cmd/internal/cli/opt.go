package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

func (s *session) optCommand() *cli.Command {
	wanted := func(f cli.Flag) bool {
		return slices.Contains([]string{"mcpu", "mtriple", "rules", "llvm-bin"}, f.Names()[0])
	}
	flags := slices.DeleteFunc(compileFlags(), func(f cli.Flag) bool { return !wanted(f) })
	return wrapped{takesValue: s.isLLCValue, run: s.opt}.command(&cli.Command{
		Name:      "opt",
		Usage:     "opt whose amdgpu-attributor infers amdgpu-accum-offset",
		UsageText: "mirra opt [flags] [IN.{ll,bc}]",
		Description: describe("Runs LLVM 22's opt. If -passes names amdgpu-attributor, mirra then infers the split\n"+
			"between VGPRs and AGPRs, as mirra budget -infer does. Other flags go to opt.",
			"mirra opt -S -mcpu=gfx90a -passes=amdgpu-attributor kernel.ll"),
		Flags: append(flags, outputFlag(),
			&cli.BoolFlag{Name: "S", Usage: "write IR as text, not as bitcode", HideDefault: true},
			&cli.StringFlag{Name: "passes", Usage: "opt's `PIPELINE`"}),
	})
}

func (s *session) opt(ctx context.Context, c *cli.Command, foreign []string) error {
	input, err := optionalOperand(c)
	if err != nil {
		return err
	}
	src, err := s.read(input)
	if err != nil {
		return err
	}
	tools := s.compileOptions(ctx, c).Tools
	in, err := driver.Read(ctx, tools, withoutChecks(src, "ir"), "ir")
	if err != nil {
		return err
	}
	given, err := llvmir.Parse(in.Origin, 0, len(in.Text))
	if err != nil {
		return err
	}
	if in.Text, err = in.WithIntrinsics(s.Dir); err != nil { // opt needs the hints declared
		return err
	}
	triple := cmp.Or(c.String("mtriple"), given.Triple)
	args := slices.Concat([]string{"-S", "-mtriple=" + stockTriple(triple)}, foreign)
	if cpu := cmp.Or(c.String("mcpu"), isa.CPUOfTriple(triple)); cpu != "" {
		args = append(args, "-mcpu="+cpu)
	}
	if c.IsSet("passes") {
		args = append(args, "-passes="+c.String("passes"))
	}
	text, err := tools.Run(ctx, llvm.Command{Tool: "opt", Args: args, Stdin: in.Text, Origin: in.Origin})
	if err != nil || text == "" { // as with -disable-output
		return err
	}
	if text, err = amendAttributes(c, given, diag.Source{Name: src.Name + " (after opt)", Text: text}); err != nil {
		return err
	}
	// A second run numbers the attribute groups as one run would have.
	args = []string{"-f"}
	if c.Bool("S") {
		args = []string{"-S"}
	}
	if text, err = tools.Run(ctx, llvm.Command{Tool: "opt", Args: args, Stdin: text}); err != nil {
		return err
	}
	if c.Bool("S") && budgetOptions(c).PatchRules {
		text = withLaterIntrinsics(text)
	}
	return s.write(ctx, c.String("o"), emitText(text))
}

// amendAttributes edits opt's output into what the patched opt would give.
func amendAttributes(c *cli.Command, given *llvmir.Module, optimized diag.Source) (string, error) {
	m, err := llvmir.Parse(optimized, 0, len(optimized.Text))
	if err != nil {
		return "", err
	}
	dropAdded := func(key string) {
		for _, f := range m.Funcs {
			if _, stated := given.Func(f.Name).Attr(key); !stated {
				m.RemoveAttr(f, key)
			}
		}
	}
	if strings.Contains(c.String("passes"), "amdgpu-attributor") {
		dropAdded(budget.AGPRAlloc)
		if err := driver.InferSplit(m, c.String("mcpu"), budgetOptions(c)); err != nil {
			return "", err
		}
		if budgetOptions(c).PatchRules {
			addLaterAttributes(m)
		}
	}
	if !c.IsSet("mcpu") { // a processor in the triple is not copied to the functions
		dropAdded("target-cpu")
	}
	return m.String(), nil
}
