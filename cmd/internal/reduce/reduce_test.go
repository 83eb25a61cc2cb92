package reduce_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/reduce"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

var target = mir.Options{CPU: "gfx90a"}

func shrink(t testing.TB, text string, interesting func(string) bool) string {
	m, err := mir.Parse(diag.Source{Text: text}, target)
	require.NoError(t, err)
	best, err := reduce.Reduce(t.Context(), m, reduce.Options{
		Target:      target,
		Interesting: func(_ context.Context, text string) (bool, error) { return interesting(text), nil },
		Progress:    func(_, _ string) error { return nil },
	})
	require.NoError(t, err)
	return best
}

func hintsCollide(text string) bool {
	m, err := mir.Parse(diag.Source{Text: text}, target)
	if err == nil {
		_, err = pipeline.Allocate(m, pipeline.Options{})
	}
	return err != nil && strings.Contains(err.Error(), "v42 is held by")
}

// longFunction is a chain of blocks with two hints for v42 a third of the way apart.
func longFunction(blocks int) string {
	var b strings.Builder
	b.WriteString("---\nname: long\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    %0:vgpr_32 = COPY $vgpr0\n")
	for i := 1; i <= blocks; i++ {
		fmt.Fprintf(&b, "    S_BRANCH %%bb.%d\n  bb.%[1]d:\n    %%%[1]d:vgpr_32 = V_NOT_B32_e32 %%%d, implicit $exec\n", i, i-1)
		if i%(blocks/3) == 0 && i < blocks {
			fmt.Fprintf(&b, "    %%h%d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%%d, 42, 1\n", i/(blocks/3), i)
		}
	}
	fmt.Fprintf(&b, "    S_ENDPGM 0, implicit %%h1, implicit %%h2, implicit %%%d\n...\n", blocks)
	return b.String()
}

func TestCollidingHintsAreAllThatIsLeft(t *testing.T) {
	other := "---\nname: other\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
	best := shrink(t, other+longFunction(300), hintsCollide)
	assert.True(t, hintsCollide(best))
	assert.NotContains(t, best, "other")
	assert.Equal(t, 1, strings.Count(best, "bb."), best)
	assert.LessOrEqual(t, strings.Count(best, "\n"), 10, best)
}

func TestAReadThatWasNeverWrittenMayBeTheFault(t *testing.T) {
	const read = "    S_NOP 0, implicit %1:vgpr_32\n"
	text := "name: f\nbody: |\n  bb.0:\n    S_NOP 1\n" + read + "    S_ENDPGM 0\n"
	assert.Equal(t, "name: f\nbody: |\n  bb.0:\n"+read, shrink(t, text, func(s string) bool { return strings.Contains(s, read) }))
}

// module has a loop, a divergent branch, a call, a stack object, LDS and metadata.
const module = `
@shared = addrspace(3) global [64 x i32] poison
define internal i32 @callee(i32 %x) noinline {
  %y = mul i32 %x, %x
  ret i32 %y
}
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) "amdgpu-waves-per-eu"="4" {
entry:
  %slot = alloca [8 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ %id, %entry ], [ %more, %latch ]
  %low = icmp ult i32 %sum, %n
  br i1 %low, label %then, label %latch
then:
  %square = call i32 @callee(i32 %sum)
  store volatile i32 %square, ptr addrspace(5) %slot
  store i32 %square, ptr addrspace(3) @shared, !tbaa !0
  br label %latch
latch:
  %part = phi i32 [ %square, %then ], [ %sum, %loop ]
  %more = xor i32 %part, %i
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  store i32 %more, ptr addrspace(1) %p, !tbaa !0
  ret void
}
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
`

func TestLLCAcceptsEveryCandidate(t *testing.T) {
	path := llvmtest.Tool(t, "llc-22")
	llc := func(t *testing.T, input string, args ...string) string {
		cmd := exec.Command(path, append(args, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a")...)
		var messages strings.Builder
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
		out, err := cmd.Output()
		require.NoError(t, err, "%s\n%s", input, &messages)
		return string(out)
	}
	for stop, wanted := range map[string][]string{
		"-stop-after=finalize-isel": {" PHI ", "V_XOR"},
		"-stop-before=greedy":       {"SI_CALL", "DS_WRITE"},
	} {
		t.Run(stop, func(t *testing.T) {
			t.Parallel()
			best := shrink(t, llc(t, module, stop), func(text string) bool {
				llc(t, text, "-x=mir", "-run-pass=none", "-verify-machineinstrs")
				return strings.Contains(text, wanted[0]) && strings.Contains(text, wanted[1])
			})
			assert.LessOrEqual(t, strings.Count(best, "\n"), 25, best)
			assert.NotContains(t, best, "tbaa")
		})
	}
}

func BenchmarkReduce(b *testing.B) {
	text := longFunction(9000)
	for b.Loop() {
		shrink(b, text, hintsCollide)
	}
}
