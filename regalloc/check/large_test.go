package check_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/regalloc/check"
)

// structured returns random nested branches and loops that carry live values
// from the first block to the last. Each block has a mark: "; block N.".
func structured(seed uint64, blocks, live, work int) (allocation, int) {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "\t"+format+"\n", args...) }
	n := 0
	block := func(label int) {
		line("bb.%d:\n\t; block %d.", label, n)
		n++
		for range work {
			line("%%%d:vgpr_32 = V_ADD_U32_e32 %%%[1]d, %%%d, implicit $exec | $vgpr%[1]d = V_ADD_U32_e32 $vgpr%[1]d, $vgpr%[2]d, implicit $exec",
				random.IntN(4), random.IntN(live))
		}
	}
	labels := 0
	label := func() int { labels++; return labels }
	var region func(depth int)
	region = func(depth int) {
		for more := true; more && n < blocks; more = depth == 0 || random.IntN(2) == 0 {
			target := label()
			switch kind := random.IntN(3); {
			case kind == 0 || depth > 4:
				block(target)
			case kind == 1:
				line("S_CBRANCH_SCC1 %%bb.%d, implicit $scc", target)
				block(label())
				region(depth + 1)
				block(target)
			default:
				block(target)
				region(depth + 1)
				line("S_CBRANCH_SCC1 %%bb.%d, implicit $scc", target)
				block(label())
			}
		}
	}
	line("bb.0:")
	for v := range live {
		line("%%%d:vgpr_32 = COPY $vgpr%[1]d |", v)
	}
	line("; entry")
	region(0)
	for v := range live {
		line("S_NOP 0, implicit %%%d | S_NOP 0, implicit $vgpr%[1]d", v)
	}
	return allocation{cpu: "gfx1250", text: text.String()}, n
}

// Shortcuts must never step over a block that writes the register.
func TestAClobberIsFoundInEveryBlock(t *testing.T) {
	for seed := range uint64(8) {
		a, blocks := structured(seed, 60, 5, 0)
		a.accepts(t)
		for b := range blocks {
			a.rejects(t, "v4 does not hold %4", fmt.Sprintf("; block %d.", b), "| $vgpr4 = COPY $vgpr3")
		}
	}
}

// Whatever parses gets a verdict, not a panic.
func TestScrambledInputGetsAVerdict(t *testing.T) {
	samples := []allocation{straight, loop, call, divergent, divergentLoop, spilled, hinted}
	var lines, words []string
	for _, a := range samples {
		lines, words = append(lines, strings.Split(a.text, "\n")...), append(words, strings.Fields(a.text)...)
	}
	words = append(words, "$noreg", "$noreg,", "undef", "KILL", "IMPLICIT_DEF", "REG_SEQUENCE", "$exec", "$scc", "$m0,", "-1,")
	_, _, limits := straight.parse(t)
	random, rejected := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		text := strings.Split(samples[random.IntN(len(samples))].text, "\n")
		for range 1 + random.IntN(3) {
			i := random.IntN(len(text))
			if fields := strings.Split(text[i], " "); random.IntN(2) == 0 {
				fields[random.IntN(len(fields))] = words[random.IntN(len(words))]
				text[i] = strings.Join(fields, " ")
			} else {
				text = slices.Insert(text, i, lines[random.IntN(len(lines))])
			}
		}
		a := allocation{text: strings.Join(text, "\n")}
		before, err := a.version(0)
		if err != nil {
			continue
		}
		if after, err := a.version(1); err == nil {
			require.NotPanics(t, func() { err = check.Func(before, after, limits) }, a.text)
			if err != nil {
				rejected++
			}
		}
	}
	require.Greater(t, rejected, 250)
}

func BenchmarkFunc(b *testing.B) {
	for _, size := range []struct{ blocks, live, hints int }{{5, 20, 0}, {50, 100, 0}, {500, 1000, 0}, {5000, 1000, 0}, {1000, 1000, 500}} {
		b.Run(fmt.Sprintf("blocks=%d,live=%d,hints=%d", size.blocks, size.live, size.hints), func(b *testing.B) {
			a, _ := structured(1, size.blocks, size.live, 20)
			var hints strings.Builder
			for v := range size.hints {
				fmt.Fprintf(&hints, "%%%d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%%[1]d, %[1]d, 1 |\n\t", v+4)
			}
			a.text = strings.Replace(a.text, "; entry", hints.String(), 1)
			before, after, limits := a.parse(b)
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, check.Func(before, after, limits))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*before.NumInstrs()), "ns/instr")
		})
	}
}

// equalHints has n strict hints that put one value in one register.
func equalHints(n int) allocation {
	var hints, reads strings.Builder
	for i := range n {
		fmt.Fprintf(&hints, "\t%%h%d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%0, 42, 1 |\n", i)
		fmt.Fprintf(&reads, "\tS_NOP 0, implicit %%h%d | S_NOP 0, implicit $vgpr42\n", i)
	}
	return allocation{text: "\tbb.0:\n\t%0:vgpr_32 = COPY $vgpr0 | $vgpr42 = COPY $vgpr0\n" + hints.String() + reads.String()}
}

// hintedPHIs has a chain of n branches, with a strict hint on the PHI that ends each.
func hintedPHIs(n int) allocation {
	var text strings.Builder
	text.WriteString("\tbb.0:\n\t%v0:vgpr_32 = COPY $vgpr0 | $vgpr42 = COPY $vgpr0\n")
	for i := range n {
		fmt.Fprintf(&text, `
	S_CBRANCH_SCC1 %%bb.%[5]d, implicit $scc
	bb.%[4]d:
	%%t%[1]d:vgpr_32 = V_NOT_B32_e32 %%v%[1]d | $vgpr42 = V_NOT_B32_e32 $vgpr42
	bb.%[5]d:
	%%j%[1]d:vgpr_32 = PHI %%v%[1]d, %%bb.%[3]d, %%t%[1]d, %%bb.%[4]d |
	%%v%[2]d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%j%[1]d, 42, 1 |
`, i, i+1, 2*i, 2*i+1, 2*i+2)
	}
	fmt.Fprintf(&text, "\tS_ENDPGM 0, implicit %%v%d | S_ENDPGM 0, implicit $vgpr42\n", n)
	return allocation{text: text.String()}
}

func TestManyHints(t *testing.T) {
	equalHints(1000).accepts(t)
	equalHints(1000).rejects(t, "a strict hint puts %h500 in v42", "%h500 | S_NOP 0, implicit $vgpr42", "%h500 | S_NOP 0, implicit $vgpr0")
	hintedPHIs(1000).accepts(t)
	hintedPHIs(1000).rejects(t, "a strict hint puts %v501 in v42", "%v500 | $vgpr42", "%v500 | $vgpr41")
}

// The time for each hint should not depend on their number.
func BenchmarkManyHints(b *testing.B) {
	for name, shape := range map[string]func(int) allocation{"equal": equalHints, "PHIs": hintedPHIs} {
		for _, n := range []int{1000, 10000, 100000} {
			b.Run(fmt.Sprintf("%s=%d", name, n), func(b *testing.B) {
				before, after, limits := shape(n).parse(b)
				for b.Loop() {
					require.NoError(b, check.Func(before, after, limits))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/hint")
			})
		}
	}
}
