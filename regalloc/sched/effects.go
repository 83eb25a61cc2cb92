package sched

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A resources is a set of things, other than registers, that instructions read
// and write. The graph orders them as it does dwords.
type resources uint8

const (
	globalMemory resources = 1 << iota
	localMemory
	privateMemory
	// counters is written by a wait and read by every access, since a wait counts those before it.
	counters
	// programOrder is written by side effects, barriers, fences, and volatile and
	// atomic accesses. Whatever must not pass those reads it.
	programOrder

	numResources = iota
	anyMemory    = globalMemory | localMemory | privateMemory
)

// The bits of mir.Instr.AsmEffects that order inline assembly: side effects,
// loads, stores and convergence.
const asmOrdered = 1 | 8 | 16 | 32

// effects returns the resources that in reads and writes.
func effects(in *mir.Instr) (reads, writes resources) {
	switch op := in.Op; {
	case isWait(in):
		return 0, programOrder | counters
	case op.Is(isa.SideEffects), strings.HasPrefix(op.Name, "LIFETIME_"):
		return 0, programOrder
	case in.IsInlineAsm():
		if in.AsmEffects()&asmOrdered != 0 {
			return 0, programOrder
		}
	case op.Is(isa.Load | isa.Store):
		reads, writes = memoryEffects(in)
		return reads | counters, writes
	case op.Is(isa.FPExcept) && !strings.Contains(in.Text, " nofpexcept "):
		return programOrder, 0
	}
	return 0, 0
}

// memoryEffects reads memory operands such as
//
//	:: (volatile load (s32) from %ir.p, align 8, addrspace 1)
//
// Two accesses to one address space are always taken to overlap. An access that
// says nothing about itself, or nothing that we can read, may be anything.
func memoryEffects(in *mir.Instr) (reads, writes resources) {
	text := strings.TrimRight(strings.TrimLeft(in.Memory(), ": \t("), ") \t")
	for operand := range strings.SplitSeq(text, "), (") {
		var invariant, dereferenceable, understood bool
	words:
		for word := range strings.SplitSeq(operand, " ") {
			switch word {
			case "load", "store":
				understood = true
			case "invariant":
				invariant = true
			case "dereferenceable":
				dereferenceable = true
			case "volatile", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst":
				return 0, programOrder
			case "from", "into", "on": // names follow, which may be any word
				break words
			}
		}
		switch {
		case !understood:
			return 0, programOrder
		case in.Op.Is(isa.Load) && in.Op.Is(isa.Store): // it may load from one space and store to another
			reads, writes = programOrder, anyMemory
		case in.Op.Is(isa.Store):
			reads, writes = programOrder, writes|addressSpace(operand)
		case !invariant:
			reads |= programOrder | addressSpace(operand)
		case !dereferenceable:
			reads |= programOrder
		}
	}
	return reads, writes
}

func addressSpace(operand string) resources {
	rest, last := operand[:len(operand)-1], operand[len(operand)-1]
	if strings.HasSuffix(rest, ", addrspace ") {
		switch last {
		case '1', '4', '6', '7', '8', '9': // global, constant and buffer pointers
			return globalMemory
		case '3':
			return localMemory
		case '5':
			return privateMemory
		}
	}
	return anyMemory
}

// isWall reports whether in, though inside a region, must stay where it is with
// nothing moving across it. waitsGuard is the result of waitsGuardRegisters.
func isWall(in *mir.Instr, waitsGuard bool) bool {
	name := in.Op.Name
	switch name {
	case "PHI", "SCHED_BARRIER", "SI_MASKED_UNREACHABLE":
		return true
	case "S_NOP", "V_NOP_e32", "V_NOP_e64", "S_CLAUSE", "S_DELAY_ALU", "S_SET_VGPR_MSB", "S_SET_GPR_IDX_IDX":
		return true // these speak of the instructions around them
	case "S_GETPC_B64":
		return !in.InBundle
	case "S_ADD_U32", "S_ADDC_U32", "S_ADD_U64": // a relocation assumes its distance from S_GETPC_B64
		return !in.InBundle && strings.Contains(in.Text, "target-flags(")
	}
	if in.IsInlineAsm() { // it may be guarding the results of earlier statements, which it need not name
		text := strings.ToLower(in.OperandText(0))
		return strings.Contains(text, "s_wait") || strings.Contains(text, "_nop")
	}
	return strings.HasPrefix(name, "S_WAIT") && (waitsGuard || !isWait(in))
}

// isWait recognises a wait for memory accesses.
func isWait(in *mir.Instr) bool {
	name := in.Op.Name
	return strings.HasPrefix(name, "S_WAIT") && strings.Contains(name, "CNT") && !strings.Contains(name, "DEPCTR")
}

// waitsGuardRegisters reports whether a wait in f may stand between a load and a
// read of its result. llc adds such waits only after allocation, except for the
// loads in inline asm, which it cannot see. Any other wait orders only memory.
func waitsGuardRegisters(f *mir.Func) bool {
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Instrs, (*mir.Instr).IsInlineAsm) {
			return true
		}
	}
	return len(f.Regs) == 0
}

// fixesOrder reports whether in asks for an arrangement of its whole region, or
// counts instructions that a new order would change.
func fixesOrder(in *mir.Instr) bool {
	switch in.Op.Name {
	case "SCHED_GROUP_BARRIER", "IGLP_OPT", "S_DELAY_ALU":
		return true
	case "S_CLAUSE":
		return !in.InBundle
	}
	return false
}
