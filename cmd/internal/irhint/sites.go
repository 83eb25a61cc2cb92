package irhint

import (
	"slices"

	"github.com/mirra-project/mirra/mir/llvmir"
)

// In
//
//	template <int R> f4 pin(f4 x) { return __builtin_amdgcn_sched_vgpr(x, R); }
//	f4 first = pin<8>(...);
//
// the user thinks of the hint as being on the second line. So a hint in a small
// inlined function, a helper, is placed at the call of that function.

// helperLines is how many lines of a helper may have code.
const helperLines = 3

// placeAtCallSites gives each hint in a helper the position of the helper's call.
func (m *Module) placeAtCallSites() {
	sizes := map[*llvmir.Func]map[string][]int{}
	for row, c := range m.calls {
		chain := locations(m.IR, c.Debug)
		if len(chain) < 2 {
			continue
		}
		if sizes[c.fn] == nil {
			sizes[c.fn] = inlinedLines(c.fn)
		}
		site := 0
		for site+1 < len(chain) && len(sizes[c.fn][chain[site+1].Node]) <= helperLines {
			site++
		}
		pos, ok := m.lines.resolve(chain[site:])
		if !ok || site == 0 {
			continue
		}
		if inner, ok := m.lines.resolve(chain[:1]); ok {
			pos.Callee = &inner
		}
		m.Hints[row].Pos = pos
		m.calls[row].Debug = chain[site].Node
	}
}

// inlinedLines returns, for the node of each call that was inlined into f, the lines
// of the callee that have left code. It stops counting once they are too many for a helper.
func inlinedLines(f *llvmir.Func) map[string][]int {
	lines := map[string][]int{}
	seen := map[string]bool{}
	for in := range f.Instrs() {
		if seen[in.Debug] {
			continue
		}
		seen[in.Debug] = true
		chain := f.Module().Locations(in.Debug)
		for i := 1; i < len(chain); i++ {
			call, line := chain[i].Node, chain[i-1].Line
			if line > 0 && len(lines[call]) <= helperLines && !slices.Contains(lines[call], line) {
				lines[call] = append(lines[call], line)
			}
		}
	}
	return lines
}
