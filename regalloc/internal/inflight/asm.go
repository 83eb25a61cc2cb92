package inflight

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An asmLine is one instruction in the text of an inline-asm statement.
type asmLine struct {
	in       *mir.Instr
	mnemonic string
	operands []string // "vmcnt(1)" is two
}

// asmText returns a statement's text in lower case, without its /* comments */.
func asmText(in *mir.Instr) string {
	text := strings.ToLower(strings.Trim(in.OperandText(0), `&"`))
	for _, space := range [...][2]string{{`\0a`, "\n"}, {`\0d`, "\n"}, {`\09`, " "}} {
		text = strings.ReplaceAll(text, space[0], space[1])
	}
	var code strings.Builder
	for text != "" {
		before, comment, _ := strings.Cut(text, "/*")
		code.WriteString(before)
		_, text, _ = strings.Cut(comment, "*/")
	}
	return code.String()
}

// asmOperands returns, for each of $0, $1 and so on, its indexes in in.Ops. A flag
// before each group holds its kind and its size.
func asmOperands(in *mir.Instr) (groups [][]int) {
	const firstFlag, clobber = 2, 4
	for at := firstFlag; ; at++ {
		flag, ok := in.AsmFlag(at)
		kind, size := flag&7, int(uint16(flag)>>3)
		if !ok || kind == clobber || at+size >= len(in.Ops) {
			return groups
		}
		group := make([]int, size)
		for i := range group {
			at++
			group[i] = at
		}
		groups = append(groups, group)
	}
}

// asmLines splits a statement, without its comments, labels and directives.
func asmLines(in *mir.Instr) (lines []asmLine) {
	for text := range strings.Lines(asmText(in)) {
		text, _, _ = strings.Cut(text, ";")
		text, _, _ = strings.Cut(text, "//")
		words := strings.FieldsFunc(text, func(c rune) bool { return c <= ' ' || strings.ContainsRune(",&()", c) })
		isLabel := func(word string) bool { return strings.HasSuffix(word, ":") }
		words = slices.DeleteFunc(words, isLabel)
		if len(words) > 0 && words[0][0] != '.' {
			lines = append(lines, asmLine{in: in, mnemonic: words[0], operands: words[1:]})
		}
	}
	return lines
}

func (l asmLine) events(t *isa.Target) (events []event) {
	switch {
	case l.mnemonic == "s_wait_idle":
		return wait("idle", 0)
	case len(l.operands) == 0:
		return nil
	case !strings.HasPrefix(l.mnemonic, "s_wait"):
		return operation(t, l.mnemonic, l.results())
	}
	last := len(l.operands) - 1
	if packed, ok := l.number(l.operands[last]); ok && (last == 0 || l.operands[0] == "null") {
		return waitByNumber(t, l.mnemonic, packed)
	}
	for i, counter := range l.operands[:last] {
		isAlone := i+1 == last || strings.HasSuffix(l.operands[i+2], "cnt") // not the start of a sum
		if left, ok := l.number(l.operands[i+1]); ok && isAlone {
			events = append(events, wait(counter, left)...)
		}
	}
	return events
}

// results returns the outputs that the line's first operand may stand for: any
// of them, if it spells a register itself.
func (l asmLine) results() (results []int) {
	candidates, ok := l.reference(l.operands[0])
	if !ok {
		candidates = slices.Concat(asmOperands(l.in)...)
	}
	for _, i := range candidates {
		if o := &l.in.Ops[i]; o.IsReg() && o.Is(mir.Def) {
			results = append(results, i)
		}
	}
	return results
}

// number reads an integer, or a reference to an immediate operand.
func (l asmLine) number(word string) (int, bool) {
	if operands, ok := l.reference(word); ok && len(operands) == 1 {
		n, ok := l.in.Imm(operands[0])
		return int(n), ok && n >= 0
	}
	n, err := strconv.ParseUint(word, 0, 16)
	return int(n), err == nil
}

// reference returns the operands of the instruction that $1 or ${1:x} stands for.
func (l asmLine) reference(word string) ([]int, bool) {
	name, isReference := strings.CutPrefix(word, "$")
	name, _, _ = strings.Cut(strings.Trim(name, "{}"), ":")
	n, err := strconv.ParseUint(name, 10, 16)
	all := asmOperands(l.in)
	if !isReference || err != nil || int(n) >= len(all) {
		return nil, false
	}
	return all[n], true
}
