package cli

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/sched"
)

// hintPass is the patch's name for the pass that lowers the hint pseudos.
const hintPass = "amdgpu-sched-gpr"

type pass func(*mir.Module) error

// llcPasses returns the passes that -run-pass can name.
func (s *session) llcPasses(ctx context.Context, c *cli.Command, scheduling sched.Options) map[string]pass {
	opt := allocOptions(c)
	opt.PrintHints = c.Bool("print-hints")
	allocated := false
	allocate := func(m *mir.Module) error {
		if allocated { // llc allocates one bank at a time, so a list may name greedy again
			return nil
		}
		allocated = true
		limitForStress(m, &opt, c.Int(stressFlag))
		return s.allocate(m, opt)
	}
	doneByAllocator := func(*mir.Module) error {
		if !allocated {
			return usagef("virtregrewriter and stack-slot-coloring are part of mirra's allocator; name greedy before them")
		}
		return nil
	}
	return map[string]pass{
		"none":                func(*mir.Module) error { return nil },
		hintPass:              func(m *mir.Module) error { return pipeline.LowerHints(m, opt) },
		"greedy":              allocate,
		"mirra-alloc":         allocate,
		"virtregrewriter":     doneByAllocator,
		"stack-slot-coloring": doneByAllocator,
		"machine-scheduler":   func(m *mir.Module) error { return s.schedule(c, m, sched.PreRA, scheduling) },
		"postmisched":         func(m *mir.Module) error { return s.schedule(c, m, sched.PostRA, scheduling) },
		"machineverifier":     func(m *mir.Module) error { return s.verify(ctx, c, m, "at this point") },
	}
}

// passNames reads -run-pass, or -passes, which is in the words of LLVM's new pass manager.
func passNames(c *cli.Command) []string {
	names := c.StringSlice("run-pass")
	adaptors := regexp.MustCompile(`\b(module|function|machine-function)\(|\)`)
	oldNames := map[string]string{
		"greedy<all>":       "greedy",
		"virt-reg-rewriter": "virtregrewriter",
		"verify":            "machineverifier",
	}
	for name := range strings.SplitSeq(adaptors.ReplaceAllString(c.String("passes"), ""), ",") {
		if old, ok := oldNames[name]; ok {
			name = old
		}
		// mirra's passes make the analyses that they need.
		if name != "" && !strings.HasPrefix(name, "require<") {
			names = append(names, name)
		}
	}
	return names
}

// runPasses is "mirra llc -run-pass=...", which needs no LLVM.
func (s *session) runPasses(ctx context.Context, c *cli.Command, foreign []string, input, output string) error {
	scheduling, err := schedulerOptions(c)
	if err != nil {
		return err
	}
	known, names := s.llcPasses(ctx, c, scheduling), passNames(c)
	for _, name := range names {
		if known[name] == nil {
			list := slices.Sorted(maps.Keys(known))
			return usagef("-run-pass takes %s, not %q%s", strings.Join(list, ", "), name, diag.Suggest(name, list))
		}
	}
	if err := errors.Join(s.checkOwnFlags(c, names), s.checkLLCFlags(foreign)); err != nil {
		return err
	}
	m, err := s.readForPasses(c, input, names)
	if err != nil {
		return err
	}
	verify := func(when string) error {
		if !c.Bool(verifyFlag) {
			return nil
		}
		return s.verify(ctx, c, m, when)
	}
	if err := verify("in the input"); err != nil {
		return err
	}
	for _, name := range names {
		if err := known[name](m); err != nil {
			return err
		}
	}
	if !onlyNone(names) {
		if err := verify("after " + strings.Join(names, ",")); err != nil {
			return err
		}
	}
	if c.String("filetype") == "null" {
		return nil
	}
	return s.write(ctx, output, emitModule(m))
}

func onlyNone(passes []string) bool { return slices.Equal(passes, []string{"none"}) }

// readForPasses parses the input of -run-pass. The pass "none" gives back every
// byte, comments too, unless the file is a fixture that tests that very pass.
func (s *session) readForPasses(c *cli.Command, input string, passes []string) (*mir.Module, error) {
	src, err := s.read(input)
	if err != nil {
		return nil, err
	}
	if err := useDefaultCPU(c, src.Text); err != nil {
		return nil, err
	}
	if onlyNone(passes) && !fixture.RunsWith(src.Text, "none") {
		return mir.Parse(src, targetOptions(c))
	}
	return parseModule(c, src)
}
