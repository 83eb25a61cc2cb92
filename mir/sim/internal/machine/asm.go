package machine

import (
	"strings"

	"github.com/mirra-project/mirra/mir"
)

// inlineAsm decodes assembly that has no instructions.
func (d *decoder) inlineAsm() action {
	if d.name != "INLINEASM" {
		return nil
	}
	if !isOnlyComments(d.OperandText(0)) {
		fail("mirra cannot run inline assembly, unless it is empty or a comment")
	}
	if strings.HasPrefix(d.OperandText(0), `&"; mirra.hint `) { // a hint on its way through llc, perhaps untied
		const result, source = 3, 5
		return copyAction(d.operand(result), d.operand(source))
	}
	var sources, results []*operand
	var keeps []action
	tied := map[int]bool{}
	for i := range d.Ops {
		o := &d.Ops[i]
		if def, ok := o.TiedTo(); ok {
			tied[def] = true
			keeps = append(keeps, copyAction(d.operand(def), d.operand(i)))
		}
		if o.IsReg() && !o.Is(mir.Def|mir.Implicit) {
			sources = append(sources, d.operand(i))
		}
	}
	for i := range d.Ops {
		if d.Ops[i].IsReg() && d.Ops[i].Is(mir.Def) && !tied[i] && d.isOrdinary(i) {
			results = append(results, d.operand(i))
		}
	}
	const sideEffects = 1
	shows := d.standsAlone() && d.AsmEffects()&sideEffects != 0
	keep := sequence(keeps...)
	return func(w *wave) {
		if shows {
			w.show(sources)
		}
		// The assembly may write its results, so the code around it must allow for any value.
		write := w.madeUpResults(sources, results)
		keep(w)
		write()
	}
}

func (d *decoder) isOrdinary(i int) bool {
	return d.Ops[i].Kind == mir.Virtual || d.Ops[i].Phys.Base.General()
}

// isOnlyComments reads the text of assembly as MIR prints it: &"; one\0A; two".
func isOnlyComments(operand string) bool {
	text := strings.Trim(strings.TrimPrefix(operand, "&"), `"`)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, `\09`, " "), `\0A`) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "/*") {
			_, line, _ = strings.Cut(line, "*/")
		}
		if line != "" && line[0] != ';' && line[0] != '#' && !strings.HasPrefix(line, "//") {
			return false
		}
	}
	return true
}
