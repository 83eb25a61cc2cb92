package check

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An access is a read or a write of a virtual register that can hold the value of a strict hint.
type access struct {
	in           *mir.Instr
	block, index int32
	operand      int
	defines      bool
	binds        bool // a read that must name the hinted register
}

func (a *access) op() *mir.Operand { return &a.in.Ops[a.operand] }

// order sorts accesses by their place in the code. An instruction reads before it writes.
func (a *access) order() int64 {
	order := int64(a.block)<<32 | int64(a.index)<<1
	if a.defines {
		order++
	}
	return order
}

// findAccesses returns, by register and in order, the accesses to the results of
// strict hints and to their copies.
func (c *checker) findAccesses() [][]access {
	hinted, needed := c.hintedRegisters(), c.neededRegisters()
	accesses := make([][]access, len(c.before.Regs))
	for _, b := range c.before.Blocks {
		if !c.reachable[b.Index] {
			continue
		}
		for i, in := range b.Instrs {
			for k := range in.Ops {
				o := &in.Ops[k]
				if o.Kind != mir.Virtual || !hinted[o.VReg()] {
					continue
				}
				if a, ok := c.accessOf(b, i, k, needed); ok {
					accesses[o.VReg()] = append(accesses[o.VReg()], a)
				}
			}
		}
	}
	for _, all := range accesses {
		slices.SortStableFunc(all, func(a, b access) int { return cmp.Compare(a.order(), b.order()) })
	}
	return accesses
}

func (c *checker) accessOf(b *mir.Block, i, operand int, needed []bool) (access, bool) {
	in := b.Instrs[i]
	o, r := &in.Ops[operand], c.roleOf(&c.before, in)
	a := access{in: in, block: int32(b.Index), index: int32(i), operand: operand, defines: o.Is(mir.Def)}
	switch {
	case r == ignored:
		return a, false
	case a.defines:
		return a, true
	case readsNothing(in, operand) || c.isOptional(in, r) && !needed[in.Ops[0].VReg()]:
		return a, false
	case r == phi: // it reads at the end of the predecessor
		if operand+1 == len(in.Ops) || in.Ops[operand+1].Kind != mir.BlockRef {
			return a, false
		}
		pred := c.before.Blocks[in.Ops[operand+1].Block()]
		a.block = int32(pred.Index)
		a.index = int32(pred.FirstTerminator())
		return a, c.reachable[pred.Index]
	}
	_, tied := o.TiedTo()
	a.binds = (r == anchor || r == repeatable) && !tied && !namesPartOfTuple(in.Op)
	return a, true
}

// isOptional reports whether in matters only if its result does.
func (c *checker) isOptional(in *mir.Instr, r role) bool {
	onlyMoves := r == copying || r == phi || r == assembles
	return onlyMoves && in.Ops[0].Kind == mir.Virtual && (!in.Op.Is(isa.Hint) || c.hints.strict[in].Width == 0)
}

// renames reports whether in gives a value a second name, as llc does by itself.
// A copy that depends on exec, or that changes the bank, makes a new value.
func (c *checker) renames(in *mir.Instr) bool {
	if in.Op.Name != "COPY" || len(in.Ops) != 2 {
		return false
	}
	to, from := &in.Ops[0], &in.Ops[1]
	return to.Kind == mir.Virtual && from.Kind == mir.Virtual && c.before.Banks(to)&c.before.Banks(from) != 0 &&
		c.before.placeOf(in, to).parts == c.before.placeOf(in, from).parts
}

// hintedRegisters marks the results of strict hints, and their copies.
func (c *checker) hintedRegisters() []bool {
	s := newSpread(len(c.before.Regs))
	for in := range c.hints.strict {
		if in.Ops[0].Kind == mir.Virtual {
			s.mark(in.Ops[0].VReg())
		}
	}
	for _, b := range c.before.Blocks {
		for _, in := range b.Instrs {
			if c.renames(in) {
				s.link(in.Ops[1].VReg(), in.Ops[0].VReg())
			}
		}
	}
	return s.finish()
}

// neededRegisters marks the virtual registers that reach an anchor, a physical
// register or a strict hint. A copy into any other may vanish, and is no read.
func (c *checker) neededRegisters() []bool {
	s := newSpread(len(c.before.Regs))
	for _, b := range c.before.Blocks {
		for _, in := range b.Instrs {
			r := c.roleOf(&c.before, in)
			if r == ignored || !c.reachable[b.Index] {
				continue
			}
			isOptional := c.isOptional(in, r)
			for k := range in.Ops {
				switch o := &in.Ops[k]; {
				case o.Kind != mir.Virtual || o.Is(mir.Def) || readsNothing(in, k):
				case isOptional:
					s.link(in.Ops[0].VReg(), o.VReg())
				default:
					s.mark(o.VReg())
				}
			}
		}
	}
	return s.finish()
}

// A spread marks virtual registers, and all to which links lead from them.
type spread struct {
	marked []bool
	links  map[mir.VReg][]mir.VReg
	next   []mir.VReg
}

func newSpread(registers int) *spread {
	return &spread{marked: make([]bool, registers), links: map[mir.VReg][]mir.VReg{}}
}

func (s *spread) link(from, to mir.VReg) { s.links[from] = append(s.links[from], to) }

func (s *spread) mark(r mir.VReg) {
	if !s.marked[r] {
		s.marked[r] = true
		s.next = append(s.next, r)
	}
}

func (s *spread) finish() []bool {
	for len(s.next) > 0 {
		for _, r := range s.links[pop(&s.next)] {
			s.mark(r)
		}
	}
	return s.marked
}
