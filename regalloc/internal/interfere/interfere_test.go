package interfere_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/interfere"
)

func TestGraph(t *testing.T) {
	vgpr, agpr := isa.VGPR.Set(), isa.AGPR.Set()
	spans := []interfere.Span{
		{Node: 0, Start: 0, End: 4, Banks: vgpr},
		{Node: 0, Start: 8, End: 12, Banks: vgpr},
		{Node: 1, Start: 4, End: 8, Banks: vgpr}, // in the hole of node 0
		{Node: 2, Start: 2, End: 10, Banks: isa.Vector},
		{Node: 3, Start: 0, End: 12, Banks: agpr},
	}
	graph, err := interfere.Graph(4, spans, 100)
	require.NoError(t, err)
	for node, want := range [][]int32{{2}, {2}, {0, 1, 3}, {2}} {
		assert.ElementsMatch(t, want, graph[node], "node %d", node)
	}

	_, err = interfere.Graph(4, spans, 6)
	assert.ErrorContains(t, err, "overlap 7 times, and the limit is 6")
}
