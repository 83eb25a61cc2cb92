package diag_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/diag"
)

func TestSourceAt(t *testing.T) {
	src := diag.Source{Name: "f.mir", Text: "ab\ncde\nf"}
	assert.Equal(t, diag.Pos{File: "f.mir", Line: 1, Col: 1, Source: "ab"}, src.At(0))
	assert.Equal(t, diag.Pos{File: "f.mir", Line: 2, Col: 3, Source: "cde"}, src.At(5))
	assert.Equal(t, diag.Pos{File: "f.mir", Line: 3, Col: 2, Source: "f"}, src.At(100))
}

func TestMessageShowsLineCaretAndNotes(t *testing.T) {
	d := diag.Errorf(diag.Pos{File: "f.mir", Line: 2, Col: 3, Source: "cde"}, "bad %s", "e").Notef(diag.Pos{File: "f.mir", Line: 1}, "see this")
	require.EqualError(t, d, "f.mir:2:3: error: bad e\ncde\n  ^\nf.mir:1: note: see this")
	require.EqualError(t, diag.Warnf(diag.Pos{}, "careful"), "warning: careful")
}

func excerpt(line string, col int) []string {
	return strings.Split(diag.Errorf(diag.Pos{Line: 1, Col: col, Source: line}, "").Error(), "\n")[1:]
}

func TestCaretCountsCharacters(t *testing.T) {
	assert.Equal(t, []string{"éé x", "   ^"}, excerpt("éé x", 6))
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	assert.Equal(t, []string{"  [2Jx", "     ^"}, excerpt("\t\x1b[2Jx", 6))
}

func TestLongLinesAreCutAroundTheCaret(t *testing.T) {
	shown := excerpt(strings.Repeat("a", 5000)+"X"+strings.Repeat("b", 5000), 5001)
	assert.Less(t, len(shown[0]), 400)
	assert.Equal(t, strings.Index(shown[0], "X"), strings.Index(shown[1], "^"))
}

func TestSuggest(t *testing.T) {
	known := []string{"vgpr_32", "sgpr_32", "vreg_64"}
	assert.Equal(t, "; did you mean vreg_64?", diag.Suggest("VREG64", known))
	assert.Empty(t, diag.Suggest("banana", known))
}

func TestGuardTurnsAPanicIntoAFault(t *testing.T) {
	name := ""
	err := diag.Guard(&name, "reading", func() error {
		name = "k"
		panic("broken")
	})
	var fault *diag.Internal
	require.ErrorAs(t, err, &fault)
	require.ErrorContains(t, fault, "internal error in pass reading of function k (this is a fault in mirra): broken")

	plain := errors.New("plain")
	assert.Same(t, plain, diag.Guard(&name, "reading", func() error { return plain }))
}
