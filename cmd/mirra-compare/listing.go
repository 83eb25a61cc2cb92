package main

import (
	"iter"
	"regexp"
	"strings"
)

// An instruction is one line of assembly.
type instruction struct {
	halves []operation // two for a v_dual
	weight int         // loopWeight for each loop around it
}

// An operation is a mnemonic and its operands.
type operation struct{ name, operands string }

// highVGPR matches "v0 /*v256*/", where the comment has the true register.
var highVGPR = regexp.MustCompile(`v(?:\d+|\[\d+:\d+\]) /\*(v[^*]*)\*/`)

// instructions reads the code of one function.
func instructions(code string) iter.Seq[instruction] {
	return func(yield func(instruction) bool) {
		weight := 1
		for line := range strings.SplitSeq(code, "\n") {
			text, comment, _ := strings.Cut(line, ";")
			weight = weightAfter(text, comment, weight)
			text = strings.TrimSpace(text)
			if text == "" || text[0] == '.' || strings.HasSuffix(text, ":") {
				continue
			}
			if strings.Contains(text, "/*") {
				text = highVGPR.ReplaceAllString(text, "$1")
			}
			in := instruction{weight: weight}
			for half := range strings.SplitSeq(text, "::") {
				name, operands, _ := strings.Cut(strings.TrimSpace(half), " ")
				in.halves = append(in.halves, operation{name, operands})
			}
			if !yield(in) {
				return
			}
		}
	}
}

// weightAfter follows llc's comments on loops through one line.
func weightAfter(text, comment string, weight int) int {
	if strings.HasPrefix(text, ".LBB") || strings.HasPrefix(comment, " %bb.") {
		weight = 1
	}
	// A loop's header lists the loops around it first, and its children without the =.
	if m := loopDepth.FindStringSubmatch(comment); m != nil {
		weight = 1
		for range number(m[1]) {
			weight *= loopWeight
		}
	}
	return weight
}

func (op operation) is(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(op.name, prefix) {
			return true
		}
	}
	return false
}

// A register is one dword, or VCC.
type register struct {
	bank   string
	number int
}

var registerOperand = regexp.MustCompile(`\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])|\bvcc`)

func registersIn(operands string) []register {
	var all []register
	for _, m := range registerOperand.FindAllStringSubmatch(operands, -1) {
		first := number(m[2] + m[3])
		last := number(m[2] + m[4])
		for n := first; n <= last; n++ {
			all = append(all, register{m[1], n})
		}
	}
	return all
}
