// Package driver drives llc around mirra's allocator.
//
// Without hints llc stops once, before its own allocator. With hints it also
// stops in SSA and before its scheduler, where package mirhint does its work:
//
//	IR -> llc -> SSA -> llc -> unscheduled -> llc -> allocate -> llc -> assembly
package driver

import (
	"context"
	"errors"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// Options say how to compile.
type Options struct {
	Tools       *llvm.Tools
	CPU, Triple string   // "" takes the input's
	Flags       []string // for every run of llc
	FileType    string   // asm, obj or null
	// Start and Stop are llc's -start-… and -stop-… flags, without those words:
	// "before=greedy".
	Start, Stop string

	// PostRADirection is -misched-postra-direction. llc is given it as an attribute
	// of each function, since its flag would win over the patch's attribute.
	PostRADirection string
	// BeforeAllocation, if set, may change each module that is about to be
	// allocated, and the options for it.
	BeforeAllocation func(*mir.Module, *pipeline.Options) error

	Allocation pipeline.Options
	Warn       func(...*diag.Diagnostic)
	// Keep, if set, is given the text of each stage, under a name such as "ssa.mir".
	Keep func(name, text string) error
}

// A compiler holds the state of one compile.
type compiler struct {
	Options
	Input
	given  Input         // before load edited it
	lines  *irhint.Lines // nil for MIR
	source *mir.Module   // the input, if that is MIR
	stages stages

	locateAll bool
	trackers  map[string]bool // the functions that ask for the AMDGPU trackers
	defined   int             // how many functions there are
}

// A detour is a reason why a module cannot pass through mirra's allocator. It is
// an error only for a module with hints.
type detour struct{ *diag.Diagnostic }

// Compile returns what llc would write.
func Compile(ctx context.Context, in Input, opt Options) (string, error) {
	c := &compiler{Options: opt, Input: in, given: in}
	out, err := c.compile(ctx)
	why, isDetour := errors.AsType[detour](err)
	switch {
	case !isDetour:
		return out, err
	case len(c.Hints) > 0:
		return "", why.Diagnostic
	}
	if out, err = c.direct(ctx); err == nil {
		c.Warn(diag.Warnf(why.Pos, "llc allocates this module, not mirra: %s", why.Text))
	}
	return out, err
}

func (c *compiler) compile(ctx context.Context) (string, error) {
	if err := c.load(ctx); err != nil {
		return "", err
	}
	s := &c.stages
	fastAllocator := c.unoptimized() && !c.IsMIR && len(c.Allocation.Budget.Max) == 0
	if len(c.Hints) == 0 && (c.defined == 0 || fastAllocator || s.start.rank > s.greedy.rank || s.stop.rank <= s.greedy.rank) {
		return c.direct(ctx)
	}
	if s.stop.rank <= s.greedy.rank {
		pre, err := c.beforeAllocation(ctx, true)
		if err != nil {
			return "", err
		}
		return pre.text, nil
	}
	return c.allocateAndResume(ctx)
}

func (c *compiler) allocateAndResume(ctx context.Context) (string, error) {
	resume, err := c.Tools.Start(ctx, c.command(c.stages.greedy, c.stages.stop, false))
	if err != nil {
		return "", err
	}
	defer resume.Close()
	best, err := c.settle(ctx)
	if err != nil {
		return "", err
	}
	for _, w := range best.warnings {
		best.unit.relocate(w)
		c.Warn(w)
	}
	if best.err != nil {
		return "", best.unit.Relocate(best.err)
	}
	text, err := c.print(best.unit.Module, "allocated.mir")
	if err != nil {
		return "", err
	}
	out, messages, err := resume.Finish(text)
	if err == nil {
		c.Tools.Forward(messages)
	}
	if failure, ok := errors.AsType[*llvm.Failure](err); ok && len(c.Hints) == 0 && c.source == nil {
		message, _, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
		return "", detour{diag.Errorf(diag.Pos{File: c.Origin.Name}, "llc cannot resume from its MIR: %s", message)}
	}
	return out, err
}

// direct compiles with llc alone.
func (c *compiler) direct(ctx context.Context) (string, error) {
	return c.llc(ctx, c.Text, c.stages.start, c.stages.stop)
}

// Prepare returns the module that Compile would allocate. It leads back to the
// user's lines even if it has no hints.
func Prepare(ctx context.Context, in Input, opt Options) (*Unit, error) {
	c := &compiler{Options: opt, Input: in, given: in, locateAll: true}
	unit, err := c.prepare(ctx)
	if why, ok := errors.AsType[detour](err); ok {
		return nil, why.Diagnostic
	}
	return unit, err
}

func (c *compiler) prepare(ctx context.Context) (*Unit, error) {
	if err := c.load(ctx); err != nil {
		return nil, err
	}
	if len(c.Hints) == 0 {
		pre, err := c.beforeAllocation(ctx, true)
		if err != nil {
			return nil, err
		}
		return c.open(pre)
	}
	best, err := c.settle(ctx)
	if err != nil {
		return nil, err
	}
	return best.unit.c.open(best.candidate)
}

// print returns the text of a stage, and keeps it if asked to.
func (c *compiler) print(m *mir.Module, name string) (string, error) {
	text := m.String()
	return text, c.keep(name, text)
}

func (c *compiler) keep(name, text string) error {
	if c.Keep == nil {
		return nil
	}
	return c.Keep(name, text)
}
