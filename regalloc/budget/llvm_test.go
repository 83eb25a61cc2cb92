package budget_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/regalloc/budget"
)

func run(t *testing.T, tool, input string, args ...string) (stdout, stderr string) {
	t.Helper()
	var errs bytes.Buffer
	cmd := exec.Command(llvmtest.Tool(t, tool), append(args, "-mtriple=amdgcn-amd-amdhsa")...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &errs
	out, err := cmd.Output()
	require.NoError(t, err, errs.String())
	return string(out), errs.String()
}

func TestOccupancyIsLLCs(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), oracle(t)
	for _, cpu := range isa.TargetNames() {
		var ir strings.Builder
		var want []string
		xnackOff := target(t, cpu).XNACK && random.IntN(2) == 0
		for len(want) < 40 {
			row := rows[random.IntN(len(rows))]
			// The LDS that counts for occupancy is what a kernel really uses.
			if row.cpu != cpu || row.conv != "amdgpu_kernel" || strings.Contains(row.attrs, "lds-size") {
				continue
			}
			if strings.Contains(row.attrs, "-xnack") != xnackOff { // a module has one setting
				continue
			}
			l := kernel(t, cpu, row.attrs)
			if l.Max[isa.SGPR] < 30 || l.Max[isa.VGPR] < 5 {
				continue
			}
			// Inline asm cannot name a register above v255, and gfx908 keeps its last.
			vgprs := min(l.Max[isa.VGPR], 256) - 1
			used := [3]int{20 + random.IntN(l.Max[isa.SGPR]-19), 4 + random.IntN(vgprs-3), random.IntN(l.Max[isa.AGPR] + 1)}
			clobbers := fmt.Sprintf("~{vcc},~{s%d},~{v%d}", used[isa.SGPR]-1, used[isa.VGPR]-1)
			if used[isa.AGPR] > 0 {
				clobbers += fmt.Sprintf(",~{a%d}", used[isa.AGPR]-1)
			}
			body := fmt.Sprintf(`call void asm sideeffect "", %q()`, clobbers)
			if on := target(t, cpu); on.FlatAddresses && on.ScalarFile > 0 {
				body += " store volatile i32 0, ptr null" // which puts flat scratch to use
			}
			fmt.Fprintf(&ir, "define amdgpu_kernel void @k%d()%s { %s ret void }\n", len(want), attrs(row.attrs), body)
			want = append(want, fmt.Sprintf("%d %v %s", l.Occupancy(used), used, row.attrs))
		}
		assembly, _ := run(t, "llc-22", ir.String(), "-mcpu="+cpu)
		reported := regexp.MustCompile(`; Occupancy: (\d+)`).FindAllStringSubmatch(assembly, -1)
		require.Len(t, reported, len(want))
		for i, r := range reported {
			assert.True(t, strings.HasPrefix(want[i], r[1]+" "), "%s: llc reports %s, not %s", cpu, r[1], want[i])
		}
	}
}

// llc warns of a clobbered register exactly when it holds it reserved.
func TestLLCAgreesAfterExport(t *testing.T) {
	const ir = `define amdgpu_kernel void @k() "amdgpu-agpr-alloc"="10,28" "amdgpu-accum-offset"="100" {
  call void asm sideeffect "; x", "~{v99},~{v100},~{a27},~{a28}"()
  ret void
}`
	reserved := func(text string) string {
		_, warnings := run(t, "llc-22", text, "-mcpu=gfx90a")
		return regexp.MustCompile(`reserved registers: (.*)`).FindStringSubmatch(warnings)[1]
	}
	assert.Equal(t, "a27, a28", reserved(ir))

	m := parse(t, ir)
	limits(t, "gfx90a", m.Func("k"), budget.Options{}).Export()
	var exported strings.Builder
	_, err := m.WriteTo(&exported)
	require.NoError(t, err)
	assert.Equal(t, "v100, a28", reserved(exported.String()))
}

func TestNeedIsOpts(t *testing.T) {
	ir := graph(leaves)
	var bodies []string
	for body, need := range ownNeeds {
		if need == "" && strings.Contains(body, "@llvm.") {
			continue // opt 22 trusts every intrinsic; the patch does not
		}
		ir += kernelWith("k"+strconv.Itoa(len(bodies)), body)
		bodies = append(bodies, body)
	}
	annotated, _ := run(t, "opt-22", ir, "-S", "-mcpu=gfx90a", "-passes=amdgpu-attributor")
	m := parse(t, annotated)
	for i, body := range bodies {
		got, _ := m.Func("k" + strconv.Itoa(i)).Attr(budget.AGPRAlloc)
		assert.Equal(t, ownNeeds[body], got, body)
	}
}
