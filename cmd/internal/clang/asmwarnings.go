package clang

import (
	"regexp"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/mir/diag"
)

// placeAsmWarnings gives llc's warnings on inline assembly, which are among the
// task's messages, their places in the source. llc ends each with "at line N",
// where N is no line but the number in the statement's !srcloc.
func (t *task) placeAsmWarnings(in driver.Input) {
	messages := t.messages.String()
	if !strings.Contains(messages, " at line ") {
		return
	}
	places := asmPlaces(in, t.tools.Dir)
	warning := regexp.MustCompile(`(?m)^warning: (.*) at line (\d+)\n(?:note: (.*) at line \d+\n)?`)
	t.messages.Reset()
	t.messages.WriteString(warning.ReplaceAllStringFunc(messages, func(text string) string {
		match := warning.FindStringSubmatch(text)
		pos, known := places[match[2]]
		if !known {
			return text
		}
		placed := diag.Warnf(pos, "%s", match[1])
		if match[3] != "" {
			placed = placed.Notef(diag.Pos{}, "%s", match[3])
		}
		if !t.job.hasAny("-Wno-inline-asm") {
			t.warnings = append(t.warnings, placed)
		}
		return ""
	}))
}

// asmPlaces returns the place of each statement of assembly, by the first number in its !srcloc.
func asmPlaces(in driver.Input, dir string) map[string]diag.Pos {
	m, lines, err := in.FindHints(dir)
	if err != nil {
		return nil
	}
	numbers := map[string]string{} // by node
	for _, match := range regexp.MustCompile(`(?m)^(!\d+) = !\{i64 (\d+)`).FindAllStringSubmatch(in.Text, -1) {
		numbers[match[1]] = match[2]
	}
	attachment := regexp.MustCompile(`!srcloc (!\d+)`)
	places := map[string]diag.Pos{}
	for _, f := range m.IR.Funcs {
		for instr := range f.Instrs() {
			if match := attachment.FindStringSubmatch(in.Text[instr.Start:instr.End]); match != nil {
				pos := lines.OfInstr(f, instr)
				pos.Caller = nil // every inlined copy has the same number
				places[numbers[match[1]]] = pos
			}
		}
	}
	return places
}
