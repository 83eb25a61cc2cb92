package inflight_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/inflight"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
)

func asm(text string, operands ...string) string {
	return strings.Join(append([]string{`INLINEASM &"` + text + `", 1`}, operands...), ", ")
}

func load(mnemonic, reg string) string { return asm(mnemonic+" $0, v0", "10, def "+reg+":vreg_64") }

var (
	loadA   = load("ds_read_b64", "%a")
	loadB   = load("ds_read_b64", "%b")
	waitAll = asm("s_waitcnt vmcnt(0) lgkmcnt(0)")
)

func parse(t *testing.T, lines ...string) *mir.Func {
	return mirtest.Func(t, "  bb.0:\n    "+strings.Join(lines, "\n    "))
}

// outline returns the held function with the input's instructions as letters:
// L starts a load, C carries one, and a dot is any other.
func outline(f *mir.Func) string {
	original := map[*mir.Instr]bool{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			original[in] = true
		}
	}
	held, loads := inflight.Hold(f)
	var words []string
	for _, b := range held.Blocks {
		for _, in := range b.Instrs {
			switch {
			case loads.Starts(in):
				words = append(words, "L")
			case loads.Carries(in):
				words = append(words, "C")
			case original[in]:
				words = append(words, ".")
			case in.Op == isolate.Keep:
				words = append(words, "keep"+in.OperandText(0))
			default:
				words = append(words, "free"+strings.SplitAfter(held.Format(in), "COPY ")[1])
			}
		}
	}
	return strings.Join(words, " ")
}

func TestAFunctionWithoutLoadAndWaitIsLeftAlone(t *testing.T) {
	for _, lines := range [][]string{{"S_NOP 0"}, {waitAll}, {loadA}, {asm("; ds_read_b64 $0", "10, def %a:vreg_64"), waitAll}} {
		f := parse(t, lines...)
		held, loads := inflight.Hold(f)
		assert.Same(t, f, held)
		assert.False(t, loads.Starts(f.Blocks[0].Instrs[0]))
		assert.False(t, loads.Carries(f.Blocks[0].Instrs[0]))
	}
}

func TestWhichWaitsEndALoad(t *testing.T) {
	const ends, passes = "L . keep%a free%a .", "L . . keep%a free%a"
	for _, c := range []struct{ mnemonic, wait, want string }{
		{"ds_read_b64", asm("s_waitcnt lgkmcnt(0)"), ends},
		{"ds_read_b64", asm(`s_nop 0\0A\09again: S_WAITCNT vmcnt(3) & lgkmcnt(0) ; done`), ends},
		{"ds_read_b64", asm("s_waitcnt lgkmcnt($0)", "13, 0"), ends},
		{"ds_read_b64", asm("s_waitcnt 0"), ends},
		{"ds_read_b64", "S_WAITCNT 49279", ends},
		{"ds_load_b64", asm("s_wait_dscnt 0x0"), ends},
		{"ds_load_b64", asm("s_wait_loadcnt_dscnt 0x100"), ends},
		{"global_load_b64", asm("s_waitcnt_vmcnt null, 0"), ends},
		{"s_load_b64", asm("s_wait_kmcnt 0"), ends},
		{"ds_read_b64", asm("s_waitcnt vmcnt(0)"), passes},
		{"ds_read_b64", asm("s_waitcnt lgkmcnt(1)"), passes},
		{"ds_read_b64", asm("s_waitcnt lgkmcnt(${0:n})", "13, 1"), passes},
		{"ds_read_b64", asm("s_waitcnt lgkmcnt(0 + 1)"), passes},
		{"ds_read_b64", asm("s_nop 0 ; s_waitcnt lgkmcnt(0)"), passes},
		{"ds_read_b64", asm(`/*\0As_waitcnt lgkmcnt(0)\0A*/`), passes},
		{"ds_read_b64", "S_WAITCNT 3952", passes},
		{"ds_read_b64", "S_WAITCNT_soft 0", passes},
		{"flat_load_dwordx2", asm("s_waitcnt vmcnt(0)"), passes},
		{"image_sample", asm("s_wait_loadcnt 0"), passes},
	} {
		assert.Equal(t, c.want, outline(parse(t, load(c.mnemonic, "%a"), c.wait, waitAll)), c.wait)
	}
}

func TestWhereResultsArrive(t *testing.T) {
	waitOne := asm("s_waitcnt lgkmcnt(1)")
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a count spares the youngest": {[]string{loadA, loadB, waitOne, waitAll}, "L L . keep%a free%a . keep%b free%b"},
		"llc's own loads count":       {[]string{loadA, "$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, 0", waitOne}, "L . . keep%a free%a"},
		"scalar loads overtake": {[]string{load("s_load_dwordx2", "%a"), load("s_load_dwordx2", "%b"), waitOne, waitAll},
			"L L . . keep%a keep%b free%a free%b"},
		"its own wait":     {[]string{asm(`ds_read_b64 $0, v0\0As_waitcnt 0`, "10, def %a:vreg_64"), "%b:vreg_64 = COPY %a"}, ". keep%a free%a ."},
		"never waited for": {[]string{waitAll, loadA, "S_NOP 0", "S_ENDPGM 0"}, ". L . keep%a ."},
		"a call waits":     {[]string{waitAll, loadA, "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0"}, ". L keep%a ."},
		"a read is trusted": {[]string{loadA, "$vgpr0 = V_NOT_B32_e32 %a.sub1", waitAll},
			"L . keep%a.sub1 free%a.sub1 . keep%a.sub0 free%a.sub0"},
		"an empty statement is no read": {[]string{loadA, asm("", "10, def %a, 2147483657, %a(tied-def 3)"), waitAll}, "L . . keep%a free%a"},
		"copies of copies": {[]string{loadA, "%b:vreg_64 = COPY %a", "%c:vreg_64 = COPY %b", waitAll, "%d:vreg_64 = COPY %c"},
			"L C C . keep%c free%c ."},
		"a copy that nothing reads": {[]string{loadA, "%b:areg_64 = COPY %a", waitAll}, "L C . keep%a free%a"},
		"a named register":          {[]string{asm("ds_read_b32 $0, v0", "10, implicit-def $vgpr7"), waitAll}, "L . keep$vgpr7"},
		"no move while threads sleep": {[]string{loadA, "$exec = S_AND_B64 $exec, $vcc", waitAll, "$exec = S_OR_B64 $exec, $vcc"},
			"L . . keep%a ."},
		"the path with fewer later loads decides": {
			[]string{loadA, "S_CBRANCH_SCC1 %bb.2, implicit $scc", "bb.1:", loadB, "bb.2:", waitOne, waitAll},
			"L . L . . keep%a keep%b free%a free%b"},
		"round a loop": {[]string{"bb.1:", waitAll, loadA, "S_CBRANCH_SCC1 %bb.1, implicit $scc", "bb.2:", waitAll},
			". keep%a free%a L . . keep%a free%a"},
	} {
		assert.Equal(t, c.want, outline(parse(t, c.lines...)), name)
	}
}

func TestAPinIsKeptButNotFreed(t *testing.T) {
	f := parse(t, loadA, "%b:vreg_64 = V_SCHEDULE_VGPR_B64 %a, 40, 1", waitAll, "S_ENDPGM 0, implicit %b")
	found, err := hints.Find(f)
	require.NoError(t, err)
	f, pins := isolate.Hints(f, found)
	assert.Equal(t, "L C . C . keep"+f.RegName(pins[0].Reg)+" .", outline(f))
}

// Following them all would take quadratic time.
func TestMoreResultsThanRegistersAreNotFollowed(t *testing.T) {
	var lines []string
	for i := range isa.NumUnits {
		lines = append(lines, load("ds_read_b64", "%"+strconv.Itoa(i)))
	}
	f := parse(t, append(lines, waitAll)...)
	held, _ := inflight.Hold(f)
	assert.Same(t, f, held)
}
