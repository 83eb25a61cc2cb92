package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANarrowWMMAKeepsItsAccumulatorWhileItRuns(t *testing.T) {
	assembly, _ := newWorkspace(t, "llc").compile("wmma-narrow.ll", "gfx1250")
	assert.Regexp(t, `(?s)v_wmma_bf16f32.*v_mul_lo_u32`, assembly)
	assert.Empty(t, earlyWrites(assembly))
}
