package check

import (
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An allocator may delete an instruction and repeat it where its result is
// needed. Such an instruction is a move, and its result a term.

// repeatedRole returns the role of an instruction whose opcode AFTER may repeat.
func (s *side) repeatedRole(in *mir.Instr) role {
	if in.Op.Defs != 1 || !in.Ops[0].IsReg() {
		return anchor
	}
	switch in.Op.Name {
	case "S_MOV_B32", "S_MOV_B64", "V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_PSEUDO", "V_MOV_B64_e32",
		"V_ACCVGPR_READ_B32_e64", "V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_MOV_B32":
		if s.isPlainCopy(in) {
			return copying
		}
	}
	// SDWA keeps part of its result through a tied implicit operand.
	_, keepsPart := in.Ops[len(in.Ops)-1].TiedTo()
	if keepsPart || !isPure(in) {
		return anchor
	}
	return repeatable
}

// isPure reports whether the result of in depends on its operands alone, and it does nothing else.
func isPure(in *mir.Instr) bool {
	op := in.Op
	switch {
	case op.Name == "COPY": // to or from SCC
		return isStorage(&in.Ops[0]) || in.Ops[0].Phys.Base == isa.SCC
	case !op.Is(isa.Remat) && !isScalarLoad(op):
		return false
	case op.Is(isa.Store | isa.SideEffects | isa.Convergent | isa.Terminator | isa.DPP):
		return false
	case len(op.ImplicitDefs) > 0 || !isStorage(&in.Ops[0]):
		return false
	case op.Is(isa.Load):
		return strings.Contains(in.Memory(), "invariant load") && !strings.Contains(in.Memory(), "volatile")
	}
	return true
}

// The operands of a scalar load.
const (
	loadAddress = 1
	loadOffset  = 2
)

// isScalarLoad recognises the loads that an allocator may narrow to the dwords it needs.
func isScalarLoad(op *isa.Opcode) bool {
	if !op.Is(isa.SMEM) {
		return false
	}
	name := strings.TrimSuffix(op.Name, "_ec")
	rest, ok := strings.CutPrefix(name, "S_LOAD_DWORD")
	return ok && strings.TrimLeft(rest, "X0123456789") == "_IMM"
}

// appendTerms appends the result of a repeatable instruction.
func (c *checker) appendTerms(values []value, s *side, in *mir.Instr) []value {
	const dwordBytes = 4
	t := term{in: in}
	offset, isNumber := in.Imm(loadOffset)
	narrows := isNumber && isScalarLoad(in.Op)
	if narrows {
		t.offset = offset
		if s.Target.Generation < 8 { // its offsets count dwords
			t.offset *= dwordBytes
		}
	}
	t.args = c.argumentsOf(s, in)
	t.operation = c.operationOf(s, in, narrows)
	for range s.placeOf(in, &in.Ops[0]).parts {
		values = append(values, c.addTerm(t))
		t.offset += int64(dwordBytes / c.perDword)
	}
	return values
}

// argumentsOf returns the values that a repeatable instruction reads.
func (c *checker) argumentsOf(s *side, in *mir.Instr) (args []value) {
	for i := 1; i < len(in.Ops) && !in.Ops[i].Is(mir.Implicit); i++ {
		if o := &in.Ops[i]; o.IsReg() {
			args = c.appendValues(args, s, in, o)
		}
	}
	hasVectorResult := c.isPerThread(s.placeOf(in, &in.Ops[0]).first)
	for _, r := range in.Op.ImplicitUses {
		if r.IsExec() && hasVectorResult {
			continue // it only picks the threads that get the result
		}
		p := s.placeOfReg(s.implied(r))
		for l := p.first; l < p.end(); l++ {
			args = append(args, c.read(l))
		}
	}
	return args
}

// operationOf numbers all that matters about a repeatable instruction but its arguments.
func (c *checker) operationOf(s *side, in *mir.Instr, narrows bool) int32 {
	name := in.Op.Name
	if narrows {
		name = "S_LOAD"
	}
	key := c.key[:0]
	key = append(key, name...)
	for i := 1; i < len(in.Ops) && !in.Ops[i].Is(mir.Implicit); i++ {
		key = append(key, ',')
		switch o := &in.Ops[i]; {
		case o.IsReg():
			p := s.placeOf(in, o)
			key = strconv.AppendInt(append(key, '$'), int64(p.parts), 10)
			// A scalar register cannot replace a vector one: few may be read at once.
			key = strconv.AppendBool(key, c.isPerThread(p.first))
		case o.Kind == mir.StackRef:
			object := s.object(o.StackID())
			object.addressedBy = in
			key = strconv.AppendInt(append(key, '%'), int64(object.rank), 10)
		case !narrows || i != loadOffset:
			key = append(key, s.literal(in, i)...)
		}
	}
	c.key = key
	return c.numberOperation()
}

// losesAddress reports whether AFTER's load overwrites its address, although
// BEFORE's may not: after a page fault the hardware runs such a load again.
func losesAddress(b, a *mir.Instr) bool {
	if !isScalarLoad(b.Op) || !b.Ops[0].Is(mir.EarlyClobber) {
		return false
	}
	result := a.Ops[0].Phys
	return result.Width > 1 && result.Overlaps(a.Ops[loadAddress].Phys)
}

// recounted returns a test for the opcodes that some block has more or fewer of than it had.
func recounted(before, after *mir.Func) func(*isa.Opcode) bool {
	changed := map[*isa.Opcode]bool{}
	surplus := map[*isa.Opcode]int{}
	for i, b := range before.Blocks {
		clear(surplus)
		for _, in := range b.Instrs {
			surplus[in.Op]--
		}
		for _, in := range after.Blocks[i].Instrs {
			surplus[in.Op]++
		}
		for op, n := range surplus {
			changed[op] = changed[op] || n != 0
		}
	}
	return func(op *isa.Opcode) bool { return changed[op] || isScalarLoad(op) }
}
