package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// hintPassPoint is where the patch's pass stands among llc's: in SSA form, after its optimizations.
const hintPassPoint = "before=amdgpu-prepare-agpr-alloc"

// llcOptions reads the flags of a compile.
func (s *session) llcOptions(ctx context.Context, c *cli.Command, foreign []string, input string) (driver.Options, error) {
	opt := s.compileOptions(ctx, c)
	opt.Flags = append(opt.Flags, foreign...)
	opt.FileType = c.String("filetype")
	opt.PostRADirection = c.String(postRAFlag)
	// mirra reads these flags, and so does llc.
	shared := []string{trackersFlag, preRAFlag, verifyFlag}
	if !debugsScheduler(c) {
		shared = append(shared, debugFlag)
	}
	for _, name := range shared {
		if c.IsSet(name) {
			opt.Flags = append(opt.Flags, "-"+name+"="+fmt.Sprint(c.Value(name)))
		}
	}
	if keep := opt.Keep; keep != nil {
		opt.Keep = func(name, text string) error { return keep(filepath.Base(llcStem(input))+"."+name, text) }
	}
	var err error
	if opt.Start, err = stopPoint(c, "start"); err != nil {
		return opt, err
	}
	opt.Stop, err = stopPoint(c, "stop")
	return opt, err
}

// stopPoint reads -start-before and -start-after, or the two that stop.
func stopPoint(c *cli.Command, verb string) (string, error) {
	before, after := c.String(verb+"-before"), c.String(verb+"-after")
	switch {
	case before != "" && after != "":
		return "", usagef("-%s-before and -%[1]s-after exclude each other", verb)
	case before == hintPass, after == hintPass:
		return hintPassPoint, nil
	case verb == "start" && strings.HasPrefix(before, "greedy,"): // mirra allocates whichever banks are left
		return "before=greedy", nil
	case before != "":
		return "before=" + before, nil
	case after != "":
		return "after=" + after, nil
	}
	return "", nil
}

// llcCompile returns what the patched llc would write.
func (s *session) llcCompile(ctx context.Context, c *cli.Command, in driver.Input, opt driver.Options) (string, error) {
	scheduling, err := schedulerOptions(c)
	if err != nil {
		return "", err
	}
	if !in.IsMIR && infersSplit(c, in) {
		if in, err = in.WithSplit(opt); err != nil {
			return "", err
		}
	}
	if debugsScheduler(c) {
		if err := s.debugScheduler(ctx, in, opt, scheduling); err != nil {
			return "", err
		}
	}
	if c.String("stop-after") == hintPass {
		m, err := stopAt(ctx, in, opt, hintPassPoint)
		if err != nil {
			return "", err
		}
		err = pipeline.LowerHints(m, pipeline.Options{Budget: scheduling.Budget, PrintHints: c.Bool("print-hints")})
		return m.String(), err
	}

	var clobbers clobberWarnings
	allocates := false
	opt.BeforeAllocation = func(m *mir.Module, allocation *pipeline.Options) (err error) {
		allocates = true
		if clobbers, err = findReservedClobbers(m, scheduling.Budget); err != nil {
			return err
		}
		limitForStress(m, allocation, c.Int(stressFlag))
		return trackPhysical(m, scheduling)
	}
	var messages strings.Builder
	opt.Tools.Stderr = &messages
	out, err := driver.Compile(ctx, in, opt)
	s.printf("%s", clobbers.replaceIn(messages.String()))
	if err == nil && !allocates && c.IsSet(stressFlag) {
		s.noEffect(stressFlag, "where mirra's allocator does not run")
	}
	return out, err
}

// stopAt returns the MIR at a point among llc's passes.
func stopAt(ctx context.Context, in driver.Input, opt driver.Options, point string) (*mir.Module, error) {
	opt.Stop = point
	text, err := driver.Compile(ctx, in, opt)
	if err != nil {
		return nil, err
	}
	src := diag.Source{Name: in.Origin.Name + " (as MIR)", Text: text}
	return mir.Parse(src, mir.Options{CPU: opt.CPU, Triple: opt.Triple})
}

// infersSplit reads -infer. Under the patch's rules it is on for a module that
// has calls to carry a split along, and that the attributor has not yet seen.
func infersSplit(c *cli.Command, in driver.Input) bool {
	if c.IsSet("infer") || !budgetOptions(c).PatchRules {
		return c.Bool("infer")
	}
	m, err := llvmir.Parse(diag.Source{Text: in.Text}, 0, len(in.Text))
	if err != nil { // the compile will report it
		return false
	}
	hasCalls := false
	for _, f := range m.Funcs {
		if _, stated := f.Attr("amdgpu-accum-offset"); stated {
			return false
		}
		isDefined := func(call llvmir.Call) bool { return call.Callee != nil && !call.Callee.Declaration }
		hasCalls = hasCalls || slices.ContainsFunc(f.Body().Calls, isDefined)
	}
	return hasCalls
}
