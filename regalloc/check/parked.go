package check

import "slices"

// While a thread is parked its vector registers stand still, but the wave goes
// on and changes the scalar ones. So a demand that concerns the thread splits
// where it resumes: its per-thread parts go back through the zone unchanged, and
// its per-wave parts along every path that the wave can have taken meanwhile.

// leafKinds reports whether two values involve per-thread and per-wave locs.
func (c *checker) leafKinds(values ...value) (inThread, inWave bool) {
	for _, v := range values {
		switch v.kind() {
		case incoming:
			inThread = inThread || c.isPerThread(v.loc())
			inWave = inWave || !c.isPerThread(v.loc())
		case computed:
			thread, wave := c.leafKinds(c.term(v).args...)
			inThread = inThread || thread
			inWave = inWave || wave
		}
	}
	return inThread, inWave
}

// mayDiffer reports whether the threads that a segment resumes need a proof of their own.
func (c *checker) mayDiffer(resumer int32, inWave bool) bool {
	return inWave || slices.ContainsFunc(c.resumed[resumer], func(z *zone) bool { return z.differs })
}

// followParked carries a demand from the exec write that resumes threads to
// those that parked them.
func (c *checker) followParked(d demand) {
	for _, z := range c.resumed[d.segment] {
		c.befores = c.appendOrigins(c.befores[:0], z, d.segment, d.before, result)
		c.afters = c.appendOrigins(c.afters[:0], z, d.segment, d.after, junk)
		use := d.use
		if !slices.Equal(c.befores, []value{d.before}) || !slices.Equal(c.afters, []value{d.after}) ||
			c.zoneWrites(z, d.before) || c.zoneWrites(z, d.after) {
			var why *detail
			use, why = c.withDetail(d.use)
			why.zone = z
			why.resumer = d.segment
			why.parked = d.after
		}
		for _, before := range c.befores {
			before, _ = c.atEnd(z.parker, before)
			for _, after := range c.afters {
				after, _ = c.atEnd(z.parker, after)
				c.equate(claim{before, after, z.parker}, use, true)
			}
		}
	}
}

// appendOrigins appends what a value, where a zone's threads resume, may have
// been where they were parked. What was made in between becomes unknown.
func (c *checker) appendOrigins(values []value, z *zone, resumer int32, v, unknown value) []value {
	if v.kind() == incoming {
		return append(values, c.trace(z, resumer, v, unknown)...)
	}
	return append(values, c.substitute(v, func(leaf value) value {
		switch origins := c.trace(z, resumer, leaf, unknown); len(origins) {
		case 0:
			return undefined
		case 1:
			return origins[0]
		}
		return unknown
	}))
}

// zoneWrites reports whether an active thread would change v in a zone.
func (c *checker) zoneWrites(z *zone, v value) bool {
	return slices.ContainsFunc(z.segments, func(s int32) bool {
		end, _ := c.atEnd(s, v)
		return end != v
	})
}

// A tracer holds the scratch space of trace.
type tracer struct {
	befores, afters []value

	origins []value
	steps   []step
	seen    []traceMark // by segment
	more    []step      // segments that were reached with a second value
	traces  int32
}

// A step is a value at the end of a segment.
type step struct {
	segment int32
	value   value
}

type traceMark struct {
	trace int32
	value value
}

// trace is appendOrigins for one loc. It leaves out undefined. The result is
// valid until the next call.
func (c *checker) trace(z *zone, resumer int32, leaf, unknown value) []value {
	within := z.segments
	if !c.isPerThread(leaf.loc()) {
		within = c.region(z, resumer)
	}
	if c.seen == nil {
		c.seen = make([]traceMark, len(c.segments))
	}
	c.traces++
	c.origins = c.origins[:0]
	c.more = c.more[:0]
	c.steps = append(c.steps[:0], step{resumer, leaf})
	found := func(v value) {
		if !slices.Contains(c.origins, v) {
			c.origins = append(c.origins, v)
		}
	}
	for len(c.steps) > 0 {
		at := pop(&c.steps)
		v := c.parkedAtStart(z, at)
		switch v.kind() {
		case undefined:
		case constant:
			found(v)
		case incoming:
			for _, l := range c.linksInto(at.segment) {
				if l.from == z.parker {
					found(v)
				}
				_, isWithin := slices.BinarySearch(within, l.from)
				if isWithin && l.from != resumer && c.firstVisit(step{l.from, v}) {
					c.steps = append(c.steps, step{l.from, v})
				}
			}
		default:
			return append(c.origins[:0], unknown)
		}
	}
	return c.origins
}

// parkedAtStart is atEnd for a parked thread, which misses the segment's vector instructions.
func (c *checker) parkedAtStart(z *zone, at step) value {
	v, _ := c.atEnd(at.segment, at.value)
	l := at.value.loc()
	switch {
	case !c.isPerThread(l) || v == at.value || c.segments[at.segment].isEdge:
		return v
	case v == undefined && !z.takesTurns:
		// The value's life has ended. In the body of a waterfall loop llc says so
		// too, but counts on the waiting threads to keep the value.
		return undefined
	case c.definedOnlyIn(z, l):
		return undefined
	}
	return at.value
}

// definedOnlyIn reports whether l is part of a virtual register that no code
// outside a zone defines.
// Parked threads then have nothing in it but what an earlier trip
// round a loop left, which no allocator keeps.
func (c *checker) definedOnlyIn(z *zone, l loc) bool {
	isVirtual := c.before.firstLoc[0] <= l && l < c.before.firstLoc[len(c.before.Regs)]
	return isVirtual && !slices.ContainsFunc(c.changesOf(l), func(ch change) bool {
		_, inside := slices.BinarySearch(z.segments, ch.segment)
		return !inside && ch.value != undefined
	})
}

func (t *tracer) firstVisit(s step) bool {
	switch mark := &t.seen[s.segment]; {
	case mark.trace != t.traces:
		*mark = traceMark{t.traces, s.value}
	case mark.value == s.value || slices.Contains(t.more, s):
		return false
	default:
		t.more = append(t.more, s)
	}
	return true
}

// region returns the segments that the wave can run while a zone's threads wait for a resumer.
func (c *checker) region(z *zone, resumer int32) []int32 {
	if region, ok := z.regions[resumer]; ok {
		return region
	}
	c.walks++
	var region []int32
	for next := []int32{z.parker + 1}; len(next) > 0; {
		s := pop(&next)
		if c.visited[s] == c.walks {
			continue
		}
		c.visited[s] = c.walks
		region = append(region, s)
		if s != resumer {
			next = c.successors(next, s, false)
		}
	}
	slices.Sort(region)
	if z.regions == nil {
		z.regions = map[int32][]int32{}
	}
	z.regions[resumer] = region
	return region
}
