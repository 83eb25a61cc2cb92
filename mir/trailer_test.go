package mir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

func TestOperandsAndTrailersComeAndGo(t *testing.T) {
	read := func(line string) (*mir.Func, *mir.Instr) {
		m, err := mir.Parse(diag.Source{Text: "name: f\nbody: |\n  bb.0:\n    " + line + "\n"}, mir.Options{CPU: "gfx90a"})
		require.NoError(t, err)
		return m.Funcs[0], m.Funcs[0].Blocks[0].Instrs[0]
	}
	const added = "implicit $m0, debug-instr-number 7"
	for line, want := range map[string]string{
		"%0:vgpr_32 = IMPLICIT_DEF":                           "%0:vgpr_32 = IMPLICIT_DEF " + added,
		"%0:vgpr_32 = IMPLICIT_DEF debug-location !3":         "%0:vgpr_32 = IMPLICIT_DEF " + added + ", debug-location !3",
		"S_NOP 0 :: (load (s32))":                             "S_NOP 0, " + added + " :: (load (s32))",
		"S_NOP 0, debug-location !DILocation(line: 1, a: !2)": "S_NOP 0, " + added + ", debug-location !DILocation(line: 1, a: !2)",
	} {
		f, original := read(line)
		require.Equal(t, want, f.Format(original.WithText("implicit $m0", "debug-instr-number 7")))
		f, in := read(want)
		assert.Equal(t, "7", in.Trailer("debug-instr-number"))
		assert.Equal(t, original.Trailer("debug-location"), in.Trailer("debug-location"))
		assert.Equal(t, line, f.Format(in.Without(len(in.Ops)-1).WithoutTrailer("debug-instr-number")))
	}
	_, in := read("S_NOP 0, debug-location !DILocation(line: 1, a: !2) :: (load (s32))")
	assert.Equal(t, "!DILocation(line: 1, a: !2)", in.Trailer("debug-location"))
}
