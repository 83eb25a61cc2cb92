package check

// prove meets every demand, or reports the first that fails.
func (c *checker) prove() {
	c.visited = resized(c.visited, len(c.segments))
	c.drain()
	for i := 0; i < len(c.choices) && c.fault == nil; i++ {
		c.choose(c.choices[i])
	}
	if c.fault != nil {
		c.fail(c.explain(c.fault))
	}
}

// drain follows parked threads last, so that exec is blamed only for a fault
// that plain data flow does not have.
func (c *checker) drain() {
	for len(c.waiting)+len(c.parked) > 0 && c.fault == nil {
		for i := 0; i < len(c.waiting) && c.fault == nil; i++ {
			c.proveAbout(c.waiting[i])
		}
		if c.fault != nil {
			return
		}
		c.waiting = c.waiting[:0]
		for _, d := range c.parked {
			c.followParked(d)
		}
		c.parked = c.parked[:0]
	}
}

// choose proves one candidate of a choice.
func (c *checker) choose(ch choice) {
	use := c.addUse(ch.use)
	for _, after := range ch.after {
		if c.fault != nil { // of the previous candidate, whose claims no longer count as proved
			c.abandon()
		}
		c.equate(claim{ch.before, after, ch.segment}, use, false)
		c.drain()
		if c.fault == nil {
			return
		}
	}
}

// abandon drops a failed proof and the demands that it left.
func (p *prover) abandon() {
	for _, l := range p.waiting {
		p.latest[l] = 0
	}
	p.waiting = p.waiting[:0]
	p.parked = p.parked[:0]
	p.derived = nil
	p.fault = nil
}

// proveAbout proves the demands filed under a loc, one pair of values at a time.
func (c *checker) proveAbout(l loc) {
	list := c.latest[l]
	c.latest[l] = 0
	for list != 0 && c.fault == nil {
		pair, others := c.demands[list-1].claim, int32(0)
		c.walks++
		for list != 0 {
			i, d := list, c.demands[list-1]
			list = d.next
			if d.before == pair.before && d.after == pair.after {
				c.walk(d)
			} else {
				c.demands[i-1].next = others
				others = i
			}
		}
		list = others
	}
}

// walk carries a demand backwards through the segments that change neither side.
func (c *checker) walk(d demand) {
	if c.visited[d.segment] == c.walks {
		return
	}
	c.visited[d.segment] = c.walks
	inThread, inWave := c.leafKinds(d.before, d.after)
	var untouched quiet
	stack := c.stack[:0]
	stack = append(stack, d.segment)
	for len(stack) > 0 {
		s := pop(&stack)
		if s == c.spans[0].first && !c.holdsAtEntry(d.claim) {
			c.refute(fault{claim{d.before, d.after, s}, d.use, true})
		}
		for _, l := range c.linksInto(s) {
			if inThread && l.idle {
				continue
			}
			if inThread && l.resumes && c.mayDiffer(l.from, inWave) {
				c.parked = append(c.parked, demand{claim: claim{d.before, d.after, l.from}, use: d.use})
			}
			if !untouched.has(l.from) {
				b, qb := c.atEnd(l.from, d.before)
				a, qa := c.atEnd(l.from, d.after)
				if b != d.before || a != d.after {
					c.equate(claim{b, a, l.from}, d.use, true)
					continue
				}
				untouched = quiet{max(qb.lo, qa.lo), min(qb.hi, qa.hi)}
			}
			next := l.from
			if untouched.has(next) && (!inThread || !inWave) {
				next = c.skip(next, untouched)
			}
			if c.visited[next] != c.walks {
				c.visited[next] = c.walks
				stack = append(stack, next)
			}
		}
	}
	c.stack = stack
}

// holdsAtEntry reports whether a claim is true when the function begins, where
// only the physical registers have values.
func (c *checker) holdsAtEntry(cl claim) bool {
	if cl.before.kind() != incoming {
		return false
	}
	if _, isPhysical := c.before.registerAt(cl.before.loc()); !isPhysical {
		return true
	}
	return cl.after == incoming|value(cl.before.loc()-c.before.registers)
}
