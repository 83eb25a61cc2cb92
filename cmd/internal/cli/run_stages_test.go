package cli_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/randir"
)

var (
	programs     = flag.Uint64("programs", 0, "how many random programs to run on each target; 0 means a quick few")
	firstProgram = flag.Uint64("first-program", 0, "the seed of the first")
)

// launchFlags returns those of a random program's flags that say how to run it, and those for llc.
func launchFlags(p randir.Program) (forRun, forLLC []string) {
	for _, flag := range p.Flags {
		switch name, _, _ := strings.Cut(flag, "="); {
		case name == "-mcpu", name == "-mattr":
			forRun, forLLC = append(forRun, flag), append(forLLC, flag)
		case strings.HasPrefix(name, "-amdgpu-"):
			forLLC = append(forLLC, flag)
		case !strings.HasPrefix(name, "-max-"):
			forRun = append(forRun, flag)
		}
	}
	return forRun, forLLC
}

// Each stage has pseudos of its own, and a frame that is less or more lowered.
func TestAProgramRunsAlikeAtEveryStage(t *testing.T) {
	t.Parallel()
	for i, cpu := range []string{"gfx90a", "gfx1100", "gfx1250"} {
		for n := range max(*programs, 1) {
			t.Run(fmt.Sprint(cpu, "/", *firstProgram+n), func(t *testing.T) {
				w := newWorkspace(t, "llc", "opt")
				p := randir.New(uint64(i)<<32+*firstProgram+n, cpu, "")
				forRun, forLLC := launchFlags(p)
				w.put("selected.mir", w.tool("llc-22", p.Unhinted(), append(forLLC, "-stop-after=finalize-isel")...))
				compile := []string{"llc", "-save-temps", "-stop-before=prologepilog", w.put("p.ll", p.IR), "-o",
					"spilled.mir"}
				w.succeed("", append(compile, forLLC...)...)
				w.succeed("", append([]string{"llc", "-stop-before=greedy", "p.ll", "-o", "hinted.mir"}, forLLC...)...)

				for _, stage := range []string{"hinted.mir", "p.allocated.mir", "spilled.mir"} {
					agreements := w.succeed("",
						append([]string{"run", "-compare", "selected.mir", stage}, forRun...)...)
					assert.Equal(t, randir.Kernels, strings.Count(agreements, "agree"), stage)
					assert.NotContains(t, agreements, "undefined", stage)
				}
			})
		}
	}
}

// A simulator that missed a wrong register would make the other tests pass for nothing.
func TestMutantsAreCaught(t *testing.T) {
	w := newClangWorkspace(t)
	const mutants = 100
	launch := []string{"-groups=2", "-arg=f16[4096]:random", "-arg=f16[8192]:random", "-arg=f16[8192]:random",
		"-arg=f32[4096]:0", "-arg=u32:64", "-arg=f32:0.5"}
	w.succeed("", append([]string{"run", "-save-temps", "--offload-arch=gfx90a", "-nogpulib", "-nogpuinc", "-O3",
		absolute(t, "../../../testdata/kernels/attention_gfx90a.hip")}, launch...)...)
	const last = "attention_gfx90a.hip.last.mir"
	lines := strings.Split(w.get(last), "\n")
	executed := executedLines(w.succeed("", append([]string{"run", "-trace", last}, launch...)...))

	random, caught := rand.New(rand.NewPCG(1, 0)), 0
	for range mutants {
		status, _, stderr := w.run(mutate(random, lines, executed),
			append([]string{"run", "-compare", last, "-"}, launch...)...)
		if status != 0 {
			require.Contains(t, stderr, "version", "the mutant must run, and differ")
			caught++
		}
	}
	t.Logf("%d of %d are caught", caught, mutants)
	assert.GreaterOrEqual(t, caught, 90)
}

func executedLines(trace string) (lines []int) {
	for _, match := range regexp.MustCompile(`(?m)^wave \d+, line (\d+),`).FindAllStringSubmatch(trace, -1) {
		line, _ := strconv.Atoi(match[1])
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// mutate moves one explicit register operand, of one of the lines, to other registers of its bank.
func mutate(random *rand.Rand, lines []string, executed []int) string {
	register, number := regexp.MustCompile(`\$[sva]gpr\d+(_[sva]gpr\d+)*`), regexp.MustCompile(`\d+`)
	for {
		at := executed[random.IntN(len(executed))] - 1
		explicit, _, _ := strings.Cut(lines[at], "implicit")
		operands := register.FindAllStringIndex(explicit, -1)
		if len(operands) == 0 || strings.Contains(explicit, "KILL") || strings.Contains(explicit, "IMPLICIT_DEF") {
			continue
		}
		span, distance := operands[random.IntN(len(operands))], 4*(1+random.IntN(3))
		moved := number.ReplaceAllStringFunc(explicit[span[0]:span[1]], func(digits string) string {
			n, _ := strconv.Atoi(digits)
			return strconv.Itoa(n + distance)
		})
		mutant := slices.Clone(lines)
		mutant[at] = lines[at][:span[0]] + moved + lines[at][span[1]:]
		return strings.Join(mutant, "\n")
	}
}

// tool runs one of LLVM's programs on some text.
func (w workspace) tool(name, stdin string, args ...string) string {
	var messages strings.Builder
	cmd := exec.CommandContext(w.Context(), name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &messages
	out, err := cmd.Output()
	require.NoError(w, err, messages.String())
	return string(out)
}
