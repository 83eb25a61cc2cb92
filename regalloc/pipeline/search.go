package pipeline

import (
	"math"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/banks"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
)

// A plan is every choice that the passes do not make for themselves.
type plan struct {
	form
	merge   coalesce.Mode
	waves   int         // the most to aim for
	gather  bool        // put MFMAs that came in their AGPR form back in VGPRs first
	reach   banks.Reach // which values may move to AGPRs
	vacant  int         // VGPRs that are emptied into AGPRs, beyond those that must be
	slack   int         // registers that spilling leaves free
	lead    float32     // the share of a reload's latency by which it comes early
	spends  bool        // idle registers are used to avoid stalls and copies
	noAGPRs bool        // AGPRs stay unused if the VGPRs suffice
	order   regalloc.Order
}

// firstPlan is good enough for most functions, and then no other is tried.
var firstPlan = plan{
	waves: math.MaxInt, // as many as the pressure allows
	slack: 1,           // so that a single dword can step aside for a tuple
	lead:  0.25,        // other waves hide the rest, and an earlier reload takes up a register
}

// A search tries plans, and keeps the one with the best score.
type search struct {
	*job
	first   plan
	tried   map[plan]*attempt
	best    *attempt
	size    int      // the instructions of the function, without those for debuggers
	work    int      // the instructions that it has allocated
	advised *attempt // the best with all advice, if that had to be weighed
	allowed float32  // the spills that there would be without advice
}

// A search may allocate so many instructions in all. So by default only a small
// function gets a second attempt, unless it spilled although its values fit.
const (
	usualInstrs      = 1000
	surpriseAttempts = 5
	thoroughInstrs   = 60_000
	thoroughAttempts = 12
)

// solve returns the best attempt at j's function. It may have failed.
func (j *job) solve() (*search, error) {
	s := &search{job: j, tried: map[plan]*attempt{}, allowed: math.MaxFloat32}
	s.first = firstPlan
	for in := range j.f.Instrs {
		if !in.Op.Is(isa.Debug) {
			s.size++
		}
	}
	s.first.spends = j.opt.Thorough && j.opt.refines()
	if j.opt.Allocator.KeepCopies {
		s.first.merge = coalesce.Tuples
	}
	if _, err := j.problemIn(s.first.form); err != nil {
		return nil, err
	}
	s.startFrom(s.first)
	s.weighAdvice()
	return s, nil
}

// startFrom forgets the best attempt, tries a plan, and then follows each idea.
func (s *search) startFrom(pl plan) {
	s.best, s.work = nil, 0
	s.try(pl)
	for _, idea := range ideas {
		idea(s)
	}
}

// try carries out a plan, unless that was done before, and reports whether it is the best so far.
func (s *search) try(pl plan) bool {
	if s.tried[pl] != nil {
		return false
	}
	p, _ := s.problemIn(pl.form) // the first form has shown any fault of the input
	if p == nil {
		return false
	}
	a := s.attempt(p, pl)
	s.tried[pl] = a
	s.work += s.size
	return s.keepIfBetter(a)
}

func (s *search) keepIfBetter(a *attempt) bool {
	isBetter := s.best == nil || a.score(s.allowed).Less(s.best.score(s.allowed))
	if isBetter {
		s.best = a
	}
	return isBetter
}

func (s *search) mostWork() int {
	switch {
	case s.opt.Thorough:
		return thoroughInstrs + thoroughAttempts*s.size
	case s.best.spillsNeedlessly():
		return usualInstrs + surpriseAttempts*s.size
	}
	return usualInstrs
}

// vary tries the best plan with a change, if there is work left for mere improvements.
func (s *search) vary(change func(*plan)) bool {
	if s.best.err != nil || s.work >= s.mostWork() {
		return false
	}
	pl := s.best.plan
	change(&pl)
	return s.try(pl)
}
