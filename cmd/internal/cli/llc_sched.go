package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pressure"
	"github.com/mirra-project/mirra/regalloc/sched"
)

const (
	trackersFlag = "amdgpu-use-amdgpu-trackers"
	preRAFlag    = "misched-prera-direction"
	postRAFlag   = "misched-postra-direction"
	debugFlag    = "debug-only"
)

func schedulerFlags() []cli.Flag {
	const own = "each function's attribute"
	return append(physicalFlags(),
		&cli.BoolFlag{Name: trackersFlag, Usage: "schedule with the AMDGPU pressure trackers", DefaultText: own},
		&cli.StringFlag{Name: preRAFlag, Usage: "the `DIRECTION` of machine-scheduler: topdown, bottomup or bidirectional"},
		&cli.StringFlag{Name: postRAFlag, Usage: "the `DIRECTION` of postmisched", DefaultText: own},
		&cli.StringFlag{Name: debugFlag, Usage: "with the `TYPE` machine-scheduler, print each region's pressure"})
}

func schedulerOptions(c *cli.Command) (sched.Options, error) {
	opt := sched.Options{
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

func debugsScheduler(c *cli.Command) bool { return c.String(debugFlag) == "machine-scheduler" }

type scheduler func(*mir.Func, sched.Options) (*mir.Func, sched.Report, error)

// schedule runs one of mirra's schedulers over m, and reports on standard error.
func (s *session) schedule(c *cli.Command, m *mir.Module, run scheduler, opt sched.Options) error {
	before := slices.Clone(m.Funcs)
	reports := make([]sched.Report, len(m.Funcs))
	err := m.Each(func(i int, f *mir.Func) (err error) {
		m.Funcs[i], reports[i], err = run(f, opt)
		return err
	})
	for i := 0; err == nil && i < len(reports); i++ {
		if debugsScheduler(c) && !reports[i].PostRA {
			err = s.printPressure(before[i], m.Funcs[i], opt)
		} else {
			s.printf("%v", reports[i])
		}
	}
	return err
}

// trackPhysical adds what llc 22's trackers lack: they do not see the registers
// that inline asm names. Where those raise a function's peak, it mends llc's order.
func trackPhysical(m *mir.Module, opt sched.Options) error {
	opt.OnlyForPhysical = true
	return m.Each(func(i int, f *mir.Func) error {
		own, err := opt.For(f.IR)
		if err != nil || !*own.Trackers || own.NoPhysical || !asmNamesRegisters(f) {
			return err
		}
		m.Funcs[i], _, err = sched.PreRA(f, opt)
		return err
	})
}

func asmNamesRegisters(f *mir.Func) bool {
	isNamed := func(o mir.Operand) bool { return o.Kind == mir.Physical && o.Phys.Base.General() }
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.IsInlineAsm() && slices.ContainsFunc(in.Ops, isNamed) {
				return true
			}
		}
	}
	return false
}

// debugScheduler is -debug-only=machine-scheduler in a compile. A release build
// of llc prints no such lines, so it is stopped on each side of its scheduler.
func (s *session) debugScheduler(ctx context.Context, in driver.Input, opt driver.Options, flags sched.Options) error {
	before, err := stopAt(ctx, in, opt, "before=machine-scheduler")
	if err != nil {
		return err
	}
	after, err := stopAt(ctx, in, opt, "after=machine-scheduler")
	if err != nil {
		return err
	}
	if err := trackPhysical(after, flags); err != nil {
		return err
	}
	for i := range min(len(before.Funcs), len(after.Funcs)) {
		if err := s.printPressure(before.Funcs[i], after.Funcs[i], flags); err != nil {
			return err
		}
	}
	return nil
}

// printPressure prints each region's pressure in the words of LLVM's debug output.
func (s *session) printPressure(before, after *mir.Func, flags sched.Options) error {
	own, err := flags.For(before.IR)
	if err != nil {
		return err
	}
	counting := pressure.Options{NoPhysical: own.NoPhysical || !*own.Trackers, PatchRules: own.Budget.PatchRules}
	scheduled := map[int][]pressure.Region{} // by block
	for _, region := range pressure.Measure(after, counting).Regions {
		scheduled[region.Block] = append(scheduled[region.Block], region)
	}
	var text strings.Builder
	for _, region := range pressure.Measure(before, counting).Regions {
		fmt.Fprintf(&text, "********** MI Scheduling **********\n%s:%%bb.%d\n", before.Name, region.Block)
		fmt.Fprintf(&text, "Pressure before scheduling:\nRegion register pressure: %v\n", region.Figures)
		// Rematerialization can empty a region.
		if rest := scheduled[region.Block]; len(rest) > 0 {
			fmt.Fprintf(&text, "Pressure after scheduling: %v\n", rest[0].Figures)
			scheduled[region.Block] = rest[1:]
		}
	}
	s.printf("%s", text.String())
	return nil
}
