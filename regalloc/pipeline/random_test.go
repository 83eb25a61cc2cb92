package pipeline_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

var (
	seeds     = flag.Uint64("seeds", 0, "how many random functions each property test tries; 0 means a quick few")
	firstSeed = flag.Uint64("first-seed", 0, "the first seed")
	casesDir  = flag.String("cases", "", "a folder in which to leave each random function, before and after allocation")
)

// eachSeed runs a property on seeds that are numbered like its subtests: a run
// of them, and then those on which longer runs have found faults.
func eachSeed(t *testing.T, quick uint64, property func(t *testing.T, seed uint64), faults ...uint64) {
	try := func(seed uint64) { t.Run(fmt.Sprint(seed), func(t *testing.T) { property(t, seed) }) }
	for n := range cmp.Or(*seeds, quick) {
		try(*firstSeed + n)
	}
	for _, seed := range faults {
		try(seed)
	}
}

func parse(t testing.TB, text string) *mir.Module {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{})
	require.NoError(t, err)
	return m
}

// A run is one random function taken through Allocate.
type run struct {
	*trace.Function
	output string
	err    error
}

func allocateCase(t *testing.T, c *randmir.Case, opt pipeline.Options) run {
	t.Helper()
	opt.Budget.Max = c.Max
	m := parse(t, c.Text())
	reports, err := pipeline.Allocate(m, opt)
	r := run{Function: reports[0], err: err}
	if err == nil {
		r.output = m.String()
	}
	if *casesDir != "" {
		flags := fmt.Sprintf("# -allocator=%s -thorough=%v", opt.Allocator.Name, opt.Thorough)
		for bank, n := range c.Max {
			flags += fmt.Sprintf(" -max-%ss=%d", bank, n)
		}
		base := filepath.Join(*casesDir, strings.ReplaceAll(t.Name(), "/", "-"))
		require.NoError(t, os.MkdirAll(*casesDir, 0o750))
		for suffix, text := range map[string]string{".mir": c.Text() + flags + "\n", ".plain.mir": c.Plain(), ".after.mir": r.output} {
			require.NoError(t, os.WriteFile(base+suffix, []byte(text), 0o600))
		}
	}
	return r
}

// checkText runs the checker on what a file would hold.
func checkText(t *testing.T, c *randmir.Case, output string) error {
	t.Helper()
	before, after := parse(t, c.Text()).Funcs[0], parse(t, output).Funcs[0]
	limits, err := budget.For(before.Target, before.IR, budget.Options{Max: c.Max})
	require.NoError(t, err)
	return check.Func(before, after, limits)
}

func mixedCase(seed uint64) (*randmir.Case, pipeline.Options) {
	return randmir.New(seed, randmir.Options{Hints: seed%3 == 0}), optionsFor(seed, 5)
}

// optionsFor gives every n'th seed to the linear scan, and searches thoroughly on some others.
func optionsFor(seed, n uint64) pipeline.Options {
	if seed%n == 0 {
		return pipeline.Options{Allocator: pipeline.Allocators[1]}
	}
	return pipeline.Options{Allocator: pipeline.Allocators[0], Thorough: seed%7 == 0}
}

// Every instruction of a random function fits its ceilings, so none may be refused.
func TestRandomFunctions(t *testing.T) {
	eachSeed(t, 500, func(t *testing.T, seed uint64) {
		c, opt := mixedCase(seed)
		r := allocateCase(t, c, opt)
		require.NoError(t, r.err)
		require.NoError(t, checkText(t, c, r.output))
		for bank, most := range c.Max {
			assert.LessOrEqual(t, r.Used[bank], most, bank.Title())
		}
	}, 1007015, 1010620, 2028518, 2035495)
}

func TestAllocationIsRepeatable(t *testing.T) {
	eachSeed(t, 200, func(t *testing.T, seed uint64) {
		c, opt := mixedCase(seed)
		first := allocateCase(t, c, opt)
		require.NoError(t, first.err)
		opt.Explain, opt.Trace = true, true // watching must change nothing
		assert.Equal(t, first.output, allocateCase(t, c, opt).output)
	})
}

func llc(t *testing.T, text string, args ...string) string {
	t.Helper()
	cmd := exec.Command(llvmtest.Tool(t, "llc-22"), append(args, "-x", "mir", "-verify-machineinstrs", "-o", "-")...)
	cmd.Stdin = strings.NewReader(text)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func TestLLCAcceptsRandomFunctions(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	eachSeed(t, 40, func(t *testing.T, seed uint64) {
		c, opt := mixedCase(seed)
		r, cpu := allocateCase(t, c, opt), "-mcpu="+c.Target.Name
		if len(c.Hints) == 0 {
			llc(t, c.Text(), cpu, "-run-pass=none")
		}
		require.NoError(t, r.err)
		assert.Contains(t, llc(t, r.output, cpu, "-start-before=greedy"), ".Lfunc_end0")
	})
}
