package pipeline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

var (
	allocLine   = regexp.MustCompile(`(?m)^# RUN: mirra alloc -mcpu=(\w+) ([^|]*)%s`)
	ceilingFlag = regexp.MustCompile(`-max-([sva])gprs=(\d+)`)
)

// The fixtures need no LLVM. Where there is one, whatever they allocate must
// also compile under its verifier, by either set of rules.
func TestLLCAcceptsFixtures(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	paths, err := filepath.Glob("../../testdata/fixtures/*/*.mir")
	require.NoError(t, err)
	runs := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, line := range allocLine.FindAllStringSubmatch(string(text), -1) {
			cpu, topic := line[1], filepath.Base(filepath.Dir(path))
			var opt pipeline.Options
			opt.Budget.Max = map[isa.Bank]int{}
			for _, flag := range ceilingFlag.FindAllStringSubmatch(line[2], -1) {
				opt.Budget.Max[isa.Bank(slices.Index([]string{"s", "v", "a"}, flag[1]))], _ = strconv.Atoi(flag[2])
			}
			t.Run(topic+"/"+filepath.Base(path)+"/"+cpu, func(t *testing.T) {
				for _, patch := range []bool{false, true} {
					if opt.Budget.PatchRules = patch; patch && topic != "hints" {
						break
					}
					m, err := mir.Parse(diag.Source{Name: path, Text: string(text)}, mir.Options{CPU: cpu})
					require.NoError(t, err)
					_, err = pipeline.Allocate(m, opt)
					require.NoError(t, err)
					assert.Contains(t, llc(t, m.String(), "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+cpu, "-start-before=greedy"), ".Lfunc_end0")
					runs++
				}
			})
		}
	}
	t.Logf("llc compiled %d results", runs)
	assert.NotEmpty(t, paths)
}
