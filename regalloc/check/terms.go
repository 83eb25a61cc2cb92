package check

import (
	"encoding/binary"
	"math"

	"github.com/mirra-project/mirra/mir"
)

// A term is one part of the result of a repeatable instruction. Two terms are
// equal if their operations and offsets are, and their arguments are.
type term struct {
	operation int32 // the opcode and its other operands, numbered
	size      int32 // as a tree; above maxTermSize if it holds a value made in its segment
	offset    int64 // in bytes: within the result, or for a scalar load from its address
	args      []value
	in        *mir.Instr
}

// maxTermSize bounds the terms that a demand carries between segments. A
// faulty loop could otherwise grow one for ever.
const maxTermSize = 256

type terms struct {
	all        []term
	operations map[string]int32
	rebuilt    map[termKey]value // the results of substitute, which must repeat for loops to end
	key        []byte            // scratch, for the two maps
}

// A termKey is an instruction, and the offset and arguments of one of its terms.
type termKey struct {
	in   *mir.Instr
	rest string
}

func (t *terms) term(v value) *term { return &t.all[uint32(v)] }

// numberOperation returns the number of the operation that t.key describes.
func (t *terms) numberOperation() int32 {
	if t.operations == nil {
		t.operations = map[string]int32{}
		t.rebuilt = map[termKey]value{}
	}
	number, known := t.operations[string(t.key)]
	if !known {
		number = int32(len(t.operations))
		t.operations[string(t.key)] = number
	}
	return number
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
	made := *t.term(v)
	old := made.args
	made.args = make([]value, len(old))
	changed := false
	for i, arg := range old {
		made.args[i] = t.substitute(arg, replace)
		changed = changed || made.args[i] != arg
	}
	if !changed {
		return v
	}
	t.key = binary.AppendVarint(t.key[:0], made.offset)
	for _, arg := range made.args {
		t.key = binary.LittleEndian.AppendUint64(t.key, uint64(arg))
	}
	key := termKey{made.in, string(t.key)}
	same, ok := t.rebuilt[key]
	if !ok {
		same = t.addTerm(made)
		t.rebuilt[key] = same
	}
	return same
}

func (c *checker) equateTerms(cl claim, use int32) {
	b, a := c.term(cl.before), c.term(cl.after)
	switch {
	case b.operation != a.operation || b.offset != a.offset:
		c.refute(fault{claim: cl, use: use})
	case losesAddress(b.in, a.in):
		c.fail(c.describeOverlap(b.in, a.in, loadAddress, a.in.Ops[0].Phys))
	case c.isNew(cl):
		if b.in.Op == a.in.Op {
			c.checkRelated(b.in, a.in)
		}
		for i := range b.args {
			c.equate(claim{b.args[i], a.args[i], cl.segment}, use, true)
		}
	}
}
