package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// budgetFlags are the flags that choose a target and its ceilings.
func budgetFlags() []cli.Flag {
	flags := []cli.Flag{
		&cli.StringFlag{Name: "mcpu", Usage: "the target `CPU`, any that llc 22 knows", DefaultText: "the input's"},
		&cli.StringSliceFlag{Name: "mattr", Usage: "target `FEATURES`, such as +wavefrontsize64,-xnack"},
		&cli.StringFlag{Name: "mtriple", Usage: "a `TRIPLE`, which may name the target", DefaultText: "the input's"},
		&cli.StringFlag{Name: "rules", Value: "default", HideDefault: true, Usage: "the `RULES`: default, or patch to follow the LLVM patches to the letter", Validator: oneOf("default", "patch")},
	}
	for bank := range isa.Bank(isa.NumBanks) {
		flags = append(flags, &cli.Uint16Flag{Name: "max-" + bank.String() + "s", Usage: "use at most `N` " + bank.Title() + "s", HideDefault: true})
	}
	return flags
}

// oneOf validates a flag that takes one of a few words.
func oneOf(choices ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("expected one of %s", strings.Join(choices, ", "))
		}
		return nil
	}
}

// targetOptions reads the target from budgetFlags.
func targetOptions(c *cli.Command) mir.Options {
	features := strings.Join(c.StringSlice("mattr"), ",")
	return mir.Options{CPU: c.String("mcpu"), Triple: c.String("mtriple"), Features: features}
}

// budgetOptions reads the ceilings from budgetFlags.
func budgetOptions(c *cli.Command) budget.Options {
	opt := budget.Options{PatchRules: c.String("rules") == "patch", Max: map[isa.Bank]int{}}
	for bank := range isa.Bank(isa.NumBanks) {
		if name := "max-" + bank.String() + "s"; c.IsSet(name) {
			opt.Max[bank] = int(c.Uint16(name))
		}
	}
	return opt
}

// allocFlags are the flags of every command that allocates.
func allocFlags() []cli.Flag {
	return append(budgetFlags(),
		&cli.BoolFlag{Name: "reschedule", Usage: "first reorder the blocks that need more registers than there are"},
		&cli.BoolFlag{Name: "thorough", Usage: "search longer, and spend registers that cost no wave on faster code"},
		&cli.StringFlag{
			Name: "allocator", Value: "greedy", Validator: oneOf("greedy", "linear-scan", "coloring"),
			Usage: "the `ALLOCATOR`: greedy, linear-scan or coloring",
		},
		&cli.BoolFlag{Name: "textbook", Usage: "the same as -allocator=linear-scan", Action: refuseTwoAllocators},
		&cli.BoolFlag{Name: "time-passes", Usage: "print the time that each pass takes"})
}

func refuseTwoAllocators(_ context.Context, c *cli.Command, isTextbook bool) error {
	if isTextbook && c.IsSet("allocator") && c.String("allocator") != "linear-scan" {
		return usagef("-textbook means -allocator=linear-scan, so it cannot go with -allocator=%s", c.String("allocator"))
	}
	return nil
}

// allocOptions reads allocFlags.
func allocOptions(c *cli.Command) pipeline.Options {
	opt := pipeline.Options{Budget: budgetOptions(c), Reschedule: c.Bool("reschedule"), Thorough: c.Bool("thorough")}
	name := c.String("allocator")
	if c.Bool("textbook") {
		name = "linear-scan"
	}
	for _, allocator := range pipeline.Allocators {
		if allocator.Name == name {
			opt.Allocator = allocator
		}
	}
	if c.Bool("time-passes") {
		opt.Timings = &pipeline.Timings{}
	}
	return opt
}

// The LLVM patch gave this flag two names. An alias would double the width of the help.
const (
	physicalFlag    = "amdgpu-trackers-physical-register-tracking"
	oldPhysicalFlag = "amdgpu-track-physregs-in-gcn-trackers"
)

func physicalFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: physicalFlag, Value: true, Usage: "count physical registers; =0 leaves them out"},
		&cli.BoolFlag{Name: oldPhysicalFlag, Value: true, Hidden: true},
	}
}

// countsPhysical reads physicalFlags.
func countsPhysical(c *cli.Command) bool { return c.Bool(physicalFlag) && c.Bool(oldPhysicalFlag) }
