package driver

import (
	"regexp"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// When llc cuts a wide vector into pieces it often forgets the variable, but the
// pieces keep the vector's debug location and, if it was loaded, its pointer. The IR
// still says whose those are.

// An origin is the pointer of a load, or the debug location of any other instruction.
type origin struct{ pointer, location string }

var (
	pointerInIR = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`, ptr [^%,]*%([-\w.$]+)`)
	})
	pointerInMIR = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\(.*load .* from %ir\.([-\w.$]+)`)
	})
)

func originOf(location string, isLoad bool, text string, pointer *regexp.Regexp) origin {
	if !isLoad {
		return origin{location: location}
	}
	if match := pointer.FindStringSubmatch(text); match != nil {
		return origin{pointer: match[1]}
	}
	return origin{}
}

// nameByLocation names the writes that no DBG_VALUE has named.
func (u *Unit) nameByLocation(f *mir.Func) {
	if f.IR == nil {
		return
	}
	variables := variablesByOrigin(u.Module, f.IR)
	for in := range f.Instrs {
		if u.variables[in.Line] == "" && !in.Op.Is(isa.Debug) {
			u.variables[in.Line] = variables[originOf(in.Trailer("debug-location"), in.Op.Is(isa.Load), in.Text, pointerInMIR())]
		}
	}
}

func variablesByOrigin(m *mir.Module, f *llvmir.Func) map[origin]string {
	ir := m.IR
	names, depths := map[string]string{}, map[string]int{} // by value
	for record := range f.Records() {
		depth := len(ir.Locations(record.Debug))
		if names[record.Value] == "" || depth < depths[record.Value] {
			names[record.Value] = ir.VariableName(record.Variable)
			depths[record.Value] = depth
		}
	}
	variables := map[origin]string{}
	for in := range f.Instrs() {
		text := m.Source.Text[in.Start:in.End]
		from := originOf(in.Debug, ir.Opcode(in) == "load", text, pointerInIR())
		name := names[in.Result]
		if other, isShared := variables[from]; isShared && other != name {
			name = "" // all of a macro has one location, so that proves nothing
		}
		variables[from] = name
	}
	delete(variables, origin{})
	return variables
}

// forgetMatrixPHIs removes the debug records of PHIs, in functions with MFMAs. llc takes
// such a record for a reader that needs VGPRs, so it would change an accumulator's code.
// The PHI's register still gets its name from its other writes.
func forgetMatrixPHIs(ir *llvmir.Module) {
	for _, f := range ir.Funcs {
		if !f.Mentions(mfmaPrefix) {
			continue
		}
		isPHI := map[string]bool{}
		for in := range f.Instrs() {
			isPHI[in.Result] = ir.Opcode(in) == "phi"
		}
		for record := range f.Records() {
			if isPHI[record.Value] {
				f.Replace(record.Start, record.End, "")
			}
		}
	}
}
