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
	FinalFlags  []string // for the run that writes the output
	FileType    string   // asm, obj or null
	// Start and Stop are llc's -start-… and -stop-… flags, without those words:
	// "before=greedy".
	Start, Stop string
	// PlainLLC drops the hints of IR, and leaves everything to one run of llc.
	PlainLLC bool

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
	choices
	given  Input         // before load edited it
	lines  *irhint.Lines // nil for MIR
	source *mir.Module   // the input, if that is MIR
	stages stages

	choosesBanks bool // empty assembly does, so the module is steered even without hints
	locateAll    bool
	lowersFences bool               // llc will run to the end, so narrowed fences can be kept
	fences       []string           // the table of those; see tableFences
	trackers     map[string]bool    // the functions that ask for the AMDGPU trackers
	defined      int                // how many functions there are
	warnings     []*diag.Diagnostic // about the input

	observe func(*attempt) // set by Explain, to be shown the best
}

// Compile returns what llc would write.
func Compile(ctx context.Context, in Input, opt Options) (string, error) {
	out, err := compile(ctx, in, opt)
	return out, placeAsmErrors(ctx, in, opt, err)
}

func compile(ctx context.Context, in Input, opt Options) (string, error) {
	c := &compiler{Options: opt, Input: in, given: in}
	if opt.PlainLLC {
		return c.plain(ctx)
	}
	out, err := c.compile(ctx)
	if why, ok := errors.AsType[detour](err); ok {
		return c.fallBack(ctx, why)
	}
	return out, err
}

func (c *compiler) compile(ctx context.Context) (string, error) {
	if err := c.load(ctx); err != nil {
		return "", err
	}
	s := &c.stages
	stopsEarly := s.stop.rank <= s.greedy.rank
	usesFastAllocator := c.unoptimized() && !c.IsMIR && !c.hasCeiling()
	hasNoAllocation := c.defined == 0 || usesFastAllocator || stopsEarly || s.start.rank > s.greedy.rank
	switch {
	case len(c.Hints) == 0 && hasNoAllocation:
		return c.direct(ctx)
	case stopsEarly:
		c.Warn(c.warnings...)
		pre, err := c.beforeAllocation(ctx)
		return pre.text, err
	}
	c.lowersFences = true
	return c.allocateAndResume(ctx)
}

func (c *compiler) allocateAndResume(ctx context.Context) (string, error) {
	// Each run of llc after the first loads while the one before it works.
	const plainRuns, hintedRuns = 2, 4
	if len(c.Hints) > 0 {
		c.Tools.Preload("llc", hintedRuns-1)
	} else {
		c.Tools.Preload("llc", plainRuns-1)
	}
	defer c.Tools.Close()
	best, err := c.choose(ctx)
	if err != nil {
		return "", err
	}
	c.Warn(best.warnings()...)
	if c.observe != nil {
		c.observe(best)
	} else if best.err == nil {
		c.warnOfAddedSpills(ctx, best)
	}
	if best.err != nil {
		return "", best.unit.Relocate(best.err)
	}
	out, err := best.unit.c.finish(ctx, best.unit.Module)
	if err := best.shortages(err); err != nil {
		return "", err
	}
	if failure, ok := errors.AsType[*llvm.Failure](err); ok && len(c.Hints) == 0 && !c.IsMIR {
		message, _, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
		return "", detour{diag.Errorf(diag.Pos{File: c.Origin.Name}, "llc cannot resume from its MIR: %s", message)}
	}
	return out, err
}

// finish takes an allocated module through the rest of llc.
func (c *compiler) finish(ctx context.Context, m *mir.Module) (string, error) {
	if err := c.lowerFences(ctx, m); err != nil {
		return "", err
	}
	text, err := c.print(m, "allocated.mir")
	if err != nil {
		return "", err
	}
	if err := c.checkLeftovers(ctx, m, text); err != nil {
		return "", err
	}
	if c.prepareLateStop(m) {
		return c.finishWithLateStop(ctx, m.String())
	}
	resume := c.command(c.stages.greedy, c.stages.stop, false)
	resume.Stdin = text
	return c.Tools.Run(ctx, resume)
}

// collect gives a waiting run of llc its input, and passes its messages on.
func (c *compiler) collect(llc *llvm.Process, input string) (string, error) {
	out, messages, err := llc.Finish(input)
	if err == nil {
		c.Tools.Forward(messages)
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
	if len(c.Hints) == 0 && !c.mayChooseForm() { // there is only one candidate
		pre, err := c.beforeAllocation(ctx)
		if err != nil {
			return nil, err
		}
		return c.open(pre)
	}
	best, err := c.choose(ctx)
	if err != nil {
		return nil, err
	}
	if c.Warn != nil {
		c.Warn(best.unit.c.warnings...)
	}
	return best.unit.c.open(best.prepared)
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
