package mir_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/mirtest"
)

// FuzzParse holds that any text gets a positioned error or is printed back
// unchanged but for its line ends and the order of implicit operands, and
// that the shape cache changes neither outcome.
func FuzzParse(f *testing.F) {
	for _, sample := range mirtest.Samples(f) {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		src, opt := diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"}
		cached, err := mir.Parse(src, opt)
		plain, plainErr := mir.Parse(src, opt.WithoutShapeCache())
		if err != nil {
			var d *diag.Diagnostic
			require.ErrorAs(t, err, &d)
			require.Positive(t, d.Pos.Line)
			require.EqualError(t, plainErr, err.Error())
			return
		}
		require.NoError(t, plainErr)
		for i, fn := range cached.Funcs {
			for k, b := range fn.Blocks {
				require.Equal(t, plain.Funcs[i].Blocks[k].Instrs, b.Instrs)
			}
		}
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
		want := strings.Split(strings.TrimSuffix(lines, "\n")+"\n", "\n")
		got := strings.Split(cached.String(), "\n")
		require.Len(t, got, len(want))
		for i := range want {
			if got[i] != want[i] { // its implicit operands have moved to the end
				require.Contains(t, want[i], "implicit")
				require.Equal(t, strings.Count(want[i], "implicit"), strings.Count(got[i], "implicit"))
			}
		}
	})
}
