package report_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
	"github.com/mirra-project/mirra/regalloc/report/internal/reporttest"
)

// header takes up three lines, so a body's first instruction is on line 4.
const header = "name: k\nbody: |\n  bb.0:\n"

func within(vgprs, agprs int) pipeline.Options {
	return pipeline.Options{Budget: budget.Options{Max: map[isa.Bank]int{isa.VGPR: vgprs, isa.AGPR: agprs}}}
}

func explain(t testing.TB, text string, opt pipeline.Options) *report.Report {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	opt.Explain = true
	functions, err := pipeline.Allocate(m, opt)
	require.NoError(t, err)
	return report.New(functions[0])
}

// lines repeats a line of MIR for each number below n.
func lines(n int, format string) (text string) {
	for i := range n {
		text += "    " + fmt.Sprintf(format, i) + "\n"
	}
	return text
}

const (
	load = "%%v%d:vgpr_32 = DS_READ_B32_gfx9 undef $vgpr0, %[1]d, 0, implicit $exec"
	use  = "S_NOP 0, implicit %%v%d"
	end  = "    S_ENDPGM 0\n"
)

func TestEachSpillHasItsCause(t *testing.T) {
	const call = "    $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu_gfx90ainsts\n"
	for cause, c := range map[string]struct {
		body     string
		opt      pipeline.Options
		line     int
		contains string
	}{
		"pressure": {lines(5, load) + lines(5, use), within(4, 0), 8, "line 8 needs 5 VGPRs, and there are 4"},
		"call":     {lines(3, load) + call + lines(3, use), within(40, 0), 7, "may overwrite all but 0"},
	} {
		t.Run(cause, func(t *testing.T) {
			r := explain(t, header+c.body+end, c.opt)
			require.NotEmpty(t, r.Spilled)
			assert.Equal(t, cause, r.Spilled[0].Kind)
			assert.Equal(t, c.line, r.Spilled[0].At.Line)
			assert.Contains(t, r.Spilled[0].Reason, c.contains)
		})
	}
}

func TestASpillToMakeRoomForSGPRsSaysSo(t *testing.T) {
	const define, read = "%%s%d:sgpr_32 = S_GETREG_B32 %[1]d, implicit $mode", "S_NOP 0, implicit %%s%d"
	opt := within(4, 0)
	opt.Budget.Max[isa.SGPR] = 16
	r := explain(t, header+lines(24, define)+lines(4, load)+lines(4, use)+lines(24, read)+end, opt)
	causes := map[string]string{}
	for _, s := range r.Spilled {
		causes[s.To] = s.Kind
	}
	assert.Equal(t, map[string]string{"lanes": "pressure", "memory": "lanes"}, causes)
}

func TestLoopsCountSpillsToAGPRsApart(t *testing.T) {
	loop := "  bb.1:\n" + lines(6, load) + lines(6, use) + "    S_CBRANCH_SCC1 %bb.1, implicit undef $scc\n  bb.2:\n"
	for agprs, toMemory := range map[int]bool{0: true, 8: false} {
		r := explain(t, header+loop+end, within(4, agprs))
		require.Len(t, r.Loops, 1)
		l := r.Loops[0]
		assert.Equal(t, []int{4, 1, *r.Spills, *r.Copies}, []int{l.Line, l.Depth, l.Spills, l.Copies})
		assert.Equal(t, toMemory, l.ToMemory > 0)
		assert.Equal(t, l.Spills, l.ToMemory+l.ToAGPRs)
		assert.Positive(t, l.Spills+l.Copies)
	}
}

func TestNextStepHasBeenTried(t *testing.T) {
	// Each sum can go next to its reader, but not past a barrier.
	const add = "%%v%d:vgpr_32 = V_ADD_U32_e32 %[1]d, %%id, implicit $exec"
	const store = "DS_WRITE_B32_gfx9 %%id, %%v%d, 0, 0, implicit $exec"
	const id = "    %id:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec\n"
	movable := header + id + lines(70, add) + lines(70, store) + end
	stuck := header + id + lines(70, add) + "    SCHED_BARRIER 0\n" + lines(70, store) + end
	opt := pipeline.Options{}
	const roomy = "--- |\n  define amdgpu_kernel void @k() \"amdgpu-flat-work-group-size\"=\"64,64\" { ret void }\n...\n---\n"

	step := explain(t, roomy+movable, opt).NextStep
	assert.Equal(t, []string{"-max-vgprs=64", "-max-agprs=0", "-reschedule"}, step.Flags)
	flags := within(64, 0)
	flags.Reschedule = true
	reached := explain(t, roomy+movable, flags)
	assert.Equal(t, []int{step.Occupancy, 0}, []int{*reached.Occupancy, *reached.Spills})

	step = explain(t, roomy+stuck, opt).NextStep
	assert.Nil(t, step.Flags)
	assert.Contains(t, step.Tried, "needs 71 vector registers")
}

func TestAllocatedCodeIsReportedAsItStands(t *testing.T) {
	r := explain(t, `name: k
machineFunctionInfo: { stackPtrOffsetReg: '$sgpr32' }
stack:
  - { id: 0, type: spill-slot, size: 8, alignment: 4 }
body: |
  bb.0:
    liveins: $vgpr2_vgpr3
    SI_SPILL_V64_SAVE $vgpr2_vgpr3, %stack.0, $sgpr32, 0, implicit $exec :: (store (s64) into %stack.0, addrspace 5)
    $vgpr4_vgpr5 = SI_SPILL_V64_RESTORE %stack.0, $sgpr32, 0, implicit $exec :: (load (s64) from %stack.0, addrspace 5)
    $vgpr0 = COPY $vgpr4
    S_ENDPGM 0, implicit $vgpr5
`, pipeline.Options{})
	assert.Equal(t, []int{1, 1, 1, 8, 6}, []int{*r.Stores, *r.Reloads, *r.Copies, *r.ScratchBytes, *r.VGPRs})
	assert.Contains(t, r.Provisional, "scratch_bytes")
}

func TestAValueThatAnotherHintTookDoesNotFollow(t *testing.T) {
	r := explain(t, header+lines(2, load)+`  bb.1:
    %x:vgpr_32 = PHI %v0, %bb.0, %q, %bb.1
    %y:vgpr_32 = PHI %v1, %bb.0, %p, %bb.1
    %p:vgpr_32 = V_SCHEDULE_VGPR_B32 %x, 20, 1
    %q:vgpr_32 = V_SCHEDULE_VGPR_B32 %y, 21, 1
    S_NOP 0, implicit %p, implicit %q
    S_CBRANCH_SCC1 %bb.1, implicit undef $scc
  bb.2:
`+end, pipeline.Options{})
	followed := map[string]bool{}
	for _, l := range r.Hints[0].Path {
		followed[l.Value] = l.Followed
	}
	assert.Subset(t, followed, map[string]bool{"%y": false, "%v1": false})
}

// v43 is taken. v42 is free, but the pair could not then start at v41.
func TestTheNearestRegisterCostsNoMove(t *testing.T) {
	r := explain(t, header+lines(3, load)+`    %taken:vgpr_32 = V_SCHEDULE_VGPR_B32 %v0, 43, 1
    %hi:vgpr_32 = V_SCHEDULE_VGPR_B32 %v1, 43, 0
    %pair:vreg_64_align2 = REG_SEQUENCE %v2, %subreg.sub0, %hi, %subreg.sub1
    DS_WRITE_B64_gfx9 %taken, %pair, 0, 0, implicit $exec
`+end, pipeline.Options{})
	assert.Equal(t, 41, *r.Hints[1].Nearest)
}

func TestDefaultTextFitsTwoScreens(t *testing.T) {
	r := explain(t, reporttest.Generate(1, 3000, 100), within(24, 0))
	var short, all strings.Builder
	require.NoError(t, report.WriteText(&short, []*report.Report{r}, report.TextOptions{}))
	require.NoError(t, report.WriteText(&all, []*report.Report{r}, report.TextOptions{All: true}))
	assert.Less(t, strings.Count(short.String(), "\n"), 70)
	assert.Equal(t, 100, strings.Count(all.String(), " hint of "))
}

// BenchmarkExplain compares reports with allocation alone, on 20,000 instructions and 500 hints.
func BenchmarkExplain(b *testing.B) {
	source := diag.Source{Text: reporttest.Generate(1, 20000, 500)}
	for _, format := range []string{"none", "text", "html"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				m, err := mir.Parse(source, mir.Options{CPU: "gfx90a"})
				require.NoError(b, err)
				functions, err := pipeline.Allocate(m, pipeline.Options{Explain: format != "none", Trace: format == "html"})
				require.NoError(b, err)
				switch format {
				case "text":
					err = report.WriteText(io.Discard, []*report.Report{report.New(functions[0])}, report.TextOptions{})
				case "html":
					err = report.WritePage(io.Discard, "", []*report.Report{report.New(functions[0])})
				}
				require.NoError(b, err)
			}
		})
	}
}
