package check

// Most demands pass long stretches of code that touch neither of their sides.
// Shortcuts let a walk cross such a stretch in a logarithmic number of steps,
// so that the proof does not cost blocks times live values.

// A shortcut leads from a segment back to an earlier one, such that every path
// between their starts stays in the segments between them.
type shortcut struct {
	near  int32 // the closest such segment, or -1
	far   int32 // several nears at once; the lengths follow the skew-binary numbers
	depth int32 // hops to the end of that chain
}

func (c *checker) findShortcuts() {
	c.shortcuts = resized(c.shortcuts, len(c.segments))
	for s := range c.current() {
		cut := shortcut{near: c.nearShortcut(s), far: s}
		if cut.near >= 0 {
			near := c.shortcuts[cut.near]
			far := c.shortcuts[near.far]
			cut.far = cut.near
			cut.depth = near.depth + 1
			if near.depth-far.depth == far.depth-c.shortcuts[far.far].depth {
				cut.far = far.far
			}
		}
		c.shortcuts[s] = cut
	}
}

// nearShortcut widens a range that ends at s until only its first segment can
// be entered from outside. It gives up on a range that costs too much to find,
// and on one where parked threads need a proof of their own.
func (c *checker) nearShortcut(s int32) int32 {
	if len(c.linksInto(s)) == 0 {
		return -1
	}
	const maxSteps = 64
	first, at := s-1, s
	for steps := 0; at > first; steps++ {
		if steps == maxSteps || at == c.spans[0].first {
			return -1
		}
		if at < s && c.shortcuts[at].near >= 0 {
			at = c.shortcuts[at].near
			continue
		}
		for _, l := range c.linksInto(at) {
			if l.from >= s || l.idle || l.resumes && c.mayDiffer(l.from, false) {
				return -1
			}
			first = min(first, l.from)
		}
		at--
	}
	return at
}

// skip follows shortcuts from s for as long as they stay in a quiet span.
func (c *checker) skip(s int32, q quiet) int32 {
	for {
		switch cut := c.shortcuts[s]; {
		case cut.near <= q.lo:
			return s
		case cut.far > q.lo:
			s = cut.far
		default:
			s = cut.near
		}
	}
}
