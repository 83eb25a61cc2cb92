package regalloc

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/codetest"
)

// The bitmap and the btree must both agree with a plain list of who holds what.
func TestGridAgainstAList(t *testing.T) {
	const steps = 300
	c := codetest.Vector(t, strings.Repeat("\n  S_NOP 0, implicit-def %0:vgpr_32", steps))
	g := newGrid(c)
	random := rand.New(rand.NewPCG(1, 2))
	held := map[isa.Unit][]hold{}
	for range 5000 {
		u, start := isa.VGPR.Unit(62+random.IntN(4)), code.Point(random.IntN(2*steps-1))
		seg := code.Segment{Start: start, End: min(2*steps, start+1+code.Point(random.IntN(150)))}
		id := code.ID(len(c.Values))
		c.Values = append(c.Values, code.Value{Width: 1, Segs: []code.Segment{seg}})
		v := &c.Values[id]

		var want []hold
		for _, h := range held[u] {
			if h.start < seg.End && seg.Start < h.end {
				want = append(want, h)
			}
		}
		require.ElementsMatch(t, want, slices.Collect(g.blockers(v, u)))
		require.Equal(t, want == nil, g.taken.isFree(v.Segs, u))

		if want == nil {
			g.hold(id, u)
			held[u] = append(held[u], hold{seg.Start, seg.End, id})
		} else {
			g.release(want[0].owner, u)
			held[u] = slices.DeleteFunc(held[u], func(h hold) bool { return h == want[0] })
		}
	}
}
