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
	start, selected, ssa, scheduler, greedy, stop point
}

func (c *compiler) findStages(ctx context.Context) error {
	s := &c.stages
	*s = stages{
		selected: point{"after=amdgpu-isel", 1}, ssa: point{"before=amdgpu-prepare-agpr-alloc", 2},
		scheduler: point{"before=machine-scheduler", 3}, greedy: point{"before=greedy", 4},
		start: point{flag: c.Start}, stop: point{c.Stop, math.MaxInt},
	}
	if c.Start == "" && c.Stop == "" {
		return nil
	}
	// Only llc knows where the user's passes stand.
	_, listing, err := c.Tools.Capture(ctx, llvm.Command{Tool: "llc", Args: append(c.args(true), "-debug-pass=Arguments", "-filetype=null", "-o", "-")})
	if err != nil {
		return err
	}
	_, listing, _ = strings.Cut(listing, "Pass Arguments:")
	listing, _, _ = strings.Cut(listing, "\n")
	passes := strings.Fields(strings.ReplaceAll(listing, " -", " "))
	for _, p := range []*point{&s.start, &s.stop, &s.selected, &s.ssa, &s.scheduler, &s.greedy} {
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
	if from.flag != "" {
		args = append(args, "-start-"+from.flag)
	}
	if to.flag != "" {
		args = append(args, "-stop-"+to.flag)
	} else {
		args = append(args, "-filetype="+c.FileType)
	}
	return llvm.Command{Tool: "llc", Args: args, Origin: c.origin(false)}
}

// llc takes text from one point to another.
func (c *compiler) llc(ctx context.Context, text string, from, to point) (string, error) {
	s := &c.stages
	first := from == s.start && text == c.Text
	command := c.command(from, to, first && to == s.stop && len(c.Hints) == 0)
	// Editing MIR's header moves its lines.
	command.Stdin, command.Origin = text, c.origin(first && (!c.IsMIR || strings.Count(text, "\n") == strings.Count(c.Origin.Text, "\n")))
	run := func(extra ...string) (string, error) {
		command := command
		command.Args = slices.Concat(command.Args, extra)
		return c.Tools.Run(ctx, command)
	}
	if len(c.trackers) == 0 || from.rank > s.scheduler.rank || to.rank <= s.scheduler.rank {
		return run()
	}
	// llc has the trackers for all functions or for none.
	if len(c.trackers) < c.defined && to.flag == "" {
		c.Warn(diag.Warnf(diag.Pos{File: c.Origin.Name}, "%q has no effect where llc compiles the module in one run; pass -%[1]s", trackersFlag))
		return run()
	}
	tracked, err := run("-" + trackersFlag + "=1")
	if err != nil || len(c.trackers) == c.defined {
		return tracked, err
	}
	plain, err := run()
	if err != nil {
		return "", err
	}
	return c.mix(plain, tracked)
}

// mix takes from the second of two MIR files the functions that ask for the trackers.
func (c *compiler) mix(plain, tracked string) (string, error) {
	m, err := c.parse(plain)
	if err != nil {
		return "", err
	}
	const separator = "\n---\nname:"
	docs, others := strings.Split(plain, separator), strings.Split(tracked, separator)
	if len(docs) != len(m.Funcs)+1 || len(docs) != len(others) {
		return "", &diag.Internal{Pass: "trackers", Cause: fmt.Errorf("llc printed %d functions, then %d", len(docs)-1, len(others)-1)}
	}
	for i, f := range m.Funcs {
		if c.trackers[f.Name] {
			docs[i+1] = others[i+1]
		}
	}
	return strings.Join(docs, separator), nil
}
