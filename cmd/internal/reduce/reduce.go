// Package reduce shrinks a MIR file while it stays interesting, as llvm-reduce does.
//
// A pass lists the edits that it could make (passes.go, header.go, ir.go). The
// search tries them all at once, then in halves, and so on down to one at a time.
// After its edits a candidate is mended, so that it is still valid MIR: its control
// flow (flow.go), and the reads of what is no longer written (undef.go).
package reduce

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// Options say what to keep.
type Options struct {
	Target mir.Options
	// Interesting reports whether a candidate still shows the fault.
	Interesting func(ctx context.Context, text string) (bool, error)
	// Progress is called after each answer, with the best text so far.
	Progress func(pass, best string) error
}

// ErrNotInteresting says that the input itself does not show the fault.
var ErrNotInteresting = errors.New("the input is not interesting")

// A version is the text of a file, and what it says.
type version struct {
	text   string
	lines  []string // with their line ends
	module *mir.Module
	docs   []document // one for each function
}

// An edit takes something out of a draft of the version that it was listed for.
type edit func(*draft)

type reducer struct {
	Options
	best     *version
	excused  map[string]excuses // by function
	verifies bool               // the input passes mirra's verifier, so candidates must
	seed     maphash.Seed
	rejected map[uint64]bool // hashes of candidates
}

// Reduce returns the smallest interesting text that it finds. m must have been
// parsed with opt.Target.
func Reduce(ctx context.Context, m *mir.Module, opt Options) (string, error) {
	r := &reducer{Options: opt, best: newVersion(m), seed: maphash.MakeSeed(), rejected: map[uint64]bool{}}
	r.verifies = pipeline.Verify(m) == nil
	r.excused = excusesOf(r.best)
	interesting, err := opt.Interesting(ctx, r.best.text)
	if err != nil || !interesting {
		return "", cmp.Or(err, ErrNotInteresting)
	}
	if err := opt.Progress("input", r.best.text); err != nil {
		return "", err
	}
	// What one pass removes can free something for another.
	for before := (*version)(nil); before != r.best; {
		before = r.best
		for _, p := range passes {
			if err := r.runPass(ctx, p); err != nil {
				return r.best.text, err
			}
		}
	}
	return r.best.text, nil
}

// runPass tries ever shorter runs of a pass's edits. It goes from the last to
// the first, so that a success does not move the edits that are still to try.
func (r *reducer) runPass(ctx context.Context, p pass) error {
	edits := p.list(r.best)
	for size := len(edits); size > 0; size = min(size/2+size%2, size-1) {
		for end := len(edits); end > 0; end = min(end-size, len(edits)) {
			kept, err := r.try(ctx, p.name, edits[max(0, end-size):end])
			if err != nil {
				return err
			}
			if kept {
				edits = p.list(r.best)
			}
		}
	}
	return nil
}

// try makes the edits, and keeps the result if it is smaller, valid and interesting.
func (r *reducer) try(ctx context.Context, pass string, edits []edit) (kept bool, err error) {
	d := newDraft(r.best)
	for _, apply := range slices.Backward(edits) {
		apply(d)
	}
	text := d.finish(r.excused)
	hash := maphash.String(r.seed, text)
	if r.rejected[hash] || !isSmaller(text, r.best.text) {
		return false, ctx.Err()
	}
	r.rejected[hash] = true
	m, err := mir.Parse(diag.Source{Name: r.best.module.Source.Name, Text: text}, r.Target)
	if err != nil || len(m.Funcs) == 0 || r.verifies && pipeline.Verify(m) != nil {
		return false, ctx.Err()
	}
	if kept, err = r.Interesting(ctx, text); err != nil {
		return false, err
	}
	if kept {
		r.best = newVersion(m)
	}
	return kept, r.Progress(pass, r.best.text)
}

func isSmaller(a, b string) bool {
	return cmp.Or(strings.Count(a, "\n")-strings.Count(b, "\n"), len(a)-len(b)) < 0
}

func newVersion(m *mir.Module) *version {
	v := &version{text: m.Source.Text, module: m}
	v.lines = slices.Collect(strings.Lines(v.text))
	for _, f := range m.Funcs {
		v.docs = append(v.docs, findDocument(v.lines, f))
	}
	return v
}
