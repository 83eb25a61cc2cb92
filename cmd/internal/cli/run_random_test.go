package cli_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/randir"
)

// Each family of processors is here, with both wave sizes and both kinds of 16-bit register.
var randomTargets = []struct {
	cpu, features string
	quick         uint64
}{
	{"gfx90a", "", 8},
	{"gfx942", "", 2},
	{"gfx950", "", 1},
	{"gfx1250", "", 6},
	{"gfx600", "", 1},
	{"gfx700", "", 1},
	{"gfx803", "", 1},
	{"gfx900", "", 1},
	{"gfx908", "", 1},
	{"gfx1010", "", 1},
	{"gfx1030", "+wavefrontsize64", 1},
	{"gfx1100", "", 2},
	{"gfx1100", "+wavefrontsize64", 1},
	{"gfx1201", "", 1},
	{"gfx1201", "+wavefrontsize64,+real-true16", 1},
}

// mirra's side runs from its last MIR, so what llc does after allocation is judged
// too. The reference is plain llc's MIR before any allocator, since llc's own
// allocator gets a few of these programs wrong.
func TestRandomProgramsAgreeWithLLC(t *testing.T) {
	t.Parallel()
	for i, target := range randomTargets {
		for n := range cmp.Or(*programs, target.quick) {
			seed := uint64(i)<<32 + *firstProgram + n
			t.Run(fmt.Sprintf("%s%s/%d", target.cpu, target.features, *firstProgram+n), func(t *testing.T) {
				w := newWorkspace(t, "llc", "opt")
				p := randir.New(seed, target.cpu, target.features)
				_, forLLC := launchFlags(p)
				reference := w.tool("llc-22", p.Unhinted(), append(forLLC, "-stop-before=greedy")...)
				compare := []string{"run", "-compare", w.put("reference.mir", reference), w.put("p.ll", p.IR)}
				status, stdout, stderr := w.run("", append(compare, p.Flags...)...)

				assert.Zero(t, status, stderr)
				assert.NotContains(t, stderr, "llc allocates", "the test would set llc beside itself")
				assert.NotContains(t, stdout, "undefined")
				assert.Equal(t, randir.Kernels, strings.Count(stdout, "agree"))
				if t.Failed() {
					keepFixture(t, p.Fixture())
				}
			})
		}
	}
}

// keepFixture saves a failing program, since its seed means another once the generator changes.
func keepFixture(t *testing.T, text string) {
	dir := filepath.Join(os.TempDir(), "mirra-failed-programs")
	require.NoError(t, os.MkdirAll(dir, 0o750))
	_, name, _ := strings.Cut(t.Name(), "/")
	path := filepath.Join(dir, strings.ReplaceAll(name, "/", "-")+".ll")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	t.Logf("kept as %s; shrink it, and add it to testdata/fixtures/run", path)
}
