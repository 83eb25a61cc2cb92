// Package rocdl reads the rocdl.sched.{vgpr,sgpr,agpr} operations, which MLIR 22
// does not have, and respells them as inline assembly, which it has.
package rocdl

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// Rewrite returns src with each hint as the assembly that names its row of the
// table. Every other operation stays on its line.
func Rewrite(src diag.Source) (text string, table []irhint.Hint, err error) {
	var out strings.Builder
	s := scanner{text: src.Text}
	done, line, lineStart := 0, 1, 0
	for s.next(); s.token != ""; {
		bank, isHint := bankOf(strings.Trim(s.token, `"`))
		generic, start := s.token[0] == '"', s.start
		if s.next(); !isHint || generic && s.token != "(" {
			continue
		}
		o := operation{Hint: irhint.Hint{Bank: bank, Strict: true}}
		read := o.readCustom
		if generic {
			read = o.readGeneric
		}
		if expected := read(&s); expected != "" {
			return "", nil, diag.Errorf(src.At(s.start), "expected %s, as in: rocdl.sched.%s %%value, 42 soft : f32", expected, bank)
		}
		// Counting on from the last hint keeps many hints linear.
		line += strings.Count(src.Text[lineStart:start], "\n")
		lineStart += strings.LastIndexByte(src.Text[lineStart:start], '\n') + 1
		o.Pos = diag.Source{Name: src.Name, Text: src.Text[lineStart:]}.At(start - lineStart)
		o.Pos.Line = line

		asm := fmt.Sprintf(`llvm.inline_asm "%s%d", "=v,0" %s : (%s) -> %[4]s`, irhint.MarkerPrefix, len(table), o.value, o.valueType)
		out.WriteString(src.Text[done:start] + asm + strings.Repeat("\n", strings.Count(src.Text[start:s.last], "\n")))
		table, done = append(table, o.Hint), s.last
	}
	return out.String() + src.Text[done:], table, nil
}

func bankOf(name string) (isa.Bank, bool) {
	suffix, ok := strings.CutPrefix(name, "rocdl.sched.")
	for bank := range isa.Bank(isa.NumBanks) {
		if ok && suffix == bank.String() {
			return bank, true
		}
	}
	return 0, false
}

// An operation's read methods return what they expected and did not find, or "".
type operation struct {
	irhint.Hint
	value, valueType string
}

// readCustom reads `%v, 42 soft {attributes} : f32`.
func (o *operation) readCustom(s *scanner) string {
	switch {
	case !o.readValue(s):
		return "a value"
	case !s.accept(","):
		return "','"
	case !o.readRegister(s):
		return "a register number"
	}
	o.Strict = !s.accept("soft")
	o.readAttributes(s)
	if !s.accept(":") || !o.readType(s) {
		return "':' and a type"
	}
	return ""
}

// readGeneric reads `(%v) <{regnum = 42 : i32, soft}> : (f32) -> f32`.
func (o *operation) readGeneric(s *scanner) string {
	if !s.accept("(") || !o.readValue(s) || !s.accept(")") {
		return "one value"
	}
	hasRegister := false
	if s.accept("<") {
		hasRegister = o.readAttributes(s)
		s.accept(">")
	}
	if !o.readAttributes(s) && !hasRegister {
		return "a regnum"
	}
	if !s.accept(":") || !s.accept("(") || !o.readType(s) || !s.accept(")") || !s.accept("->") {
		return "':' and a function type"
	}
	operand, enclosed := o.valueType, s.accept("(")
	if !o.readType(s) || enclosed && !s.accept(")") || strings.ReplaceAll(operand, " ", "") != strings.ReplaceAll(o.valueType, " ", "") {
		return "a result of the value's type"
	}
	return ""
}

func (o *operation) readValue(s *scanner) bool {
	if o.value = s.token; len(o.value) < 2 || o.value[0] != '%' {
		return false
	}
	if s.next(); strings.HasPrefix(s.token, "#") { // one result of several
		o.value += s.token
		s.next()
	}
	return true
}

func (o *operation) readRegister(s *scanner) bool {
	base, digits := 10, s.token
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		base, digits = 16, hex
	}
	n, err := strconv.ParseUint(digits, base, 31)
	if err != nil {
		return false
	}
	o.Register = int64(n)
	s.next()
	return true
}

// readAttributes reads a dictionary, if one is there, and reports whether it
// gave the register.
func (o *operation) readAttributes(s *scanner) (hasRegister bool) {
	if !s.accept("{") {
		return false
	}
	for more := true; more; more = s.accept(",") {
		if s.accept("soft") {
			o.Strict = false
		} else if s.accept("regnum") && s.accept("=") {
			hasRegister = o.readRegister(s)
		}
		for s.token != "," && s.token != "}" && s.token != "" {
			s.skipGroup()
		}
	}
	s.accept("}")
	return hasRegister
}

// readType reads a name and its parameters, if any: i32, vector<4xf32>, !llvm.ptr<3>.
func (o *operation) readType(s *scanner) bool {
	if s.token == "" || s.token[0] != '!' && !isLetter(s.token[0]) {
		return false
	}
	start := s.start
	if s.next(); s.token == "<" && !s.skipGroup() {
		return false
	}
	// The type is written twice, so it must not add lines.
	inner := scanner{text: s.text[start:s.last]}
	o.valueType = ""
	for inner.next(); inner.token != ""; inner.next() {
		if inner.start > inner.last {
			o.valueType += " "
		}
		o.valueType += inner.token
	}
	return true
}
