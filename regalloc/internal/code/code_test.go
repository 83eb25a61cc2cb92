package code_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/codetest"
)

func TestEachDwordDiesAtItsOwnLastRead(t *testing.T) {
	c := codetest.Vector(t, `
		S_NOP 0, implicit-def %0:vreg_64_align2
		S_NOP 0, implicit %0.sub1
		S_NOP 0, implicit %0.sub0`)
	ids := codetest.Values(c, "%0")
	require.Len(t, ids, 1)
	assert.Equal(t, []code.Segment{
		{Start: code.Write(1), End: code.Read(3) + 1, Dword: 0},
		{Start: code.Write(1), End: code.Read(2) + 1, Dword: 1},
	}, c.Values[ids[0]].Segs)
	assert.Equal(t, code.Pressure{2, 2, 1, 1, 0}, c.Pressure(isa.VGPR.Set())[code.Write(1):code.Write(3)+1])
}

func TestDwordsThatNothingJoinsBecomeValues(t *testing.T) {
	c := codetest.Vector(t, `
		S_NOP 0, implicit-def undef %0.sub0:vreg_64_align2
		S_NOP 0, implicit-def %0.sub1
		S_NOP 0, implicit %0.sub0, implicit %0.sub1`)
	ids := codetest.Values(c, "%0")
	require.Len(t, ids, 2)
	for n, id := range ids {
		assert.Equal(t, [2]int16{1, int16(n)}, [2]int16{c.Values[id].Width, c.Values[id].RegOffset})
	}
}

func TestAValueReadInALoopLivesAllRoundIt(t *testing.T) {
	c := codetest.Vector(t, `
		S_NOP 0, implicit-def %0:vgpr_32
		bb.1:
		S_NOP 0, implicit %0
		S_NOP 0, implicit-def %1:vgpr_32
		S_CBRANCH_SCC1 %bb.1, implicit undef $scc
		bb.2:
		S_ENDPGM 0`)
	v := &c.Values[codetest.Values(c, "%0")[0]]
	assert.True(t, v.Covers(0, c.Blocks[1].Last()))
	assert.False(t, v.Covers(0, c.Blocks[2].Start()))
}

const diamond = `
		S_NOP 0, implicit-def %0:vgpr_32
		S_CBRANCH_SCC1 %bb.2, implicit undef $scc
		bb.1:
		S_NOP 1, implicit-def %1:vgpr_32
		bb.2:
		S_ENDPGM 0, implicit %0`

func TestACutNeverFallsOnAnEdge(t *testing.T) {
	c := codetest.Vector(t, diamond)
	id := codetest.Values(c, "%0")[0]
	for range 2 { // the second Cut reuses the memory of the first
		c.Cut(id, nil)
	}
	cut := c.Cut(id, c.GapsAtBlockEnds(&c.Values[id]))
	inside := code.Write(c.Blocks[1].First)
	cut.SetOutside(func(seg code.Segment) bool { return seg.Start <= inside && inside < seg.End })
	assert.InDelta(t, 2, cut.Traffic(), 0)

	parts := cut.Finish()
	require.Len(t, parts, 2)
	outer := &c.Values[parts[0].Value]
	for _, at := range []code.Point{c.Blocks[0].Last(), c.Blocks[1].Start(), c.Blocks[1].Last(), c.Blocks[2].Start()} {
		assert.True(t, outer.Covers(0, at))
	}
	assert.False(t, outer.Covers(0, inside))
	assert.True(t, c.Values[parts[1].Value].Covers(0, inside))
}
