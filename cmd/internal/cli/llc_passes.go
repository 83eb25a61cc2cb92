package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/sched"
)

const (
	trackersFlag = "amdgpu-use-amdgpu-trackers"
	preRAFlag    = "misched-prera-direction"
	postRAFlag   = "misched-postra-direction"
)

func schedulerFlags() []cli.Flag {
	return append(physicalFlags(),
		&cli.BoolFlag{Name: trackersFlag, Usage: "schedule with the AMDGPU pressure trackers", DefaultText: "each function's attribute"},
		&cli.StringFlag{Name: preRAFlag, Usage: "the `DIRECTION` of machine-scheduler: topdown, bottomup or bidirectional"},
		&cli.StringFlag{Name: postRAFlag, Usage: "the `DIRECTION` of postmisched", DefaultText: "each function's attribute"})
}

func schedulerOptions(c *cli.Command) (opt sched.Options, err error) {
	opt = sched.Options{
		NoPhysical: !countsPhysical(c),
		PreRA:      c.String(preRAFlag),
		PostRA:     c.String(postRAFlag),
		Budget:     budgetOptions(c),
	}
	if c.IsSet(trackersFlag) {
		opt.Trackers = new(c.Bool(trackersFlag))
	}
	if _, err := opt.For(nil); err != nil {
		return opt, usagef("%v", err)
	}
	return opt, nil
}

// llcPasses returns the passes that -run-pass can name.
func (s *session) llcPasses(c *cli.Command, scheduling sched.Options) map[string]func(*mir.Module) error {
	schedule := func(pass func(*mir.Func, sched.Options) (*mir.Func, sched.Report, error)) func(*mir.Module) error {
		return func(m *mir.Module) error {
			reports := make([]sched.Report, len(m.Funcs))
			err := m.Each(func(i int, f *mir.Func) (err error) {
				m.Funcs[i], reports[i], err = pass(f, scheduling)
				return err
			})
			for i := 0; err == nil && i < len(reports); i++ {
				s.printf("%v", reports[i])
			}
			return err
		}
	}
	opt := allocOptions(c)
	opt.PrintHints = c.Bool("print-hints")
	allocate := func(m *mir.Module) error { return s.allocate(m, opt) }
	return map[string]func(*mir.Module) error{
		"none":              func(*mir.Module) error { return nil },
		"amdgpu-sched-gpr":  func(m *mir.Module) error { return pipeline.LowerHints(m, opt) },
		"greedy":            allocate,
		"mirra-alloc":       allocate,
		"machine-scheduler": schedule(sched.PreRA),
		"postmisched":       schedule(sched.PostRA),
	}
}

// runPasses is "mirra llc -run-pass=...", which needs no LLVM.
func (s *session) runPasses(ctx context.Context, c *cli.Command, input, output string) error {
	scheduling, err := schedulerOptions(c)
	if err != nil {
		return err
	}
	known, names := s.llcPasses(c, scheduling), c.StringSlice("run-pass")
	for _, name := range names {
		if known[name] == nil {
			list := slices.Sorted(maps.Keys(known))
			return usagef("-run-pass takes %s, not %q%s", strings.Join(list, ", "), name, diag.Suggest(name, list))
		}
	}
	m, err := s.readForPasses(c, input, names)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := known[name](m); err != nil {
			return err
		}
	}
	if c.String("filetype") == "null" {
		return nil
	}
	return s.write(ctx, output, emitModule(m))
}

// readForPasses parses the input of -run-pass. The pass "none" gives back every
// byte, comments too, unless the file is a fixture that tests that very pass.
func (s *session) readForPasses(c *cli.Command, input string, passes []string) (*mir.Module, error) {
	src, err := s.read(input)
	if err != nil {
		return nil, err
	}
	if slices.Equal(passes, []string{"none"}) && !fixture.RunsWith(src.Text, "none") {
		return mir.Parse(src, targetOptions(c))
	}
	return parseModule(c, src)
}
