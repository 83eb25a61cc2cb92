package pipeline

import (
	"cmp"
	"errors"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/inflight"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/internal/pin"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
	"github.com/mirra-project/mirra/regalloc/internal/rewrite"
	"github.com/mirra-project/mirra/regalloc/internal/unssa"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A problem is a function made ready for the allocator.
type problem struct {
	*job
	work     *mir.Func // out of SSA, with its hints isolated
	graph    *cfg.Graph
	file     *regfile.File
	request  pin.Request
	attached []hints.Attachment // by the patch's rules
	hasSSA   bool
}

// A strategy is the choices for one attempt.
type strategy struct {
	withheld []bool // advisory hints to leave out
	merging  merging
	// limit, if set, is lower than the ceilings and must be met without spilling.
	limit     [isa.NumBanks]int
	mostMoves float32 // that splitting may add for the sake of limit
}

type merging uint8

const (
	mergeAll      merging = iota
	mergeUnpinned         // values do not join pinned ones, and so stay free to move
	mergeNothing
)

// A solution is the outcome of one attempt. If that failed, it has only verdicts.
type solution struct {
	*problem
	how            strategy
	scalar, vector *regalloc.Result
	verdicts       []trace.Verdict
	peak           [isa.NumBanks]int
	unpinned       map[mir.VReg]bool // registers with a value that did not join a pin
	unspilled      []*code.Code      // scalar and vector, if a trace was asked for
}

// solve allocates f under its hints.
func (j *job) solve(f *mir.Func, found []hints.Hint, attached []hints.Attachment) (*solution, error) {
	j.enter("leave SSA")
	p := &problem{job: j, work: f, attached: attached, hasSSA: unssa.Needed(f)}
	if p.hasSSA {
		var err error
		if p.work, err = unssa.Leave(f); err != nil {
			return nil, err
		}
	}
	if len(found) > 0 {
		j.enter("hints")
		p.work, p.request.Pins = isolate.Hints(p.work, found)
		p.request.Line = func(in *mir.Instr) int { return j.locate(in).Line }
		if j.opt.Name != nil {
			p.request.Name = func(in *mir.Instr) string { return j.opt.Name(j.f, in) }
		}
	}
	j.enter("liveness")
	if p.isCoalesced() {
		p.work = remat.Constants(p.work)
	}
	p.work, _ = inflight.Hold(p.work)
	p.graph, p.file = cfg.New(p.work), regfile.For(p.work, j.limits)
	if len(found) > 0 {
		p.request.Copies = isolate.FindCopies(p.work, p.graph)
	}
	s, err := p.withAdvice()
	if err != nil {
		return s, err
	}
	if missing := s.missingFrameRegisters(); missing != nil {
		p.work = s.withFrame(missing)
		p.graph, p.file = cfg.New(p.work), regfile.For(p.work, j.limits)
		if s, err = p.withAdvice(); err != nil {
			return s, err
		}
	}
	return s.withMoreWaves(), nil
}

// isCoalesced reports whether the function's copies are all ones that llc could
// not remove, so that nothing is lost by turning one into a constant.
func (p *problem) isCoalesced() bool { return !p.hasSSA && len(p.request.Pins) == 0 }

// persist merges less and less until the function can be allocated. Merged
// values need fewer moves but are harder to fit.
func (p *problem) persist(withheld []bool) (s *solution, err error) {
	for m := mergeAll; m <= mergeNothing; m++ {
		if s, err = p.attempt(strategy{withheld: withheld, merging: m}); err == nil {
			break
		}
	}
	return s, err
}

func (p *problem) attempt(how strategy) (*solution, error) {
	s := &solution{problem: p, how: how, verdicts: make([]trace.Verdict, len(p.request.Pins))}
	opt := regalloc.Options{Limit: p.limits.Max, Textbook: p.opt.Textbook, Record: p.opt.Trace}
	if how.limit != [isa.NumBanks]int{} {
		opt.Limit, opt.Squeeze, opt.MostMoves = how.limit, true, how.mostMoves
	}

	// Scalars go first, because their spills take up VGPRs.
	var scalar *code.Code
	awaitScalar := p.beside(func(enter func(string)) (err error) {
		if scalar, err = s.prepare(isa.Scalar, enter); err == nil {
			enter("allocate")
			s.scalar, err = regalloc.Allocate(scalar, opt)
		}
		return err
	})
	vector, err := s.prepare(isa.Vector, p.enter)
	if err = cmp.Or(err, awaitScalar()); scalar == nil || vector == nil {
		return nil, err
	} else if err != nil {
		return s, err
	}

	p.enter("allocate")
	if opt.Limit[isa.VGPR], err = limitBelowLanes(s.scalar, vector, opt.Limit[isa.VGPR]); err != nil {
		return s, err
	}
	opt.Scalar = s.scalar.Code
	s.vector, err = regalloc.Allocate(vector, opt)
	return s, err
}

// beside starts work, and returns the function that waits for it. Work gets a
// goroutine if the function is large and nothing is being noted in shared places.
func (p *problem) beside(work func(enter func(pass string)) error) (await func() error) {
	const large = 300 // instructions
	done := make(chan error, 1)
	if p.work.NumInstrs() < large || p.opt.Timings != nil || p.opt.Trace || len(p.request.Pins) > 0 {
		done <- work(p.enter)
	} else {
		go func() { done <- diag.Guard(&p.f.Name, "allocate", func() error { return work(func(string) {}) }) }()
	}
	return func() error {
		err := <-done
		if fault, ok := errors.AsType[*diag.Internal](err); ok {
			panic(fault.Cause) // as if work had run here; a mere error would be retried
		}
		return err
	}
}

// prepare returns the Code of some banks, analyzed and merged.
func (s *solution) prepare(banks isa.BankSet, enter func(pass string)) (*code.Code, error) {
	enter("liveness")
	c, err := code.Build(s.work, s.graph, s.file, banks)
	if err != nil {
		return nil, err
	}
	c.FoldConstants(s.isCoalesced())
	if err := c.Analyze(); err != nil {
		return nil, err
	}
	enter("coalesce")
	s.merge(c)
	if s.opt.Trace {
		s.unspilled = append(s.unspilled, c.Clone())
	}
	return c, nil
}

// merge pins c's hinted values and removes the copies that it can.
func (s *solution) merge(c *code.Code) {
	how, merger := s.how, coalesce.New(c)
	if len(s.request.Pins) > 0 {
		request := s.request
		request.Withheld = how.withheld
		pin.Place(c, merger, request, s.verdicts)
	}
	if s.attached != nil && how.merging == mergeAll {
		pin.Attach(c, merger, s.attached)
	}
	if how.merging != mergeNothing {
		merger.Copies(how.merging == mergeAll && s.attached == nil)
	}
	if s.opt.Explain && len(s.request.Pins) > 0 {
		s.noteUnpinned(c, merger)
	}
	merger.Finish()
	if s.opt.Explain || s.opt.Trace || len(s.request.Pins) > 0 {
		c.MeasurePeaks(&s.peak)
	}
}

// finish writes the solution out as MIR and fills the report.
func (j *job) finish(s *solution) *mir.Func {
	j.enter("rewrite")
	after, summary := s.rewrite()
	j.report.File, j.report.Summary, j.report.Peak = s.file, summary, s.peak
	if j.opt.Trace {
		for i, r := range [...]*regalloc.Result{s.scalar, s.vector} {
			j.report.Scans = append(j.report.Scans, trace.Scan{Code: r.Code, Unspilled: s.unspilled[i], Decisions: r.Decisions})
		}
	}
	return after
}

func (s *solution) rewrite() (*mir.Func, trace.Summary) {
	after, summary := rewrite.Apply(s.scalar, s.vector)
	summary.Used = s.used()
	summary.Occupancy = s.limits.Occupancy(summary.Used)
	return after, summary
}

// cost adds up the scalar and the vector Cost.
func (s *solution) cost() code.Cost {
	a, b := s.scalar.Code.Cost(), s.vector.Code.Cost()
	if s.scalar.MayNeedSpareSlot || s.vector.MayNeedSpareSlot {
		a.Spills += 2 // a cycle of moves goes round through memory
	}
	return code.Cost{Instrs: max(a.Instrs, b.Instrs), Moves: a.Moves + b.Moves, Spills: a.Spills + b.Spills}
}
