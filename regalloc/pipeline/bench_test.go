package pipeline_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

var benchFiles = flag.String("mir", "../../testdata/tutorial/tour.mir", "the MIR files that BenchmarkFiles allocates, as a glob")

// BenchmarkFiles times what mirra alloc does, through the Go API.
func BenchmarkFiles(b *testing.B) {
	paths, err := filepath.Glob(*benchFiles)
	require.NoError(b, err)
	require.NotEmpty(b, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(b, err)
		b.Run(filepath.Base(path), func(b *testing.B) { benchmarkText(b, string(text), mir.Options{}, pipeline.Options{}) })
	}
}

// A shape describes a synthetic file. Each block is a divergent "if", every
// fourth inside a loop, whose instructions update a ring of live values.
type shape struct{ functions, blocks, instrs, live int }

// BenchmarkGrowth makes one measure at a time ten times larger.
func BenchmarkGrowth(b *testing.B) {
	for _, n := range []int{1, 10} {
		for _, c := range []struct {
			measure string
			shape
		}{
			{"instructions", shape{1, 1, 20000 * n, 60}},
			{"spilling-instructions", shape{1, 1, 20000 * n, 600}},
			{"blocks", shape{1, 1000 * n, 8, 60}},
			{"spilling-blocks", shape{1, 200 * n, 8, 600}},
			{"live-values", shape{1, 1, 4000 * n, 2000 * n}},
			{"functions", shape{200 * n, 4, 20, 20}},
		} {
			b.Run(fmt.Sprintf("%s/%dx", c.measure, n), func(b *testing.B) { c.benchmark(b, pipeline.Options{}) })
		}
	}
}

// BenchmarkAllocators times each allocator on 20,000 instructions, with room to spare and without.
func BenchmarkAllocators(b *testing.B) {
	for _, live := range []int{60, 120, 600} {
		for _, a := range pipeline.Allocators {
			b.Run(fmt.Sprintf("%d-live/%s", live, a.Name), func(b *testing.B) {
				shape{1, 1, 20000, live}.benchmark(b, pipeline.Options{Allocator: a})
			})
		}
	}
}

func (s shape) benchmark(b *testing.B, opt pipeline.Options) {
	benchmarkText(b, s.text(), mir.Options{CPU: "gfx90a"}, opt)
}

func (s shape) text() string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, "    "+format+"\n", args...) }
	for f := range s.functions {
		fmt.Fprintf(&out, "---\nname: f%d\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0_vgpr1\n", f)
		line("%%p:vreg_64_align2 = COPY $vgpr0_vgpr1")
		for v := range s.live {
			line("%%%d:vgpr_32 = GLOBAL_LOAD_DWORD %%p, 0, 0, implicit $exec", v)
		}
		next, at := s.live, 0
		for block := range s.blocks {
			head := 3*block + 1
			fmt.Fprintf(&out, "  bb.%d:\n", head)
			line("%%c%d:sreg_64_xexec = V_CMP_EQ_U32_e64 0, %%%d, implicit $exec", block, at%s.live)
			line("%%e%d:sreg_64 = COPY $exec, implicit-def $exec", block)
			line("%%m%[1]d:sreg_64 = S_AND_B64 %%e%[1]d, %%c%[1]d, implicit-def dead $scc", block)
			line("$exec = S_MOV_B64_term %%m%d", block)
			line("S_CBRANCH_EXECZ %%bb.%d, implicit $exec", head+2)
			fmt.Fprintf(&out, "  bb.%d:\n", head+1)
			for range s.instrs / 2 {
				line("%%%d:vreg_64_align2 = V_LSHLREV_B64_e64 %%%d, %%p, implicit $exec", next, (7*at+1)%s.live)
				line("%%%[1]d:vgpr_32 = V_XOR_B32_e32 %%%[2]d.sub1, %%%[1]d, implicit $exec", at%s.live, next)
				next, at = next+1, at+1
			}
			fmt.Fprintf(&out, "  bb.%d:\n", head+2)
			line("$exec = S_OR_B64 $exec, %%e%d, implicit-def $scc", block)
			if block%4 == 3 {
				line("S_CBRANCH_SCC1 %%bb.%d, implicit $scc", head)
			}
		}
		fmt.Fprintf(&out, "  bb.%d:\n", 3*s.blocks+1)
		for v := range s.live {
			line("GLOBAL_STORE_DWORD %%p, %%%d, 0, 0, implicit $exec", v)
		}
		line("S_ENDPGM 0")
	}
	return out.String()
}

func benchmarkText(b *testing.B, text string, target mir.Options, opt pipeline.Options) {
	b.ReportAllocs()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, target)
		require.NoError(b, err)
		_, err = pipeline.Allocate(m, opt)
		require.NoError(b, err)
		_, err = m.WriteTo(io.Discard)
		require.NoError(b, err)
	}
}
