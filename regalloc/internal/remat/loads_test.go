package remat_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

const (
	base      = "%base:sgpr_64 = COPY $sgpr4_sgpr5\n"
	arguments = "%x:sgpr_128 = S_LOAD_DWORDX4_IMM %base, 16, 0 :: (dereferenceable invariant load (s128), addrspace 4)\n"
	start     = "bb.0:\n" + base + arguments
	crowd     = "S_NOP 0, implicit-def %crowd:sgpr_256\n" // eight more SGPRs
	again     = "S_CBRANCH_SCC1 %bb.1, implicit undef $scc\n"
	skip      = "S_CBRANCH_SCC1 %bb.2, implicit undef $scc\n"
)

var pause = strings.Repeat("S_NOP 0\n", 8)

func use(part string) string { return "S_NOP 1, implicit %x" + part + "\n" }

func indent(code string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(code), "\n", "\n  ")
}

// loadsOf lists a function's loads as block:index, offset and width.
func loadsOf(f *mir.Func) string {
	var loads []string
	for _, b := range f.Blocks {
		for at, in := range b.Instrs {
			if strings.HasPrefix(in.Op.Name, "S_LOAD") {
				offset, _ := in.Imm(2)
				loads = append(loads, fmt.Sprintf("%d:%d +%d x%d", b.Index, at, offset, in.Op.Operands[0].Class.Width))
			}
		}
	}
	return strings.Join(loads, ", ")
}

func TestWhereLoadsAreMadeAgain(t *testing.T) {
	for name, c := range map[string]struct {
		code  string
		sgprs int
		want  string
	}{
		"narrowed, and early":     {start + use(".sub0") + crowd + pause + use(".sub2_sub3"), 8, "0:1 +16 x1, 0:4 +24 x2"},
		"no more than is needed":  {start + crowd + pause + use(""), 10, "0:1 +24 x2, 0:3 +16 x2"},
		"near readers share":      {start + crowd + pause + use(".sub0") + use(".sub1") + use(".sub3"), 8, "0:2 +16 x4"},
		"where one path drops it": {start + skip + "bb.1:\n" + crowd + "bb.2:\n" + use(".sub1"), 8, "2:0 +20 x1"},
		"before a loop with room": {start + crowd + pause + "bb.1:\n" + use("") + again + "bb.2:", 8, "0:2 +16 x4"},
		"in a loop without room":  {start + "bb.1:\n" + use("") + crowd + again + "bb.2:", 8, "1:0 +16 x4"},
		"after a loop that ignores it": {
			start + "bb.1:\n" + use(".sub0") + crowd + again + "bb.2:\n" + use(".sub2_sub3"), 9, "0:1 +16 x1, 2:0 +24 x2"},
	} {
		assert.Equal(t, c.want, loadsOf(remat.Loads(mirtest.Func(t, indent(c.code)), c.sgprs)), name)
	}
}

func TestWhatIsNotLoadedAgain(t *testing.T) {
	rest := crowd + pause + use("")
	for name, code := range map[string]string{
		"there is room":          start + pause + use(""),
		"memory may change":      strings.Replace(start, "invariant ", "", 1) + rest,
		"the result changes":     start + "%x.sub0 = S_MOV_B32 0\n" + rest,
		"the base changes":       start + "%base.sub0 = S_MOV_B32 0\n" + rest,
		"a path skips the load":  "bb.0:\n" + base + skip + "bb.1:\n" + arguments + "bb.2:\n" + rest,
		"the offset has no room": strings.Replace(start, ", 16,", ", 1048572,", 1) + rest,
	} {
		f := mirtest.Func(t, indent(code))
		assert.Same(t, f, remat.Loads(f, 8), name)
	}
}

func TestAWideReloadKeepsItsAddressWherePagesMayFault(t *testing.T) {
	f := remat.Loads(mirtest.Func(t, indent(start+crowd+pause+use(".sub2_sub3"))), 8)
	assert.Equal(t, "early-clobber %x.sub2_sub3:sgpr_128 = S_LOAD_DWORDX2_IMM_ec %base, 24, 0 "+
		":: (dereferenceable invariant load (s64), align 4, addrspace 4)", mirtest.Lines(f, 0)[2])
}

// The checker holds the allocated result to the function as it was.
func TestReloadsReadTheSameValues(t *testing.T) {
	changed := 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		const blocks = 6
		code := start
		for b := 1; b < blocks; b++ {
			for range r.IntN(5) {
				code += []string{crowd, pause, use(""), use(".sub1"), use(".sub2_sub3"), use(".sub0")}[r.IntN(6)]
			}
			code += fmt.Sprintf("S_CBRANCH_SCC1 %%bb.%d, implicit undef $scc\nbb.%d:\n", 1+r.IntN(blocks-1), b)
		}
		source := diag.Source{Name: "f.mir", Text: mirtest.File(indent(code + "S_ENDPGM 0"))}
		m, err := mir.Parse(source, mir.Options{CPU: []string{"gfx90a", "gfx600"}[seed%2]})
		require.NoError(t, err)
		before := m.Funcs[0]
		m.Funcs[0] = remat.Loads(before, 8+r.IntN(4))
		if m.Funcs[0] != before {
			changed++
		}
		_, err = pipeline.Allocate(m, pipeline.Options{})
		require.NoError(t, err, source.Text)
		limits, err := budget.For(before.Target, nil, budget.Options{})
		require.NoError(t, err)
		require.NoError(t, check.Func(before, m.Funcs[0], limits), source.Text)
	}
	assert.Greater(t, changed, 100)
}
