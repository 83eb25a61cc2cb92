package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

// llc warns of inline asm that clobbers a reserved register, but it does not know
// amdgpu-accum-offset, and its own attributes cannot express every such ceiling.
// So where that attribute's rules hold, mirra gives these warnings in llc's place.

const (
	clobberWarning = "warning: inline asm clobber list contains reserved registers: "
	clobberNote    = "note: Reserved registers on the clobber list may not be preserved across the asm statement, " +
		"and clobbering them may lead to undefined behaviour."
)

// clobberWarnings are the messages for each function, in llc's order.
type clobberWarnings []struct{ function, text string }

// findReservedClobbers returns nil if llc's own warnings are right for m.
func findReservedClobbers(m *mir.Module, opt budget.Options) (clobberWarnings, error) {
	text := m.Source.Text
	if m.IR == nil || !opt.PatchRules && !strings.Contains(text, "amdgpu-accum-offset") {
		return nil, nil
	}
	cookies := map[string]string{} // by metadata node: the number that llc calls a line
	for _, match := range regexp.MustCompile(`(?m)^ *(!\d+) = !\{i\d+ (\d+)`).FindAllStringSubmatch(text, -1) {
		cookies[match[1]] = " at line " + match[2]
	}
	srcloc := regexp.MustCompile(`!srcloc (!\d+)`)
	warnings := make(clobberWarnings, len(m.Funcs))
	for i, f := range m.Funcs {
		limits, err := budget.For(f.Target, f.IR, opt)
		if err != nil {
			return nil, err
		}
		var messages strings.Builder
		for _, asm := range f.IR.Body().Asm {
			reserved := reservedClobbers(asm, limits)
			if reserved == "" {
				continue
			}
			var where string
			if match := srcloc.FindStringSubmatch(m.IR.At(asm.Offset).Source); match != nil {
				where = cookies[match[1]]
			}
			fmt.Fprintf(&messages, "%s%s%s\n%s%[3]s\n", clobberWarning, reserved, where, clobberNote)
		}
		warnings[i].function, warnings[i].text = f.Name, messages.String()
	}
	return warnings, nil
}

// reservedClobbers lists the vector registers above the ceilings that asm clobbers.
func reservedClobbers(asm llvmir.Asm, limits budget.Limits) string {
	banks := map[byte]isa.Bank{'v': isa.VGPR, 'a': isa.AGPR}
	var names []string
	for _, c := range asm.Constraints {
		name := strings.Trim(c.Code, "{}") // such as v5 or a[0:3]
		if c.Role != llvmir.Clobber || name == "" {
			continue
		}
		bank, isVector := banks[name[0]]
		last, err := strconv.Atoi(strings.TrimSuffix(name[1+max(0, strings.LastIndexAny(name, "[:")):], "]"))
		if isVector && err == nil && last >= limits.Max[bank] {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// replaceIn puts the warnings among llc's messages, in the place of its own on
// vector registers. llc speaks of a function's occupancy before its code.
func (w clobberWarnings) replaceIn(messages string) string {
	if w == nil {
		return messages
	}
	onVectors := regexp.MustCompile(`(?m)^` + clobberWarning + `(?:[va][\d:\[\]]+,? ?)+(?:at line \d+)?\n(?:note: Reserved .*\n)?`)
	var merged strings.Builder
	flush := func(n int) {
		for _, warning := range w[:n] {
			merged.WriteString(warning.text)
		}
		w = w[n:]
	}
	for line := range strings.Lines(onVectors.ReplaceAllString(messages, "")) {
		for i := range w {
			if strings.Contains(line, " in '"+w[i].function+"'") {
				flush(i)
				break
			}
		}
		merged.WriteString(line)
	}
	flush(len(w))
	return merged.String()
}
