package check_test

import "testing"

func TestAnUndefWriteSparesThePartsThatItsBlockHasWritten(t *testing.T) {
	a := allocation{text: `
	bb.0:
	; first
	%1.sub1:vreg_64_align2 = COPY $vgpr3 | $vgpr1 = COPY $vgpr3
	; between
	undef %1.sub0 = COPY $sgpr4          | $vgpr0 = COPY $sgpr4
	S_ENDPGM 0, implicit %1              | S_ENDPGM 0, implicit $vgpr0_vgpr1
`}
	a.accepts(t)
	dropped := a.edit(t, "$vgpr1 = COPY $vgpr3", "")
	dropped.rejects(t, "v1 does not hold %1.sub1")
	dropped.rejects(t, "v1 does not hold %1.sub1", "%1.sub1:", "undef %1.sub1:")
	dropped.rejects(t, "v1 does not hold %1.sub1", "; first", "undef %1.sub0 = COPY $sgpr5 |\n\t%1.sub1 = COPY $sgpr5 |")

	// Here the flag is true: it starts a second value, or llc cannot have moved the other write above it.
	dropped.accepts(t, "; first", "undef %1.sub0 = COPY $sgpr5 |")
	dropped.accepts(t, "; between", "%1 = COPY $vgpr4_vgpr5 |")
	dropped.accepts(t, "; between", "bb.1:")
}
