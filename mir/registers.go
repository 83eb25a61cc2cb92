package mir

import (
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// A regTable turns the names of virtual registers into VRegs while a function
// is read. Only registers that the body mentions get a VReg: llc declares many
// more.
type regTable struct {
	f         *Func
	numbered  [][]regEntry         // small numbers, in pages that are made on demand
	named     map[string]*regEntry // names, and large numbers
	classes   []*isa.Class         // those that are declared
	preferred map[int]isa.Reg
}

// A regEntry is 1 + a VReg. Until the body mentions the register, it is
// -1 - the index of its class in regTable.classes, or 0 if it has none.
type regEntry int32

const (
	regsPerPage = 256
	// maxPagedNumber bounds the list of pages that one stray number can ask for.
	maxPagedNumber = 1 << 20
)

// entry returns the entry for %number.
func (t *regTable) entry(number int) *regEntry {
	t.f.nextNumber = max(t.f.nextNumber, number+1)
	page := number / regsPerPage
	if page >= len(t.numbered) || t.numbered[page] == nil {
		if number > maxPagedNumber {
			return t.namedEntry(strconv.Itoa(number))
		}
		for len(t.numbered) <= page {
			t.numbered = append(t.numbered, nil)
		}
		t.numbered[page] = make([]regEntry, regsPerPage)
	}
	return &t.numbered[page][number%regsPerPage]
}

func (t *regTable) namedEntry(name string) *regEntry {
	e, ok := t.named[name]
	if !ok {
		if t.named == nil {
			t.named = map[string]*regEntry{}
		}
		e = new(regEntry)
		t.named[name] = e
	}
	return e
}

// lookup returns the register with this name, which has no %. It fails for a
// number above maxNumber.
func (t *regTable) lookup(name string) (VReg, bool) {
	var e *regEntry
	number, digits := cutNumber(name)
	switch {
	case digits == 0:
		e = t.namedEntry(name)
	case number > maxNumber:
		return 0, false
	default:
		e = t.entry(number)
	}
	if *e <= 0 {
		info := RegInfo{Name: name}
		if *e < 0 {
			info.Class = t.classes[-1-*e]
		}
		if digits > 0 && len(t.preferred) > 0 {
			info.Preferred = t.preferred[number]
		}
		t.f.Regs = append(t.f.Regs, info)
		*e = regEntry(len(t.f.Regs))
	}
	return VReg(*e - 1), true
}

// cutNumber reads leading digits. Too large a number comes back above maxNumber.
func cutNumber(s string) (number, digits int) {
	for ; digits < len(s) && '0' <= s[digits] && s[digits] <= '9'; digits++ {
		number = min(number*10+int(s[digits]-'0'), maxNumber+1)
	}
	return number, digits
}

// classIndex returns a class's place in t.classes, or -1 if there is no such class.
func (t *regTable) classIndex(name string) int {
	for i, c := range t.classes {
		if c.Name == name {
			return i
		}
	}
	c := isa.LookupClass(name)
	if c == nil {
		return -1
	}
	t.classes = append(t.classes, c)
	return len(t.classes) - 1
}

// declare records a row of "registers:", and reports whether its class is known.
func (t *regTable) declare(number int, class, preferred string) bool {
	index := t.classIndex(class)
	*t.entry(number) = regEntry(-1 - index)
	if name, physical := strings.CutPrefix(preferred, "$"); physical {
		if t.preferred == nil {
			t.preferred = map[int]isa.Reg{}
		}
		t.preferred[number], _ = isa.ParseReg(name)
	}
	// GlobalISel leaves registers with a bank, or nothing, for a class.
	return index >= 0 || class == "_" || class == "sgpr" || class == "vgpr" || class == "agpr" || class == "vcc"
}

// declareRows reads rows in exactly llc's layout, which YAML would spend most
// of the run on. It returns where it stopped, and false if more rows follow.
func (t *regTable) declareRows(text string, offset int) (end int, complete bool) {
	const head = "  - { id: "
	for strings.HasPrefix(text[offset:], head) {
		rest, ok := t.declareRow(text[offset+len(head):])
		if !ok {
			return offset, false
		}
		offset = len(text) - len(rest)
	}
	return offset, sectionEnd(text, offset, t.f.header.indent, true) == offset
}

// declareRow reads one row from its id on, and returns the text after it.
func (t *regTable) declareRow(row string) (rest string, ok bool) {
	const (
		classKey  = ", class: "
		usualTail = ", preferred-register: '', flags: [  ] }\n"
	)
	number, digits := cutNumber(row)
	if digits == 0 || number > maxNumber || !strings.HasPrefix(row[digits:], classKey) {
		return "", false
	}
	row = row[digits+len(classKey):]
	comma := strings.IndexByte(row, ',')
	if comma < 0 {
		return "", false
	}
	class, tail := row[:comma], row[comma:]
	if strings.HasPrefix(tail, usualTail) {
		return tail[len(usualTail):], t.declare(number, class, "")
	}
	preferred, rest, ok := cutRowTail(tail)
	return rest, ok && t.declare(number, class, preferred)
}

// cutRowTail reads the end of a row that has a preference or was wrapped.
func cutRowTail(tail string) (preferred, rest string, ok bool) {
	tail, ok = strings.CutPrefix(strings.TrimLeft(tail[1:], " \n"), "preferred-register: '")
	if !ok {
		return "", "", false
	}
	preferred, tail, _ = strings.Cut(tail, "',")
	rest, ok = strings.CutPrefix(strings.TrimLeft(tail, " \n"), "flags: [  ] }\n")
	return preferred, rest, ok && !strings.ContainsAny(preferred, "'\n")
}

func (t *regTable) declareFromYAML(s *section) error {
	for _, row := range s.value.Content {
		number, err := strconv.ParseUint(field(row, "id").Value, 10, 31)
		if err != nil {
			return diag.Errorf(t.f.posAt(t.f.offsetOf(s, row)), "a register needs an id from 0 to %d", maxNumber)
		}
		class := field(row, "class")
		if !t.declare(int(number), class.Value, field(row, "preferred-register").Value) {
			if class.Line == 0 {
				class = row
			}
			return t.f.unknownClass(t.f.posAt(t.f.offsetOf(s, class)), class.Value)
		}
	}
	return nil
}

func (f *Func) unknownClass(pos diag.Pos, name string) error {
	return diag.Errorf(pos, "unknown register class %.80q%s", name, diag.Suggest(name, f.Target.Names().Classes)).
		SuspectRelease(f.source.Text)
}
