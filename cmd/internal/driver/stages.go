package driver

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
)

// A point is a place between two of llc's passes.
type point struct {
	flag string // such as "before=greedy"; "" for either end
	rank int    // points are in the order of their ranks
}

// stages are the points at which llc starts and stops.
type stages struct {
	start     point // the user's
	selected  point // instructions have been selected
	ssa       point // the last of machine SSA
	scheduler point
	greedy    point // before llc's allocator
	allocated point // after it
	late      point // waits and hazards are done
	stop      point // the user's
}

func (c *compiler) findStages(ctx context.Context) error {
	s := &c.stages
	*s = stages{
		start:     point{c.Start, 0},
		selected:  point{"after=amdgpu-isel", 1},
		ssa:       point{"before=amdgpu-prepare-agpr-alloc", 2},
		scheduler: point{"before=machine-scheduler", 3},
		greedy:    point{"before=greedy", 4},
		allocated: point{"after=virtregrewriter,2", 5},
		late:      point{"after=post-RA-hazard-rec", 6},
		stop:      point{c.Stop, math.MaxInt},
	}
	if c.Start == "" && c.Stop == "" {
		return nil
	}
	// Only llc knows where the user's passes stand.
	all, err := c.startListing(ctx, point{}, point{})
	if err != nil {
		return err
	}
	passes, err := all.wait()
	if err != nil {
		return err
	}
	for _, p := range []*point{&s.start, &s.stop, &s.selected, &s.ssa, &s.scheduler, &s.greedy, &s.late} {
		rank, found := rankOf(passes, p.flag)
		switch {
		case found:
			p.rank = rank
		case p == &s.selected: // GlobalISel
			p.rank, _ = rankOf(passes, "after=instruction-select")
		case p.flag != "":
			_, name, _ := strings.Cut(p.flag, "=")
			return fmt.Errorf("llc runs no pass %q with these flags%s", name, diag.Suggest(name, passes))
		}
	}
	return nil
}

// rankOf finds "before=pass" or "after=pass,N", where N counts from 0.
func rankOf(passes []string, flag string) (rank int, found bool) {
	side, name, _ := strings.Cut(flag, "=")
	name, instance, _ := strings.Cut(name, ",")
	skip, _ := strconv.Atoi(instance)
	for i, pass := range passes {
		if pass != name {
			continue
		}
		if skip--; skip < 0 && side == "after" {
			return i + 2, true
		} else if skip < 0 {
			return i + 1, true
		}
	}
	return 0, false
}

// flag returns the value of the last of llc's flags with this name.
func (c *compiler) flag(name string) (value string, given bool) {
	for _, arg := range slices.Backward(c.Flags) {
		if key, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "="); key == name {
			return value, true
		}
	}
	return "", false
}

// isOff reports whether one of llc's flags is set to false.
func (c *compiler) isOff(name string) bool {
	value, _ := c.flag(name)
	return value == "0" || value == "false"
}

// wantsIPRA reports whether calls may rely on their callees' code. llc's own flag turns
// that off. MIR that the user wrote, or will check, keeps its masks.
func (c *compiler) wantsIPRA() bool {
	keepsMasks := c.IsMIR || c.stages.stop.rank < c.stages.late.rank
	return !keepsMasks && !c.isOff("enable-ipra")
}

// unoptimized reports whether the level is -O0, at which llc has no greedy allocator to replace.
func (c *compiler) unoptimized() bool {
	level := ""
	for _, arg := range c.Flags {
		if strings.HasPrefix(arg, "-O") {
			level = strings.TrimLeft(arg, "-O=")
		}
	}
	return level == "0"
}

// args returns llc's flags, for a stage or for a whole compile.
func (c *compiler) args(staged bool) []string {
	args := append([]string{"-mtriple=" + c.Triple, "-mcpu=" + c.CPU}, c.Flags...)
	if staged {
		// With IPRA, a callee would not save what its allocated callers expect it to.
		if args = append(args, "-enable-ipra=0"); c.unoptimized() {
			args = append(args, "-O1")
		}
	}
	return args
}

// origin returns the file that messages should name. Its lines mean something
// only to the first tool that reads it.
func (c *compiler) origin(first bool) diag.Source {
	if first && !c.Generated {
		return c.Origin
	}
	return diag.Source{Name: c.Origin.Name}
}

// command returns the run of llc from one point to another. With whole, it is the only one.
func (c *compiler) command(from, to point, whole bool) llvm.Command {
	args := append(c.args(!whole || c.IsMIR), "-o", "-")
	if c.IsMIR || from != c.stages.start {
		args = append(args, "-x", "mir")
	}
	args = append(args, bounds(from, to)...)
	if to.flag == "" {
		args = append(args, "-filetype="+c.FileType)
		args = append(args, c.FinalFlags...)
	}
	return llvm.Command{Tool: "llc", Args: args, Origin: c.origin(false)}
}

// llc takes text from one point to another.
func (c *compiler) llc(ctx context.Context, text string, from, to point) (string, error) {
	s := &c.stages
	first := from == s.start && text == c.Text
	command := c.command(from, to, first && to == s.stop && len(c.Hints) == 0)
	// Editing MIR's header moves its lines.
	keepsLines := !c.IsMIR || strings.Count(text, "\n") == strings.Count(c.Origin.Text, "\n")
	command.Stdin = text
	command.Origin = c.origin(first && keepsLines)
	if from.rank > s.scheduler.rank || to.rank <= s.scheduler.rank {
		return c.Tools.Run(ctx, command)
	}
	if c.hasMixedTrackers() && to.flag == "" {
		c.Warn(diag.Warnf(diag.Pos{File: c.Origin.Name},
			"%q has no effect where llc compiles the module in one run; pass -%[1]s", trackersFlag))
		return c.Tools.Run(ctx, command)
	}
	return c.runScheduler(ctx, command)
}
