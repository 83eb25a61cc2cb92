package cfg_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/mir/mirtest"
)

// graph analyses empty blocks with these successors.
func graph(t *testing.T, succs ...[]int) *cfg.Graph {
	var body strings.Builder
	for b, list := range succs {
		var names []string
		for _, s := range list {
			names = append(names, fmt.Sprintf("%%bb.%d", s))
		}
		fmt.Fprintf(&body, "  bb.%d:\n    successors: %s\n", b, strings.Join(names, ", "))
	}
	return cfg.New(mirtest.Func(t, body.String()))
}

func TestNestedLoops(t *testing.T) {
	// The exit, bb.1, stands before the loops; bb.5 is unreachable.
	g := graph(t, []int{2}, nil, []int{1, 3}, []int{3, 4}, []int{2}, []int{1})
	assert.Equal(t, []int{0, 2, 3, 4, 1, 5}, g.Order)
	assert.Equal(t, []int{-1, -1, 2, 3, 2, -1}, g.Loop)
	assert.Equal(t, []int{0, 0, 1, 2, 1, 0}, g.Depth)
	assert.Equal(t, 2, g.Outer[3])
	assert.InDelta(t, 64, g.Frequency(3), 0)
	assert.True(t, g.InLoop(3, 2))
	assert.False(t, g.InLoop(4, 3))
}

func TestIrreducibleLoop(t *testing.T) {
	g := graph(t, []int{1, 2}, []int{2}, []int{1, 3}, nil)
	assert.Equal(t, []int{0, 1, 1, 0}, g.Depth)
}

func TestDominators(t *testing.T) {
	d := graph(t, []int{1}, []int{2, 3}, []int{4}, []int{4}, []int{1}, []int{4}).Dominators()
	assert.Equal(t, []int{-1, 0, 1, 1, 1, -1}, d.Parent)
	assert.Equal(t, 1, d.Common(2, 3))
	assert.Equal(t, -1, d.Common(2, 5))
}

// gaps spells each block's gaps: o is open and - is sealed.
func gaps(t *testing.T, body string) (blocks []string) {
	for _, open := range cfg.New(mirtest.Func(t, body)).OpenGaps() {
		text := ""
		for _, isOpen := range open {
			text += map[bool]string{true: "o", false: "-"}[isOpen]
		}
		blocks = append(blocks, text)
	}
	return blocks
}

func TestGapsOfADivergentIf(t *testing.T) {
	assert.Equal(t, []string{"oo--", "oo", "--o-"}, gaps(t, `
  bb.0:
    $sgpr2_sgpr3 = COPY $exec, implicit-def $exec
    $exec = S_MOV_B64_term $sgpr0_sgpr1
    S_CBRANCH_EXECZ %bb.2, implicit $exec
  bb.1:
    S_NOP 0
  bb.2:
    S_NOP 0
    $exec = S_OR_B64 $exec, $sgpr2_sgpr3, implicit-def $scc
    S_ENDPGM 0`))
}

func TestGapsWithinABlock(t *testing.T) {
	assert.Equal(t, []string{"o--o--o"}, gaps(t, `
  bb.0:
    $sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
    S_NOP 0
    $exec = S_MOV_B64 $sgpr2_sgpr3
    BUNDLE {
      S_NOP 0
    }`))
}

func TestAWaterfallLoopIsSealed(t *testing.T) {
	assert.Equal(t, []string{"o", "----", "-o"}, gaps(t, `
  bb.0:
  bb.1:
    $sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
    $exec = S_XOR_B64_term $exec, $sgpr2_sgpr3, implicit-def $scc
    S_CBRANCH_EXECNZ %bb.1, implicit $exec
  bb.2:
    $exec = S_MOV_B64 $sgpr4_sgpr5`))
}

func TestAWaterfallLoopsBodyIsOpen(t *testing.T) {
	assert.Equal(t, []string{"o", "--", "oo--", "-o"}, gaps(t, `
  bb.0:
  bb.1:
    $sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
  bb.2:
    S_NOP 0
    $exec = S_XOR_B64_term $exec, $sgpr2_sgpr3, implicit-def $scc
    S_CBRANCH_EXECNZ %bb.1, implicit $exec
  bb.3:
    $exec = S_MOV_B64 $sgpr4_sgpr5`))
}
