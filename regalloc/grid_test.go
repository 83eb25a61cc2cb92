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
	g := newGrid(codetest.Vector(t, strings.Repeat("\n  S_NOP 0, implicit-def %0:vgpr_32", steps)))
	random := rand.New(rand.NewPCG(1, 2))
	held := map[isa.Unit][]hold{}
	for id := range code.ID(5000) {
		u, start := isa.VGPR.Unit(62+random.IntN(4)), code.Slot(random.IntN(2*steps-1))
		seg := code.Segment{Start: start, End: min(2*steps, start+1+code.Slot(random.IntN(150)))}
		v := &code.Value{Width: 1, Segs: []code.Segment{seg}}

		var want, got []hold
		for _, h := range held[u] {
			if h.Start < seg.End && seg.Start < h.End {
				want = append(want, h)
			}
		}
		g.blockers(v, u, func(_ isa.Unit, h hold) bool {
			got = append(got, h)
			return true
		})
		require.ElementsMatch(t, want, got)
		require.Equal(t, want == nil, g.isFree(v, u))

		if want == nil {
			g.hold(id+1, u, seg)
			held[u] = append(held[u], hold{seg.Start, seg.End, id + 1})
		} else {
			g.release(u, code.Segment{Start: want[0].Start, End: want[0].End})
			held[u] = slices.DeleteFunc(held[u], func(h hold) bool { return h == want[0] })
		}
	}
}
