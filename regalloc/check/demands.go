package check

import (
	"slices"

	"github.com/mirra-project/mirra/mir"
)

// A claim says that two values are equal when a segment begins.
type claim struct {
	before, after value
	segment       int32
}

// A demand is a claim that waits for its proof.
type demand struct {
	claim
	use  int32 // in prover.uses
	next int32 // 1 + the previous demand about the same loc
}

// A use is the reason for a demand, kept to word a fault.
type use struct {
	before, after *mir.Instr
	detail        *detail
	operand       int32
	part          loc // of that operand
	holder        loc // where AFTER should have the value
	kind          useKind
}

type useKind uint8

const (
	operand    useKind = iota
	implied            // a register that the instruction reads without naming it
	clobbered          // a source under an early-clobber result, which must be undefined
	killed             // an operand of BEFORE's KILL
	hintPlaced         // before is a strict hint, and after the next anchor
	hintKept           // the same, later in the value's life
)

// A detail is what the proof learnt on its way from a use.
type detail struct {
	found   value // the value that AFTER turned out to have, or zero
	foundIn int32
	zone    *zone // the demand is for the threads that this zone parks
	resumer int32
	parked  value // AFTER's side of it when they resume
}

// A choice is a demand that any one of several values in AFTER meets.
type choice struct {
	before  value
	after   []value
	segment int32
	use     use
}

// A fault is a claim that is false.
type fault struct {
	claim
	use     int32
	atEntry bool // it reached the start of the function
}

// A prover holds the demands. They are filed under a loc, so that all that
// concern one value are proved in one walk.
type prover struct {
	demands []demand
	latest  []int32 // by loc: 1 + the latest demand that waits
	waiting []loc
	uses    []use
	choices []choice
	parked  []demand       // each at the end of a segment that resumes threads
	derived map[claim]bool // claims that came from others, so that loops end
	fault   *fault

	visited []int32 // by segment: the latest walk that reached its start
	walks   int32
	stack   []int32
	tracer
}

// require demands that two values are equal at this point of the current segment.
func (c *checker) require(before, after value, u use) {
	s := c.current()
	if before == after || before == undefined || !c.reachable[c.block] {
		return
	}
	if before.kind() == incoming {
		latest := c.latest[before.loc()]
		if latest > 0 && c.demands[latest-1].claim == (claim{before, after, s}) {
			return
		}
	}
	c.equate(claim{before, after, s}, c.addUse(u), false)
}

// requireAny demands that one of several values equals before.
func (c *checker) requireAny(before value, after []value, u use) {
	switch {
	case before == undefined || !c.reachable[c.block] || slices.Contains(after, before):
	case len(after) == 0:
		c.require(before, junk, u)
	case len(after) == 1:
		c.require(before, after[0], u)
	default:
		c.choices = append(c.choices, choice{before, slices.Clone(after), c.current(), u})
	}
}

func (c *checker) addUse(u use) int32 {
	c.uses = append(c.uses, u)
	return int32(len(c.uses) - 1)
}

// withDetail returns a copy of a use, with a detail that the caller may change.
func (c *checker) withDetail(i int32) (int32, *detail) {
	u, d := c.uses[i], new(detail)
	if u.detail != nil {
		*d = *u.detail
	}
	u.detail = d
	return c.addUse(u), d
}

// equate settles a claim about values within a segment, or files it as a demand.
func (c *checker) equate(cl claim, use int32, isDerived bool) {
	b, a := cl.before, cl.after
	var about loc
	switch {
	case b == a || b == undefined:
		return
	case b.kind() == computed && a.kind() == computed:
		c.equateTerms(cl, use)
		return
	case b.kind() == incoming:
		about = b.loc()
		if a != junk && !c.predatesSegment(a) {
			// Nothing from before the segment equals this, so BEFORE's side must be undefined.
			var d *detail
			use, d = c.withDetail(use)
			d.found = a
			d.foundIn = cl.segment
			cl.after = junk
		}
	case a.kind() == incoming && c.predatesSegment(b):
		about = a.loc()
	default:
		c.refute(fault{claim: cl, use: use})
		return
	}
	if isDerived && !c.isNew(cl) {
		return
	}
	if c.latest[about] == 0 {
		c.waiting = append(c.waiting, about)
	}
	c.demands = append(c.demands, demand{cl, use, c.latest[about]})
	c.latest[about] = int32(len(c.demands))
}

// predatesSegment reports whether v means something at the start of its segment.
func (c *checker) predatesSegment(v value) bool {
	return v.kind() == incoming || v.kind() == constant || v.kind() == computed && c.term(v).size <= maxTermSize
}

func (p *prover) isNew(cl claim) bool {
	if p.derived == nil {
		p.derived = map[claim]bool{}
	}
	n := len(p.derived)
	p.derived[cl] = true
	return len(p.derived) > n
}

func (p *prover) refute(f fault) {
	if p.fault == nil {
		p.fault = &f
	}
}
