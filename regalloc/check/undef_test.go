package check_test

import "testing"

func TestTheMaskOfSetInactiveIsReadDespiteUndef(t *testing.T) {
	a := allocation{text: `
| machineFunctionInfo: { wwmReservedRegs: ['$vgpr9'] }
	bb.0:
	%1:sreg_64_xexec = ENTER_STRICT_WWM -1 | $sgpr2_sgpr3 = ENTER_STRICT_WWM -1
	%2:vgpr_32 = V_SET_INACTIVE_B32 0, $vgpr0, 0, 0, undef %1 | $vgpr9 = V_SET_INACTIVE_B32 0, $vgpr0, 0, 0, undef $sgpr2_sgpr3
	$exec = EXIT_STRICT_WWM %1 | $exec = EXIT_STRICT_WWM $sgpr2_sgpr3
`}
	a.accepts(t)
	a.accepts(t, "undef $sgpr2_sgpr3", "$sgpr2_sgpr3")
	a.rejects(t, "s0 does not hold %1.sub0", "undef $sgpr2_sgpr3", "undef $sgpr0_sgpr1")
	a.accepts(t, "undef $sgpr2_sgpr3", "undef $sgpr0_sgpr1", "undef %1", "undef %5:sreg_64_xexec")
}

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
