package pipeline_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// allocateAnything holds that text is either refused with a position, or
// allocated to MIR that can be read again. The bits of choice select options.
func allocateAnything(t *testing.T, text string, choice uint8) {
	t.Helper()
	target := mir.Options{CPU: []string{"gfx90a", "gfx1250"}[choice&1]}
	if strings.Contains(text, "target-cpu") {
		target.CPU = ""
	}
	opt := pipeline.Options{Explain: choice&2 != 0}
	if opt.Budget.PatchRules = choice&12 == 12; choice&16 != 0 {
		opt.Budget.Max = map[isa.Bank]int{isa.VGPR: 4, isa.SGPR: 10}
	}
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, target)
	if err == nil {
		_, err = pipeline.Allocate(m, opt)
	}
	if fault, ok := errors.AsType[*diag.Internal](err); ok {
		require.Fail(t, fault.Error(), "options %d, input:\n%s", choice, text)
	}
	if err != nil {
		var d *diag.Diagnostic
		require.ErrorAs(t, err, &d, text)
		require.Positive(t, d.Pos.Line, text)
		return
	}
	again, err := mir.Parse(diag.Source{Name: "out.mir", Text: m.String()}, target)
	require.NoError(t, err, "options %d, input:\n%s", choice, text)
	for _, f := range again.Funcs {
		require.Empty(t, f.Regs, "virtual registers remain; input:\n%s", text)
	}
}

func FuzzAllocate(f *testing.F) {
	for i, sample := range mirtest.Samples(f) {
		f.Add(sample, uint8(i))
	}
	f.Fuzz(allocateAnything)
}

// Changing bytes seldom gets past the parser. These are the slips of someone
// who edits MIR: a line lost, doubled or misplaced, or one word for another.
func TestMistypedFunctions(t *testing.T) {
	samples := mirtest.Samples(t)
	eachSeed(t, 500, func(t *testing.T, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 1))
		text, other := samples[r.IntN(len(samples))], samples[r.IntN(len(samples))]
		if seed%4 == 0 {
			text = randmir.New(seed, randmir.Options{Hints: true}).Text()
		}
		head, body, _ := strings.Cut(text, "body: |\n")
		_, other, _ = strings.Cut(other, "body: |\n")
		for range 1 + r.IntN(3) {
			body = mistype(r, body, []string{body, body, other}[r.IntN(3)])
		}
		allocateAnything(t, head+"body: |\n"+body, uint8(r.IntN(32)))
	})
}

var (
	wholeLine = regexp.MustCompile(`(?m)^  .*\n`)
	wordKinds = []*regexp.Regexp{
		regexp.MustCompile(`[%$]\w+(\.\w+)?(:\w+)?`),
		regexp.MustCompile(`%\d+`),
		regexp.MustCompile(`[%$]\w+(\.\w+)?|\b\d+\b`),
		regexp.MustCompile(`:\w+|\.sub\w+`),
		regexp.MustCompile(`\b[A-Z]\w+`),
		regexp.MustCompile(`(implicit(-def)?|undef|killed|dead|early-clobber|internal|def) |\B `),
		wholeLine, wholeLine,
	}
)

// mistype puts a word or a line of donor into text, or drops one.
func mistype(r *rand.Rand, text, donor string) string {
	kind := wordKinds[r.IntN(len(wordKinds))]
	places, words := kind.FindAllStringIndex(text, -1), kind.FindAllString(donor, -1)
	if len(places) == 0 || len(words) == 0 {
		return text
	}
	at, word := places[r.IntN(len(places))], words[r.IntN(len(words))]
	if kind == wholeLine {
		word = []string{"", word, word + text[at[0]:at[1]]}[r.IntN(3)]
	}
	return text[:at[0]] + word + text[at[1]:]
}
