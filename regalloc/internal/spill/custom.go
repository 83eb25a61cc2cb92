package spill

import (
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// prepareFor works out what a user's heuristic is told of each value.
func (s *spiller) prepareFor(heuristic func(regalloc.Candidate) float32) {
	if heuristic == nil {
		return
	}
	s.heuristic = heuristic
	s.candidates = make([]regalloc.Candidate, len(s.c.Values))
	for id, v := range s.c.All(code.Ordinary) {
		start, end := v.Span()
		s.candidates[id].Length = int(end.Step()-start.Step()) + 1
		s.candidates[id].Uses = s.c.Traffic(v) / float32(v.Width)
	}
}

// score ranks a dword for being dropped: the highest goes first.
func (w *walker) score(d, distance int32) float32 {
	if w.heuristic == nil {
		return w.gain(d, distance)
	}
	c := w.candidates[w.dwords[d].Value]
	c.Distance = int(distance)
	c.IsConstant = w.dwords[d].isConstant
	c.IsStored = w.state[d].storeCost == 0
	return w.heuristic(c)
}
