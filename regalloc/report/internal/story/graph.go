package story

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/interfere"
)

// mostNodes is how many values a page can show as a graph.
const mostNodes = 40

// Interference lists the pairs of values that need registers of one bank at the same time.
func (s *Story) Interference() ([][2]int32, error) {
	const mostOverlaps = 20_000_000 // far more than can be drawn
	var spans []interfere.Span
	for i, banks := range s.banksOfValues() {
		for _, span := range s.Values[i].Spans {
			spans = append(spans, interfere.Span{Node: int32(i), Start: int(span.From), End: int(span.To), Banks: banks})
		}
	}
	graph, err := interfere.Graph(len(s.Values), spans, mostOverlaps)
	if err != nil {
		return nil, err
	}
	edges := [][2]int32{}
	for node, neighbors := range graph {
		for _, other := range neighbors {
			if int32(node) < other {
				edges = append(edges, [2]int32{int32(node), other})
			}
		}
	}
	return edges, nil
}

// banksOfValues returns the bank that each value was last in, or else the first of its view.
func (s *Story) banksOfValues() []isa.BankSet {
	banks := make([]isa.BankSet, len(s.Values))
	note := func(value int, p Place) {
		if p.IsRegister() {
			banks[value] = isa.Unit(p).Bank().Set()
		}
	}
	for i, v := range s.Values {
		note(i, s.Views[v.View].Banks[0].First)
		note(i, v.Start)
	}
	for _, step := range s.Steps {
		for _, m := range step.Moves {
			note(m.Value, m.To)
		}
	}
	return banks
}

// IsRegister reports whether p is in a register file.
func (p Place) IsRegister() bool { return p >= 0 && p < Memory }
