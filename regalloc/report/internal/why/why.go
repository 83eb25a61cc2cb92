// Package why answers two questions about a recorded allocation, in the terms of
// the user's file: what is live at the peak, and what caused each spill.
//
//	why.go     from a dword to the variable that it holds
//	peak.go    the variables that are live where a bank is fullest
//	spills.go  the spilled dwords, gathered by variable
//	cause.go   what drove a dword from its register
package why

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Place is a line of the user's source.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// PlaceOf returns the line of a position.
func PlaceOf(pos diag.Pos) Place { return Place{pos.File, pos.Line} }

// From names a place for a reader of some file.
func (p Place) From(file string) string {
	if p.File == file {
		return "line " + strconv.Itoa(p.Line)
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// A Site is a place, its text, and the calls that it was inlined into.
type Site struct {
	Place
	Source     string  `json:"source"`
	CalledFrom []Place `json:"called_from"`
}

func siteOf(pos diag.Pos) Site {
	site := Site{Place: PlaceOf(pos), Source: strings.TrimSpace(pos.Source), CalledFrom: []Place{}}
	for call := pos.Caller; call != nil; call = call.Caller {
		site.CalledFrom = append(site.CalledFrom, PlaceOf(*call))
	}
	return site
}

// A Variable is some dwords that the user knows by one name.
type Variable struct {
	// Name is the source's, or the register's in MIR. It is "" for the temporaries
	// of a line, which count as one variable.
	Name      string `json:"name"`
	Defined   Site   `json:"defined"`
	Registers int    `json:"registers"`
}

// A variableKey is equal for the dwords of one variable.
type variableKey struct {
	name string
	at   Place
}

func (v *Variable) key() variableKey {
	if v.Name != "" {
		return variableKey{name: v.Name}
	}
	return variableKey{at: v.Defined.Place}
}

// A namer finds the variables of one function.
type namer struct {
	f       *trace.Function
	file    string
	results map[int32]*mir.Operand // of each line of the input
}

func newNamer(f *trace.Function) *namer {
	return &namer{f: f, file: f.Locate(nil).File}
}

func (n *namer) placeAt(c *code.Code, at code.Point) Place {
	return PlaceOf(n.f.Locate(c.InstrAt(at)))
}

// irResult matches a line of LLVM IR or MLIR, which names its own value.
var irResult = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(%[-\w.$]+) = `)
})

// variable returns what a dword holds at a point.
func (n *namer) variable(c *code.Code, d code.Dword, at code.Point) Variable {
	d, writer := origin(c, d, at)
	v := Variable{Defined: siteOf(n.f.Locate(writer))}
	switch {
	case writer == nil && d.Value == code.Fixed:
		v.Name = isa.Reg{Base: isa.Unit(d.N), Width: 1}.MIR()
	case n.f.Variable == nil:
		v.Name = n.register(c, d, writer)
	case writer != nil:
		v.Name = n.sourceName(c, d, writer, at)
	}
	if match := irResult().FindStringSubmatch(v.Defined.Source); v.Name == "" && match != nil {
		v.Name = match[1]
	}
	return v
}

// sourceName asks the debug information about a write or, since a variable of a loop
// is often described only once, about the dword's other writes.
func (n *namer) sourceName(c *code.Code, d code.Dword, writer *mir.Instr, at code.Point) string {
	if name := n.f.Variable(writer); name != "" {
		return name
	}
	if d.Value == code.Fixed {
		return n.hintedName(c, d, at)
	}
	v := &c.Values[d.Value]
	for _, ref := range v.Refs {
		r := &c.Refs[ref]
		in := c.InstrAt(r.Point)
		if !writes(r, d) || in == nil || c.StepOf(r).Added || r.Is(code.Transfer) {
			continue
		}
		if name := n.f.Variable(in); name != "" {
			return name
		}
	}
	return ""
}

// hintedName returns the variable of the hint that holds a register at a point.
func (n *namer) hintedName(c *code.Code, d code.Dword, at code.Point) string {
	write := lastWrite(c, d, at)
	for _, ref := range c.Values[code.Fixed].Refs {
		r := &c.Refs[ref]
		if write == nil || r.Point <= write.Point || !r.Spans(d.N) {
			continue
		}
		if writes(r, d) {
			break
		}
		reader := c.InstrAt(r.Point)
		isReader := func(h trace.Verdict) bool { return h.Instr.Line == reader.Line }
		if reader != nil && slices.ContainsFunc(n.f.Hints, isReader) {
			return n.f.Variable(reader)
		}
	}
	return ""
}

// register names a dword as the input's MIR does. One that a pass made, or that a pin
// took in, goes by the result of the line that wrote it.
func (n *namer) register(c *code.Code, d code.Dword, writer *mir.Instr) string {
	input := n.f.Before
	if reg := c.Values[d.Value].Reg; d.Value != code.Fixed && int(reg) < len(input.Regs) {
		return input.RegName(reg)
	}
	if n.results == nil {
		n.results = map[int32]*mir.Operand{}
		for in := range input.Instrs {
			if len(in.Ops) > 0 && in.Ops[0].Is(mir.Def) {
				n.results[in.Line] = &in.Ops[0]
			}
		}
	}
	if writer == nil || n.results[writer.Line] == nil {
		return ""
	}
	result := n.results[writer.Line]
	if result.Kind == mir.Physical {
		return result.Phys.MIR()
	}
	return input.RegName(result.VReg())
}

// origin goes back through the allocator's own moves to the instruction that wrote
// what a dword holds at a point. That is nil for a register that is live on entry.
func origin(c *code.Code, d code.Dword, at code.Point) (code.Dword, *mir.Instr) {
	const mostMoves = 32 // in a loop they may go round
	for range mostMoves {
		write := lastWrite(c, d, at)
		if write == nil {
			break
		}
		isOwnMove := write.Is(code.Transfer) || c.StepOf(write).Added
		if !isOwnMove || write.Partner == code.None {
			return d, c.InstrAt(write.Point)
		}
		source := &c.Refs[write.Partner]
		d, at = source.First(), source.Point-1
	}
	return d, nil
}

func writes(r *code.Ref, d code.Dword) bool {
	return r.Is(code.Def) && !r.Is(code.Undefines) && r.Spans(d.N)
}

// lastWrite returns the last write of a dword up to a point.
func lastWrite(c *code.Code, d code.Dword, at code.Point) *code.Ref {
	for _, ref := range slices.Backward(c.Values[d.Value].Refs) {
		r := &c.Refs[ref]
		if r.Point <= at+1 && (r.Point <= at || r.Is(code.Transfer|code.Early)) && writes(r, d) {
			return r
		}
	}
	return nil
}

// An identity is a dword of a virtual register. It outlasts spills and splits.
type identity struct {
	reg mir.VReg
	n   int16
}

func identityOf(c *code.Code, d code.Dword) identity {
	v := &c.Values[d.Value]
	return identity{v.Reg, v.RegOffset + d.N}
}
