package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A cost is what one side spends on one file.
type cost struct {
	wall       time.Duration // the whole process, from MIR to allocated MIR
	allocation time.Duration // of that, from liveness to rewriting
	memory     int           // peak resident KiB
}

type speed struct{ llvm, mirra cost }

// measureSpeed times the two sides in turn, so that a busy moment slows both.
func (c *comparison) measureSpeed(ctx context.Context, f *file) (s speed, err error) {
	in, out := cmp.Or(f.repaired, f.path), filepath.Join(c.temp, "out.mir")
	llvm := append([]string{c.llc}, llcArgs(f.target, "-stop-after=virtregrewriter,2", in, "-o", out)...)
	mirra := append([]string{c.mirra}, allocArgs(f, "-o", out)...)
	copyOnly := []string{c.llc, "-mcpu=" + f.target.Name, "-x=mir", "-run-pass=none", in, "-o", out}

	var walls [3][]time.Duration
	var passes []time.Duration
	for range c.runs {
		round, err := timeEach(ctx, llvm, mirra, copyOnly)
		if err != nil {
			return s, err
		}
		for i, wall := range round {
			walls[i] = append(walls[i], wall)
		}
		_, timings, err := execute(ctx, c.mirra, allocArgs(f, "-o", out, "-time-passes"), "")
		if err != nil {
			return s, err
		}
		passes = append(passes, allocationTime(timings))
	}
	s.llvm = cost{wall: median(walls[0]), allocation: median(walls[0]) - median(walls[2])}
	s.mirra = cost{wall: median(walls[1]), allocation: median(passes)}
	if s.llvm.memory, err = peakMemory(ctx, llvm); err != nil {
		return s, err
	}
	s.mirra.memory, err = peakMemory(ctx, mirra)
	return s, err
}

// timeEach runs each command once.
func timeEach(ctx context.Context, commands ...[]string) ([]time.Duration, error) {
	var walls []time.Duration
	for _, command := range commands {
		// It gets no pipes, whose upkeep would count in a run of two milliseconds.
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		began := time.Now()
		if err := cmd.Run(); err != nil {
			return nil, fmt.Errorf("%s: %w", cmd, err)
		}
		walls = append(walls, time.Since(began))
	}
	return walls, nil
}

// allocationTime adds up the lines of -time-passes, over all threads, except
// for reading, writing and the checker, which llc's figure lacks too.
func allocationTime(timings string) (sum time.Duration) {
	for line := range strings.SplitSeq(timings, "\n") {
		amount, pass, _ := strings.Cut(strings.TrimSpace(line), " ms  ")
		if spent, err := time.ParseDuration(amount + "ms"); err == nil && !slices.Contains([]string{"read", "check", "write"}, pass) {
			sum += spent
		}
	}
	return sum
}

// peakMemory asks GNU time. The kernel starts a child's peak at the size of its
// parent, and this process is larger than a small run of mirra.
func peakMemory(ctx context.Context, command []string) (kib int, err error) {
	_, messages, err := execute(ctx, "time", append([]string{"-f", "\npeak %M"}, command...), "")
	if err != nil {
		return 0, fmt.Errorf("measuring memory needs GNU time: %w", err)
	}
	_, err = fmt.Sscanf(messages[max(strings.LastIndex(messages, "peak "), 0):], "peak %d", &kib)
	return kib, err
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
