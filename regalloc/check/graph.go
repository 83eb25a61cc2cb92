package check

import (
	"slices"

	"github.com/mirra-project/mirra/mir"
)

// A segment is a stretch of a block that runs under one exec mask.
type segment struct {
	block         *mir.Block // BEFORE's
	before, after []*mir.Instr
	exec          *mir.Instr // BEFORE's exec write, which ends it; nil at the end of a block
	isEdge        bool       // it holds the PHI copies of one edge into block
	movesVectors  bool       // it gives some per-thread loc a value
}

// A blockSpan locates a block's segments. Those of its edges come just before first.
type blockSpan struct {
	first, last int32
	hasPHIs     bool
	phiSource   *mir.Operand // scratch: what the current PHI takes from this block
}

// A change says what a loc holds at the end of a segment that writes it.
type change struct {
	loc     loc
	segment int32
	value   value
}

// A link is an edge between segments, seen from its target.
type link struct {
	from    int32
	idle    bool // no thread is active on it
	resumes bool // from ends in an exec write that switches threads back on
}

// A graph is the function cut into segments.
type graph struct {
	segments []segment
	spans    []blockSpan

	links     []link
	firstLink []int32 // by segment

	changes     []change // sorted by loc, then segment
	firstChange []int32  // by loc
	unsorted    []change

	shortcuts []shortcut        // by segment
	resumed   map[int32][]*zone // by the segment whose exec write resumes them
}

// current returns the number of the segment being run.
func (g *graph) current() int32 { return int32(len(g.segments)) }

func (g *graph) linksInto(s int32) []link { return g.links[g.firstLink[s]:g.firstLink[s+1]] }

func (g *graph) changesOf(l loc) []change { return g.changes[g.firstChange[l]:g.firstChange[l+1]] }

// endSegment files what the segment changed, if anything follows it, and clears the machine.
func (c *checker) endSegment(s segment, followed bool) {
	for _, l := range c.touched {
		v := c.cells[l]
		if followed && v != incoming|value(l) {
			c.unsorted = append(c.unsorted, change{l, c.current(), v})
			s.movesVectors = s.movesVectors || c.isPerThread(l) && v < undefined
		}
		c.cells[l] = 0
	}
	c.segments = append(c.segments, s)
	c.touched = c.touched[:0]
}

// linkSegments builds the edges between reachable segments, and indexes the changes.
func (c *checker) linkSegments() {
	c.firstLink = slices.Grow(c.firstLink, len(c.segments)+1)
	c.links = slices.Grow(c.links, 2*len(c.segments))
	begin := func() { c.firstLink = append(c.firstLink, int32(len(c.links))) }
	from := func(s int32, pred int) {
		if c.reachable[pred] {
			c.links = append(c.links, link{from: s})
		}
	}
	for _, b := range c.before.Blocks {
		span := c.spans[b.Index]
		if span.hasPHIs {
			for _, pred := range b.Preds {
				begin()
				from(c.spans[pred].last, pred)
			}
		}
		begin()
		for i, pred := range b.Preds {
			if span.hasPHIs {
				from(span.first-int32(len(b.Preds)-i), pred)
			} else {
				from(c.spans[pred].last, pred)
			}
		}
		for s := span.first; s < span.last; s++ {
			begin()
			from(s, b.Index)
		}
	}
	begin()
	c.sortChanges()
}

// sortChanges is a counting sort. Each loc's changes are in segment order already.
func (c *checker) sortChanges() {
	first := resized(c.firstChange, len(c.cells)+2)
	for _, ch := range c.unsorted {
		first[ch.loc+2]++
	}
	for l := 2; l < len(first); l++ {
		first[l] += first[l-1]
	}
	c.firstChange = first
	c.changes = slices.Grow(c.changes, len(c.unsorted))[:len(c.unsorted)]
	for _, ch := range c.unsorted {
		c.changes[first[ch.loc+1]] = ch
		first[ch.loc+1]++
	}
}

// A quiet span is the segments strictly between two that write a loc.
type quiet struct{ lo, hi int32 }

func (q quiet) has(s int32) bool { return q.lo < s && s < q.hi }

// atEnd rewrites a value at the end of a segment as one at its start. It also
// returns the segments around s that are known to leave v alone.
func (c *checker) atEnd(s int32, v value) (value, quiet) {
	q := quiet{-1, int32(len(c.segments))}
	switch v.kind() {
	case computed:
		return c.substitute(v, func(leaf value) value {
			leaf, _ = c.atEnd(s, leaf)
			return leaf
		}), quiet{}
	case incoming:
		changes := c.changesOf(v.loc())
		i, end := 0, len(changes)
		for i < end { // by hand: this search is the hottest line of the proof
			middle := (i + end) >> 1
			if changes[middle].segment < s {
				i = middle + 1
			} else {
				end = middle
			}
		}
		if i < len(changes) && changes[i].segment == s {
			return changes[i].value, quiet{}
		}
		if i > 0 {
			q.lo = changes[i-1].segment
		}
		if i < len(changes) {
			q.hi = changes[i].segment
		}
	}
	return v, q
}
