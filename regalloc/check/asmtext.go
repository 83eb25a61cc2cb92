package check

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/mir"
)

// An asmStatement is what the text of inline assembly does about memory.
type asmStatement struct {
	hasCode bool // it is not empty, or only a comment
	events  []memoryEvent
}

// The patterns are compiled on first use, since few programs need them.
var (
	asmEscape  = lazyPattern(`\\[0-9A-Fa-f]{2}`)
	asmComment = lazyPattern(`(?s:/\*.*?\*/)|(;|//).*`)
	asmLine    = lazyPattern(`(?m)^\s*(?:\S+:\s*)*([A-Za-z]\w*)(?:[ \t]+(.*))?$`) // labels, mnemonic, operands
	asmOperand = lazyPattern(`\$\{?(\d+)(?::\w+)?\}?`)
	asmCounter = lazyPattern(`(vmcnt|lgkmcnt)\s*\(([^)]*)\)`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// statementOf reads the text of one of AFTER's inline-asm instructions.
func (c *checker) statementOf(in *mir.Instr) *asmStatement {
	if s := c.statements[in]; s != nil {
		return s
	}
	text := strings.Trim(in.OperandText(0), `&"`)
	text = asmEscape().ReplaceAllStringFunc(text, func(escape string) string {
		char, _ := hex.DecodeString(escape[1:])
		return string(char)
	})
	text = asmComment().ReplaceAllString(text, "")

	s := new(asmStatement)
	for _, line := range asmLine().FindAllStringSubmatch(strings.ToLower(text), -1) {
		s.hasCode = true
		s.events = append(s.events, c.asmEvents(in, line[1], line[2])...)
	}
	if c.statements == nil {
		c.statements = map[*mir.Instr]*asmStatement{}
	}
	c.statements[in] = s
	return s
}

// asmEvents returns what one line of assembly does about memory.
func (c *checker) asmEvents(in *mir.Instr, mnemonic, operands string) []memoryEvent {
	if strings.HasPrefix(mnemonic, "s_wait") {
		return c.asmWaits(in, mnemonic, operands)
	}
	family, operation, _ := strings.Cut(mnemonic, "_")
	has := func(word string) bool { return strings.Contains(operation, word) }
	var event memoryEvent
	var returnsData bool
	switch family {
	case "global", "flat", "scratch", "buffer", "tbuffer", "image":
		event.queue = vectorQueue
		returnsData = has("load") || has("atomic") || has("sample") || has("gather")
	case "ds":
		event.queue = ldsQueue
		returnsData = has("read") || has("load") || has("_rtn") || has("permute") || has("swizzle")
	case "s":
		if !has("load_") && !has("memtime") && !has("memrealtime") {
			return nil
		}
		event.queue = scalarQueue
		returnsData = true
	default:
		return nil
	}
	if returnsData {
		first, _, _ := strings.Cut(operands, ",")
		event.results = asmResults(in, first)
	}
	return []memoryEvent{event}
}

// asmWaits reads "s_waitcnt vmcnt(1) lgkmcnt(0)" or "s_wait_dscnt 0".
func (c *checker) asmWaits(in *mir.Instr, mnemonic, operands string) (waits []memoryEvent) {
	named := asmCounter().FindAllStringSubmatch(operands, -1)
	for _, counter := range named {
		waits = append(waits, waitsFor(counter[1], asmNumber(in, counter[2]))...)
	}
	if strings.Contains(operands, "cnt") {
		return waits
	}
	return c.waitsOf(mnemonic, asmNumber(in, operands))
}

// asmNumber reads a number or an immediate operand. Anything else counts as 0,
// so that a wait that the checker cannot read raises no false alarm.
func asmNumber(in *mir.Instr, text string) int {
	if reference := asmOperand().FindStringSubmatch(text); reference != nil {
		for _, i := range asmGroup(in, reference[1]) {
			n, _ := in.Imm(i)
			return int(n)
		}
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 0, 32)
	return int(n)
}

// asmResults returns the outputs that the first operand of a line stands for.
// If it spells a register itself, that may be any of them.
func asmResults(in *mir.Instr, operand string) (results []int) {
	var candidates []int
	if reference := asmOperand().FindStringSubmatch(operand); reference != nil {
		candidates = asmGroup(in, reference[1])
	} else {
		for _, group := range asmGroups(in) {
			candidates = append(candidates, group...)
		}
	}
	for _, i := range candidates {
		if in.Ops[i].Kind == mir.Physical && in.Ops[i].Is(mir.Def) {
			results = append(results, i)
		}
	}
	return results
}

// asmGroup returns the indexes of the operands that $number stands for.
func asmGroup(in *mir.Instr, number string) []int {
	groups := asmGroups(in)
	n, err := strconv.Atoi(number)
	if err != nil || n >= len(groups) {
		return nil
	}
	return groups[n]
}

// asmGroups returns the indexes of the operands of each input and output. Each
// group follows a flag that holds its kind and size. The clobbers come last.
func asmGroups(in *mir.Instr) (groups [][]int) {
	const firstFlag, kindBits, sizeMask, clobber = 2, 3, 0x1fff, 4
	for at := firstFlag; ; {
		flag, ok := in.AsmFlag(at)
		size := int(flag >> kindBits & sizeMask)
		if !ok || flag&(1<<kindBits-1) == clobber || at+size >= len(in.Ops) {
			return groups
		}
		var group []int
		for i := range size {
			group = append(group, at+1+i)
		}
		groups = append(groups, group)
		at += 1 + size
	}
}
