package regalloc_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/codetest"
)

// crowdedLoop keeps 40 pairs alive, and passes quads through what room is left.
func crowdedLoop() string {
	const pairs = 40
	var body strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&body, "\n  "+format, args...) }
	for p := range pairs {
		line("S_NOP 0, implicit-def %%p%d:vreg_64_align2", p)
	}
	line("bb.1:")
	random := rand.New(rand.NewPCG(1, 2))
	for q := range 60 {
		line("S_NOP 0, implicit-def %%q%d:vreg_128_align2", q)
		for k := 0; k < 4 && q >= 3; k++ {
			line("%%p%d = V_LSHLREV_B64_pseudo_e64 %%q%d.sub%d, %%p%[1]d, implicit $exec", random.IntN(pairs), q-random.IntN(4), k)
		}
	}
	line("S_CBRANCH_SCC1 %%bb.1, implicit undef $scc")
	line("bb.2:")
	for p := range pairs {
		line("S_NOP 0, implicit %%p%d", p)
	}
	return body.String()
}

func TestAFullFileIsNotPaidForInMoves(t *testing.T) {
	allocate := func(textbook bool) float32 {
		r, err := regalloc.Allocate(codetest.Vector(t, crowdedLoop()), regalloc.Options{Limit: [isa.NumBanks]int{isa.VGPR: 64}, Textbook: textbook})
		require.NoError(t, err)
		assert.LessOrEqual(t, r.Used[isa.VGPR], 64)
		return r.Code.Cost().Moves
	}
	assert.Less(t, 2*allocate(false), allocate(true))
}
