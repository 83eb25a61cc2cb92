package coalesce_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/codetest"
)

func TestCopies(t *testing.T) {
	for name, test := range map[string]struct {
		body string
		left int
	}{
		"both ends live on, unchanged": {`
			S_NOP 0, implicit-def %0:vgpr_32
			%1:vgpr_32 = COPY %0
			S_ENDPGM 0, implicit %0, implicit %1`, 0},
		"the source changes under the copy": {`
			S_NOP 0, implicit-def %0:vreg_64_align2
			%1:vgpr_32 = COPY %0.sub0
			S_NOP 0, implicit-def %0.sub0
			S_ENDPGM 0, implicit %0, implicit %1`, 1},
		"into a dword of a tuple": {`
			S_NOP 0, implicit-def %0:vgpr_32
			S_NOP 0, implicit-def undef %1.sub0:vreg_64_align2
			%1.sub1:vreg_64_align2 = COPY %0
			S_ENDPGM 0, implicit %1`, 0},
		"the pair would be misaligned": {`
			S_NOP 0, implicit-def %0:vreg_128_align2
			%1:vreg_64_align2 = COPY %0.sub1_sub2
			S_ENDPGM 0, implicit %1`, 2},
		"equal only through copies that come later": {`
			S_NOP 0, implicit-def %0:vreg_128_align2
			%1:vreg_64_align2 = COPY %0.sub0_sub1
			S_NOP 0, implicit-def %1.sub0, implicit %1
			%2:vgpr_32 = COPY %1.sub0
			%3:vgpr_32 = COPY %1.sub1
			%0.sub0:vreg_128_align2 = COPY %2
			%0.sub1:vreg_128_align2 = COPY %3
			S_ENDPGM 0, implicit %0, implicit %1`, 0},
		"a register that the input names": {`
			%0:vgpr_32 = COPY $vgpr3
			S_ENDPGM 0, implicit %0`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c := codetest.Vector(t, test.body)
			m := coalesce.New(c)
			m.Copies(coalesce.All)
			m.Finish()
			left := 0
			for _, step := range c.Steps {
				if step.Kind == code.Copy {
					left++
				}
			}
			assert.Equal(t, test.left, left)
		})
	}
}
