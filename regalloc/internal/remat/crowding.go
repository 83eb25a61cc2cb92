package remat

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// crowding knows where more SGPRs are live than there are.
type crowding struct {
	sgprs    int
	pressure [][]int // by block and instruction
	loops    []loop  // by header
}

type loop struct {
	peak int
	// idle counts the SGPRs that live through the loop untouched. The allocator
	// spills those outside it, so they do not crowd what the loop reads.
	idle int
}

func measureCrowding(f *mir.Func, g *cfg.Graph, sgprs int) *crowding {
	c := &crowding{sgprs: sgprs, pressure: make([][]int, len(f.Blocks)), loops: make([]loop, len(f.Blocks))}
	untouched := make([]map[tracker.Dword]bool, len(f.Blocks)) // by header
	analysis := tracker.Analyze(f, false)
	var t tracker.Tracker
	for _, index := range g.Order { // a header comes before its loop's other blocks
		b := analysis.Block(index)
		if g.Loop[index] == index {
			untouched[index] = scalarsOnEntry(b)
		}
		c.pressure[index] = make([]int, len(b.Instrs))
		t.Start(b)
		for i := range b.Steps {
			step := &b.Steps[i]
			pressure := int(t.Down(step)[isa.SGPR])
			for at := step.Lo; at < step.Hi; at++ {
				c.pressure[index][at] = pressure
			}
			for header := g.Loop[index]; header >= 0; header = g.Outer[header] {
				c.loops[header].peak = max(c.loops[header].peak, pressure)
				for _, access := range step.Access {
					for dword := access.First; dword < access.End; dword++ {
						delete(untouched[header], dword)
					}
				}
			}
		}
	}
	for header, dwords := range untouched {
		c.loops[header].idle = len(dwords)
	}
	return c
}

func scalarsOnEntry(b *tracker.Block) map[tracker.Dword]bool {
	onEntry := b.Values
	if len(b.Steps) > 0 {
		onEntry = onEntry[:b.Steps[0].FirstDef]
	}
	dwords := map[tracker.Dword]bool{}
	for _, v := range onEntry {
		if v.Bank == isa.SGPR {
			dwords[v.Dword] = true
		}
	}
	return dwords
}

// peak returns the highest pressure anywhere.
func (c *crowding) peak() (peak int) {
	for _, block := range c.pressure {
		for _, pressure := range block {
			peak = max(peak, pressure)
		}
	}
	return peak
}

// room returns the pressure up to which a loop can keep what it reads. A header
// of -1 stands for code outside any loop.
func (c *crowding) room(header int) int {
	if header < 0 {
		return c.sgprs
	}
	return c.sgprs + c.loops[header].idle
}

// fits reports whether a loop can keep all that it reads.
func (c *crowding) fits(header int) bool { return c.loops[header].peak <= c.room(header) }

// relieve reports whether a dword that a loop reads should give up its register
// between two instructions of a block. If so, it takes that register as free.
func (c *crowding) relieve(header, block, from, to int) bool {
	pressures := c.pressure[block][min(from, to):to]
	room := c.room(header)
	if !slices.ContainsFunc(pressures, func(p int) bool { return p > room }) {
		return false
	}
	for i := range pressures {
		pressures[i]--
	}
	return true
}
