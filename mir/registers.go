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
	numbered  []regEntry           // small numbers
	named     map[string]*regEntry // names, and numbers too large for the slice
	classes   []*isa.Class         // those seen; regEntry.class indexes it from 1
	preferred map[int]isa.Reg
}

type regEntry struct {
	reg   int32 // VReg + 1
	class int32
}

// entry returns the row for %number. The slice grows no larger than the
// function's text could fill.
func (t *regTable) entry(number int) *regEntry {
	t.f.nextNumber = max(t.f.nextNumber, number+1)
	if number >= len(t.numbered) {
		if number > (t.f.end-t.f.start)/8+1024 {
			return t.namedEntry(strconv.Itoa(number))
		}
		t.numbered = append(t.numbered, make([]regEntry, max(number+256, 2*len(t.numbered))-len(t.numbered))...)
	}
	if len(t.named) > 0 { // a large number may have come before the slice reached it
		if e, ok := t.named[strconv.Itoa(number)]; ok {
			return e
		}
	}
	return &t.numbered[number]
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
		e, number = t.namedEntry(name), -1
	case number > maxNumber:
		return 0, false
	default:
		e = t.entry(number)
	}
	if e.reg == 0 {
		info := RegInfo{Name: name}
		if e.class != 0 {
			info.Class = t.classes[e.class-1]
		}
		if len(t.preferred) > 0 {
			info.Preferred = t.preferred[number]
		}
		t.f.Regs = append(t.f.Regs, info)
		e.reg = int32(len(t.f.Regs))
	}
	return VReg(e.reg - 1), true
}

// cutNumber reads leading digits. Too large a number comes back above maxNumber.
func cutNumber(s string) (number, digits int) {
	for ; digits < len(s) && s[digits]-'0' < 10; digits++ {
		number = min(number*10+int(s[digits]-'0'), maxNumber+1)
	}
	return number, digits
}

// classIndex returns a class's place in t.classes, from 1, or 0 if there is no such class.
func (t *regTable) classIndex(name string) int32 {
	for i, c := range t.classes {
		if c.Name == name {
			return int32(i + 1)
		}
	}
	c := isa.LookupClass(name)
	if c == nil {
		return 0
	}
	t.classes = append(t.classes, c)
	return int32(len(t.classes))
}

// declare records a row of "registers:". The class "_" means none.
func (t *regTable) declare(number int, class, preferred string) bool {
	index := t.classIndex(class)
	t.entry(number).class = index
	if name, physical := strings.CutPrefix(preferred, "$"); physical {
		if t.preferred == nil {
			t.preferred = map[int]isa.Reg{}
		}
		t.preferred[number], _ = isa.ParseReg(name)
	}
	return index != 0 || class == "_" || class == "sgpr" || class == "vgpr" || class == "agpr" || class == "vcc"
}

// declareRows reads rows in exactly llc's layout, which YAML would spend most
// of the run on. It returns where it stopped, and false if more rows follow.
func (t *regTable) declareRows(text string, offset int) (end int, complete bool) {
	rest := text[offset:]
	for {
		end = len(text) - len(rest)
		row, ok := strings.CutPrefix(rest, "  - { id: ")
		if !ok {
			return end, sectionEnd(text, end, t.f.header.indent, true) == end
		}
		number, digits := cutNumber(row)
		row, ok = strings.CutPrefix(row[digits:], ", class: ")
		comma := strings.IndexByte(row, ',')
		if !ok || digits == 0 || number > maxNumber || comma < 0 {
			return end, false
		}
		class, preferred := row[:comma], ""
		if rest, ok = strings.CutPrefix(row[comma:], ", preferred-register: '', flags: [  ] }\n"); !ok {
			preferred, rest, ok = cutRowTail(row[comma:])
		}
		if !ok || !t.declare(number, class, preferred) {
			return end, false
		}
	}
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
