package check

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A term is one dword of the result of an instruction that may be recomputed.
// Two terms are equal if their operation is, and their arguments are.
type term struct {
	operation int32 // the opcode and its other operands, numbered
	dword     int64 // of the result; for a scalar load, its byte offset
	args      []value
	size      int // as a tree; above maxTermSize if it holds a value made in its segment
	in        *mir.Instr
}

// maxTermSize bounds the terms that a demand carries between segments. A
// faulty loop could otherwise grow one for ever.
const maxTermSize = 256

type terms struct {
	all        []term
	operations map[string]int32
	rebuilt    map[string]value // the results of substitute, which must repeat for loops to end
	key        []byte
}

func (t *terms) term(v value) *term { return &t.all[uint32(v)] }

// recomputedRole returns the role of an anchor when values may be recomputed.
func (c *checker) recomputedRole(s *side, in *mir.Instr) role {
	op := in.Op
	if op.Defs != 1 || !in.Ops[0].IsReg() {
		return anchor
	}
	switch op.Name {
	case "S_MOV_B32", "S_MOV_B64", "V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_PSEUDO", "V_MOV_B64_e32",
		"V_ACCVGPR_READ_B32_e64", "V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_MOV_B32":
		if s.isPlainCopy(in) {
			return copying
		}
	}
	pure := op.Is(isa.Remat) && !op.Is(isa.Store|isa.SideEffects|isa.Convergent|isa.Terminator|isa.DPP) &&
		len(op.ImplicitDefs) == 0 && isStorage(&in.Ops[0]) &&
		(!op.Is(isa.Load) || strings.Contains(in.Memory(), "invariant load") && !strings.Contains(in.Memory(), "volatile"))
	if op.Name == "COPY" { // to or from SCC
		pure = isStorage(&in.Ops[0]) || in.Ops[0].Phys.Base == isa.SCC
	}
	// SDWA keeps part of its result through a tied implicit operand.
	if _, keepsPart := in.Ops[len(in.Ops)-1].TiedTo(); pure && !keepsPart && c.recomputed(op) {
		return recomputable
	}
	return anchor
}

// isScalarLoad recognises the loads that llc narrows to the dwords it needs.
func isScalarLoad(op *isa.Opcode) bool {
	name := strings.TrimSuffix(op.Name, "_ec")
	rest, ok := strings.CutPrefix(name, "S_LOAD_DWORD")
	return ok && strings.TrimLeft(rest, "X0123456789") == "_IMM"
}

// appendTerms appends the result of a recomputable instruction.
func (c *checker) appendTerms(values []value, s *side, in *mir.Instr) []value {
	first, width := s.place(in, &in.Ops[0])
	t, stride := term{in: in}, int64(1)
	offset, narrowable := in.Imm(2)
	if narrowable = narrowable && isScalarLoad(in.Op); narrowable {
		c.key, t.dword, stride = append(c.key[:0], "S_LOAD"...), offset, 4
		if s.Target.Generation < 8 { // its offsets count dwords
			stride = 1
		}
	} else {
		c.key = append(c.key[:0], in.Op.Name...)
	}
	for i := 1; i < len(in.Ops) && !in.Ops[i].Is(mir.Implicit); i++ {
		c.key = append(c.key, ',')
		switch o := &in.Ops[i]; {
		case o.IsReg():
			t.args = c.appendValues(t.args, s, in, o)
			// A scalar register cannot replace a vector one: few may be read at once.
			source, _ := s.place(in, o)
			c.key = strconv.AppendBool(strconv.AppendInt(append(c.key, '$'), int64(len(t.args)), 10), c.perThread[source])
		case o.Kind == mir.StackRef:
			object := s.object(o.StackID())
			c.key, object.addressedBy = strconv.AppendInt(append(c.key, '%'), int64(object.rank), 10), in
		case !narrowable || i != 2:
			c.key = append(c.key, in.OperandText(i)...)
		}
	}
	for _, r := range in.Op.ImplicitUses {
		// Exec only picks the threads that get a vector result.
		if r = s.implied(r); !r.IsExec() || !c.perThread[first] {
			for u := r.Base; u < r.End(); u++ {
				t.args = append(t.args, c.read(s.units+loc(u)))
			}
		}
	}
	if c.operations == nil {
		c.operations, c.rebuilt = map[string]int32{}, map[string]value{}
	}
	var known bool
	if t.operation, known = c.operations[string(c.key)]; !known {
		t.operation = int32(len(c.operations))
		c.operations[string(c.key)] = t.operation
	}
	for range width {
		values, t.dword = append(values, c.addTerm(t)), t.dword+stride
	}
	return values
}

func (t *terms) addTerm(made term) value {
	made.size = 1
	for _, arg := range made.args {
		switch arg.kind() {
		case computed:
			made.size += t.term(arg).size
		case result:
			made.size += maxTermSize
		default:
			made.size++
		}
	}
	made.size = min(made.size, math.MaxInt16)
	t.all = append(t.all, made)
	return computed | value(len(t.all)-1)
}

// substitute replaces the incoming values in v.
func (t *terms) substitute(v value, replace func(leaf value) value) value {
	if v.kind() == incoming {
		return replace(v)
	}
	if v.kind() != computed {
		return v
	}
	made, changed := *t.term(v), false
	old := made.args
	made.args = make([]value, len(old))
	for i, arg := range old {
		made.args[i] = t.substitute(arg, replace)
		changed = changed || made.args[i] != arg
	}
	if !changed {
		return v
	}
	t.key = binary.AppendVarint(binary.AppendVarint(t.key[:0], int64(made.operation)), made.dword)
	for _, arg := range made.args {
		t.key = binary.LittleEndian.AppendUint64(t.key, uint64(arg))
	}
	same, ok := t.rebuilt[string(t.key)]
	if !ok {
		same = t.addTerm(made)
		t.rebuilt[string(t.key)] = same
	}
	return same
}

func (c *checker) equateTerms(cl claim, use int32) {
	b, a := c.term(cl.before), c.term(cl.after)
	if b.operation != a.operation || b.dword != a.dword {
		c.refute(fault{claim: cl, use: use})
	} else if c.isNew(cl) {
		for i := range b.args {
			c.equate(claim{b.args[i], a.args[i], cl.segment}, use, true)
		}
	}
}

// recounted returns a test for the opcodes that some block has more or fewer of than it had.
func recounted(before, after *mir.Func) func(*isa.Opcode) bool {
	changed, surplus := map[*isa.Opcode]bool{}, map[*isa.Opcode]int{}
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
