// Package irhint finds the register hints in LLVM IR and respells them.
//
// Stock LLVM compiles llvm.amdgcn.sched.vgpr as a call to an external function.
// So a hint travels as inline assembly that returns its operand, and whose text
// holds its place in a table:
//
//	%h = call i32 asm "; mirra.hint 7", "=v,0"(i32 %x)
package irhint

import (
	"strconv"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// A Hint is a row of the table.
type Hint struct {
	Bank     isa.Bank
	Register int64
	Strict   bool
	Fence    bool // not a hint at all; see Fenced
	// Unresolved says that Register and Strict are still for the optimizer to work out.
	Unresolved bool
	Pos        diag.Pos
}

// MarkerPrefix starts the text of the assembly. The row's number follows.
const MarkerPrefix = "; mirra.hint "

const (
	intrinsicPrefix = "llvm.amdgcn.sched."
	builtinPrefix   = "__builtin_amdgcn_sched_"
	twinPrefix      = "__clang_ocl_kern_imp_"
)

// A Module is IR whose hints have been found. Each method that returns IR
// edits the module, so call one of them, once.
type Module struct {
	IR    *llvmir.Module
	Hints []Hint // in the order of the text
	calls []call // one for each of Hints
	text  string
	lines *Lines

	indexing sync.Mutex
	flows    map[*llvmir.Func]*flow
}

// A call is a hint's instruction.
type call struct {
	llvmir.Instr
	fn   *llvmir.Func
	row  int          // of the table that Find was given, if it is a marker
	args []llvmir.Arg // the value; then the register and strictness, unless the table has them
}

// Find reads the hints of a module: calls to the intrinsics, to the functions
// that stand for clang's builtins, and to assembly that names a row of table.
func Find(ir *llvmir.Module, table []Hint, lines *Lines) (*Module, error) {
	m := &Module{IR: ir, text: ir.String(), lines: lines}
	if !mentionsHint(m.text) {
		return m, nil
	}
	for _, f := range ir.Funcs {
		for in := range f.Instrs() {
			if !mentionsHint(m.text[in.Start:in.End]) {
				continue
			}
			if err := m.read(f, in, table); err != nil {
				return nil, err
			}
		}
	}
	m.placeAtCallSites()
	lines.Variable = m.Variable
	return m, nil
}

func mentionsHint(text string) bool {
	for bank := range isa.Bank(isa.NumBanks) {
		if strings.Contains(text, intrinsicPrefix+bank.String()) || strings.Contains(text, builtinPrefix+bank.String()) {
			return true
		}
	}
	return strings.Contains(text, MarkerPrefix)
}

// bankOf recognises the name of an intrinsic, or the mangled name of a builtin.
func bankOf(callee string) (isa.Bank, bool) {
	for bank := range isa.Bank(isa.NumBanks) {
		builtin := builtinPrefix + bank.String()
		mangled := "_Z" + strconv.Itoa(len(builtin)) + builtin
		if strings.HasPrefix(callee+".", intrinsicPrefix+bank.String()+".") || strings.HasPrefix(callee, mangled) {
			return bank, true
		}
	}
	return 0, false
}

func (m *Module) read(f *llvmir.Func, in llvmir.Instr, table []Hint) error {
	site, isCall := m.IR.CallSite(in)
	var h Hint
	var isHint bool
	var n uint64
	if row, isMarker := strings.CutPrefix(site.Callee, MarkerPrefix); isMarker && site.IsAsm {
		var err error
		if n, err = strconv.ParseUint(row, 10, 31); err != nil || int(n) >= len(table) {
			return diag.Errorf(m.lines.OfInstr(f, in),
				"this assembly stands for a hint of another run of mirra; compile the original input")
		}
		h = table[n]
		// Inlining and unrolling make many hints of one builtin, each with its own place.
		if pos, ok := m.lines.resolve(locations(m.IR, in.Debug)); ok && len(site.Args) == 3 {
			h.Pos = pos
		}
	} else if h.Bank, isHint = bankOf(site.Callee); isHint && !site.IsAsm {
		h.Pos = m.lines.OfInstr(f, in)
		isCall = isCall && len(site.Args) == 3
	} else if !isCall && strings.Contains(m.text[in.Start:in.End], "@"+intrinsicPrefix) {
		return diag.Errorf(m.lines.OfInstr(f, in), "a hint intrinsic can only be called directly")
	} else {
		return nil
	}
	if !isCall || len(site.Args) != 1 && len(site.Args) != 3 || site.Args[0].Value == "" {
		return diag.Errorf(h.Pos, "a hint takes a value, a register number and its strictness: (T %%v, i32 42, i32 1)")
	}
	if squeeze(site.Type) != squeeze(site.Args[0].Type) {
		return diag.Errorf(h.Pos, "a hint returns its value, so it cannot take %.80s and return %.80s",
			site.Args[0].Type, site.Type)
	}
	m.Hints, m.calls = append(m.Hints, h), append(m.calls, call{in, f, int(n), site.Args})
	return nil
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// resolve reads each hint's constants. Before clang has optimized, they may
// still be expressions.
func (m *Module) resolve() (err error) {
	for i, c := range m.calls {
		if len(c.args) == 1 {
			continue
		}
		h := &m.Hints[i]
		register, isRegister := constant(c.args[1])
		strict, isStrict := constant(c.args[2])
		h.Register, h.Strict = register, strict != 0
		h.Unresolved = !isRegister || !isStrict
		if h.Unresolved && err == nil {
			err = diag.Errorf(h.Pos, "a hint's register number and strictness must be integer constants")
		}
	}
	return err
}

func constant(a llvmir.Arg) (int64, bool) {
	switch a.Value {
	case "true":
		return 1, true
	case "false", "zeroinitializer":
		return 0, true
	}
	n, err := strconv.ParseInt(a.Value, 10, 64)
	return n, err == nil
}

// replace puts instructions in the place of a call. The last defines its result.
// They share its first line, so that LLVM's line numbers stay the user's.
func (m *Module) replace(c call, debug string, instrs ...string) {
	if c.Result != "" {
		instrs[len(instrs)-1] = c.Result + " = " + instrs[len(instrs)-1]
	}
	if debug != "" {
		debug = ", !dbg " + debug
	}
	text := strings.Join(instrs, debug+" ") + debug
	missing := strings.Count(m.text[c.Start:c.End], "\n") - strings.Count(text, "\n")
	c.fn.Replace(c.Start, c.End, text+strings.Repeat("\n", max(missing, 0)))
}
