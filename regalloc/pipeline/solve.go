package pipeline

import (
	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/mir/unssa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/coalesce"
	"github.com/mirra-project/mirra/regalloc/code"
	"github.com/mirra-project/mirra/regalloc/pin"
	"github.com/mirra-project/mirra/regalloc/regfile"
	"github.com/mirra-project/mirra/regalloc/rewrite"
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
	limit [isa.NumBanks]int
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
		p.work, p.request.Pins = hints.Isolate(p.work, found)
		p.request.Copies = hints.FindCopies(p.work)
		p.request.Line = func(in *mir.Instr) int { return j.locate(in).Line }
	}
	j.enter("liveness")
	p.graph, p.file = cfg.New(p.work), regfile.For(p.work, j.limits)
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
	p.enter("liveness")
	scalar, vector, err := code.Build(p.work, p.graph, p.file)
	if err != nil {
		return nil, err
	}
	for _, c := range [...]*code.Code{scalar, vector} {
		p.enter("liveness")
		c.FoldConstants(!p.hasSSA && len(p.request.Pins) == 0)
		if err := c.Analyze(); err != nil {
			return nil, err
		}
		p.enter("coalesce")
		s.merge(c, how)
		if p.opt.Trace {
			s.unspilled = append(s.unspilled, c.Clone())
		}
	}

	// Scalars go first, because their spills take up VGPRs.
	p.enter("allocate")
	opt := regalloc.Options{Limit: p.limits.Max, Textbook: p.opt.Textbook, Record: p.opt.Trace}
	if how.limit != [isa.NumBanks]int{} {
		opt.Limit, opt.Squeeze = how.limit, true
	}
	if s.scalar, err = regalloc.Allocate(scalar, opt); err != nil {
		return s, err
	}
	if opt.Limit[isa.VGPR], err = limitBelowLanes(s.scalar, vector, opt.Limit[isa.VGPR]); err != nil {
		return s, err
	}
	opt.Scalar = scalar
	s.vector, err = regalloc.Allocate(vector, opt)
	return s, err
}

// merge pins c's hinted values and removes the copies that it can.
func (s *solution) merge(c *code.Code, how strategy) {
	merger := coalesce.New(c)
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
	return code.Cost{Instrs: max(a.Instrs, b.Instrs), Moves: a.Moves + b.Moves, Spills: a.Spills + b.Spills}
}
