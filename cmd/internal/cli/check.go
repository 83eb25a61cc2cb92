package cli

import (
	"context"
	"errors"
	"io"

	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
	"github.com/mirra-project/mirra/regalloc/grade"
)

func (s *session) checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "prove that an allocation computes what its input does",
		ArgsUsage: "BEFORE.mir AFTER.mir",
		Description: describe("Follows every value through both files, on every path and under every exec mask, and checks\n"+
			"register classes, ceilings and strict hints. AFTER may come from mirra or from llc.\n"+
			"It prints nothing if all is well, and else the first fault of each function.",
			"mirra check kernel.mir kernel.alloc.mir",
			"llc -start-before=greedy -stop-after=virtregrewriter,2 kernel.mir -o - | mirra check kernel.mir -"),
		Flags: append(budgetFlags(), &cli.StringFlag{
			Name: "format", Value: "text", Validator: oneOf("text", "json"),
			Usage: "the `FORMAT`: text, or json to print each function's verdict and what AFTER costs",
		}),
		Action: s.runCheck,
	}
}

func (s *session) runCheck(ctx context.Context, c *cli.Command) error {
	args, err := operands(c, "BEFORE.mir", "AFTER.mir")
	if err != nil {
		return err
	}
	if args[0] == "-" && args[1] == "-" {
		return usagef("only one of the two files can be standard input")
	}
	var modules [2]*mir.Module
	var errs [2]error
	var readers errgroup.Group
	for i, name := range args {
		readers.Go(func() error {
			errs[i] = diag.Guard(&name, "reading", func() (err error) {
				modules[i], err = s.readModule(c, name)
				return err
			})
			return errs[i]
		})
	}
	failure := readers.Wait()
	wantsJSON := c.String("format") == "json"
	var verdicts []verdict
	switch {
	case failure == nil:
		verdicts, failure = checkModules(modules[0], modules[1], budgetOptions(c), wantsJSON)
	case errs[0] == nil: // an allocation that cannot be read is a wrong one
		for _, f := range modules[0].Funcs {
			verdicts = append(verdicts, newVerdict(f, failure))
		}
	default:
		return errors.Join(errs[:]...)
	}
	if !wantsJSON {
		return failure
	}
	return errors.Join(failure, s.write(ctx, "-", func(w io.Writer) error { return writeJSONReports(w, verdicts) }))
}

// A verdict is one function's entry in the JSON of mirra check.
type verdict struct {
	Name    string  `json:"name"`
	Correct bool    `json:"correct"`
	Error   *string `json:"error"`
	*grade.Cost

	fault error
}

func newVerdict(f *mir.Func, fault error) verdict {
	v := verdict{Name: f.Name, Correct: fault == nil, fault: fault}
	if fault != nil {
		v.Error = new(fault.Error())
	}
	return v
}

// checkModules pairs functions by name. Its error has the first fault of each.
func checkModules(before, after *mir.Module, opt budget.Options, measures bool) ([]verdict, error) {
	allocated := make(map[string]*mir.Func, len(after.Funcs))
	for _, f := range after.Funcs {
		allocated[f.Name] = f
	}
	verdicts := make([]verdict, len(before.Funcs))
	err := before.Each(func(i int, f *mir.Func) error {
		if result := allocated[f.Name]; result != nil {
			verdicts[i] = checkFunc(f, result, opt, measures)
		} else {
			verdicts[i] = newVerdict(f, diag.Errorf(f.Pos(), "function %q is missing from %s", f.Name, after.Source.Name))
		}
		return nil
	})
	for _, f := range before.Funcs {
		delete(allocated, f.Name)
	}
	for _, f := range after.Funcs {
		if allocated[f.Name] != nil {
			fault := diag.Errorf(f.Pos(), "function %q is not in %s", f.Name, before.Source.Name)
			verdicts = append(verdicts, newVerdict(f, fault))
		}
	}
	var faults []error
	for _, v := range verdicts {
		faults = append(faults, v.fault)
	}
	return verdicts, errors.Join(append(faults, err)...)
}

func checkFunc(before, after *mir.Func, opt budget.Options, measures bool) verdict {
	limits, err := limitsFor(before, after, opt)
	if err != nil {
		return newVerdict(before, err)
	}
	v := newVerdict(before, diag.Guard(&before.Name, "check", func() error {
		before.Repair()
		after.Repair()
		return check.Func(before, after, limits)
	}))
	if measures {
		v.Cost = new(grade.Measure(after, limits))
	}
	return v
}

// limitsFor returns the ceilings of before. An allocator may divide the same
// vector registers differently between VGPRs and AGPRs, if after says so.
func limitsFor(before, after *mir.Func, opt budget.Options) (budget.Limits, error) {
	const split = "amdgpu-agpr-alloc"
	was, _ := before.IR.Attr(split)
	is, stated := after.IR.Attr(split)
	if stated && is != was && needsNoMore(after, before, opt) {
		return budget.For(after.Target, after.IR, opt)
	}
	return budget.For(before.Target, before.IR, opt)
}

// needsNoMore reports whether the attributes of f give it no more scalar or vector registers than other has.
func needsNoMore(f, other *mir.Func, opt budget.Options) bool {
	opt.Max = nil
	ours, ourErr := budget.For(f.Target, f.IR, opt)
	theirs, theirErr := budget.For(other.Target, other.IR, opt)
	if ourErr != nil || theirErr != nil {
		return false
	}
	vectors := func(l budget.Limits) int { return l.Max[isa.VGPR] + l.Max[isa.AGPR] }
	return vectors(ours) <= vectors(theirs) && ours.Max[isa.SGPR] <= theirs.Max[isa.SGPR]
}
