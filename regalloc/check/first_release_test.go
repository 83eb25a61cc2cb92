package check_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
)

// Each pair under testdata/wrong is code as llc prints it, and the wrong
// allocation that mirra's first release made of it.
func TestWrongResultsOfTheFirstRelease(t *testing.T) {
	for _, c := range []struct{ name, cpu, want string }{
		{"set-inactive", "gfx90a", "does not hold %1.sub0"},
		{"undef-after-write", "gfx90a", "does not hold %25.sub1"},
		{"index-base", "gfx1250", "%23.sub1 must be in v"},
		{"swap-over-call", "gfx90a", "into a swap of v40 and v41, which is wrong across the SI_CALL"},
		{"fp6-overlap", "gfx950", "overlaps the early-clobber result"},
		{"wmma-accumulator", "gfx1250", "may still read it"},
		{"asm-load", "gfx942", "before the wait for the load"},
		{"hint-reader", "gfx90a", "a strict hint puts %57 in v40, but this reads it from"},
	} {
		read := func(suffix string) *mir.Func {
			path := filepath.Join("testdata", "wrong", c.name+suffix)
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			m, err := mir.Parse(diag.Source{Name: path, Text: string(text)}, mir.Options{CPU: c.cpu})
			require.NoError(t, err)
			return m.Funcs[0]
		}
		before, after := read(".mir"), read(".after.mir")
		limits, err := budget.For(before.Target, nil, budget.Options{})
		require.NoError(t, err)
		assert.ErrorContains(t, check.Func(before, after, limits), c.want, c.name)
	}
}
