package check_test

import "testing"

// pending is a load in inline assembly, whose second dword is never read.
var pending = allocation{text: `
| stack: [{ id: 0, type: spill-slot, size: 4 }]
	bb.0:
	INLINEASM &"ds_read_b64 $0, $1", 1, 10, def %0:vreg_64_align2, 9, $vgpr9 | INLINEASM &"ds_read_b64 $0, $1", 1, 10, def $vgpr0_vgpr1, 9, $vgpr9
	; issued
	S_CBRANCH_SCC1 %bb.2, implicit $scc
	bb.1:
	; aside
	bb.2:
	INLINEASM &"s_waitcnt lgkmcnt(0)", 1
	; arrived
	S_ENDPGM 0, implicit %0.sub0 | S_ENDPGM 0, implicit $vgpr0
`}

const (
	early      = "before the wait for the load that the inline assembly at line 6 issues into v[0:1]"
	copyLoaded = "| $vgpr5 = COPY $vgpr0"
	reuseSpare = "| $vgpr1 = V_MOV_B32_e32 0, implicit $exec"
	secondLoad = `INLINEASM &"ds_read_b32 $0, $1", 1, 10, def $vgpr7, 9, $vgpr9`
)

func TestTheResultOfAnAsmLoadIsLeftAloneUntilItsWait(t *testing.T) {
	pending.accepts(t)
	for _, touch := range []string{copyLoaded, save, reuseSpare} {
		pending.rejects(t, early, "; issued", touch)
		pending.rejects(t, early, "; aside", touch)
		pending.accepts(t, "; arrived", touch)
	}
	pending.rejects(t, "this COPY reads v0", "; issued", copyLoaded)
	pending.rejects(t, "this V_MOV_B32_e32 writes v1", "; issued", reuseSpare)
	pending.accepts(t, "; issued", "| KILL $vgpr0_vgpr1\n\t| $vgpr0 = COPY $vgpr0")

	// A later load of the same kind arrives later. One of another kind may not.
	const overwrite = `INLINEASM &"ds_read_b32 $0, $1", 1, 10, def %1:vgpr_32, 9, $vgpr9 | ` +
		`INLINEASM &"ds_read_b32 $0, $1", 1, 10, def $vgpr1, 9, $vgpr9`
	pending.accepts(t, "; issued", overwrite)
	pending.rejects(t, early, "; issued", overwrite, "ds_read_b32", "scratch_load_dword")
}

func TestWhichWaitsEndAnAsmLoad(t *testing.T) {
	after := func(code string) []string { return []string{"; issued", code + "\n\t" + copyLoaded} }
	asm := func(text string) string { return `INLINEASM &"` + text + `", 1` }
	for _, enough := range []string{
		asm("s_waitcnt 0"),
		asm(`s_nop 0\0A\09S_WAITCNT vmcnt(2) & lgkmcnt(0) ; why`),
		secondLoad + "\n\t" + asm("s_waitcnt lgkmcnt(1)"),
		secondLoad + "\n\t" + asm("s_waitcnt lgkmcnt($0)") + ", 13, 1",
		"S_WAITCNT 49279", // lgkmcnt(0)
		"$vgpr8 = V_NOT_B32_e32 %0.sub0 | $vgpr8 = V_NOT_B32_e32 $vgpr0",
	} {
		pending.accepts(t, after(enough)...)
	}
	for _, tooLittle := range []string{
		asm("s_waitcnt vmcnt(0)"),
		asm("s_waitcnt lgkmcnt(1)"),
		asm("; s_waitcnt 0"),
		secondLoad + "\n\t" + asm("s_waitcnt lgkmcnt(${0:n})") + ", 13, 2",
		"S_WAITCNT 3952", // vmcnt(0)
		asm("") + ", 9, %0.sub0 | " + asm("") + ", 9, $vgpr0",
	} {
		pending.rejects(t, early, after(tooLittle)...)
	}
	pending.accepts(t, "; issued", copyLoaded, "$0, $1", `$0, $1\0As_waitcnt lgkmcnt(0)`)
	pending.accepts(t, "; issued", copyLoaded, "ds_read_b64", "v_lshlrev_b64")

	gfx12 := allocation{"gfx1250", pending.text}.edit(t, "ds_read", "ds_load", "s_waitcnt lgkmcnt(0)", "s_wait_dscnt 0")
	gfx12.accepts(t, "; arrived", copyLoaded)
	gfx12.accepts(t, after(asm("s_wait_loadcnt_dscnt 0x300"))...)
	gfx12.accepts(t, after("S_WAIT_DSCNT 0")...)
	gfx12.rejects(t, early, after(asm("s_wait_loadcnt 0"))...)
}
