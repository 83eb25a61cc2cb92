package check

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A pin holds one lane in its hinted register, strictly between two
// instructions of BEFORE's block.
type pin struct {
	hint     *mir.Instr
	lane     loc
	block    int32
	from, to int32 // from is -1 on entry; to is past the end if the pin goes on
	unit     isa.Unit
}

// A pinnedRead counts the dwords of an operand that only one hint reaches. If
// that is all of them, the operand must name the hinted register.
type pinnedRead struct {
	hint    *mir.Instr
	operand int
	base    isa.Unit
	dwords  loc
}

// An access is a read or a definition of a lane that some strict hint defines.
type access struct {
	in           *mir.Instr
	block, index int32
	operand      int
	defines      bool
	binds        bool // a read that must name the hinted register
}

// findPins finds, for each hinted lane, the reads that only a hint reaches and
// the code between the two.
func (c *checker) findPins() {
	accesses := make([][]access, len(c.before.Regs))
	hinted := make([]bool, len(c.before.Regs))
	for in := range c.hints.strict {
		if in.Ops[0].Kind == mir.Virtual {
			hinted[in.Ops[0].VReg()] = true
		}
	}
	needed := c.neededRegisters()
	for _, b := range c.before.Blocks {
		for i, in := range b.Instrs {
			for k := range in.Ops {
				if o := &in.Ops[k]; o.Kind == mir.Virtual && hinted[o.VReg()] && c.reachable[b.Index] {
					if a, ok := c.accessOf(b, i, k, needed); ok {
						accesses[o.VReg()] = append(accesses[o.VReg()], a)
					}
				}
			}
		}
	}
	f := pinFinder{checker: c, blocks: make([]pinBlock, len(c.before.Blocks)), written: writtenByBlock(c.after.Func)}
	for r, all := range accesses {
		slices.SortStableFunc(all, func(a, b access) int {
			order := func(a access) int32 {
				if a.defines {
					return 2*a.index + 1
				}
				return 2 * a.index
			}
			return int(cmp.Or(a.block-b.block, order(a)-order(b)))
		})
		for f.lane = c.before.lanes[r]; f.lane < c.before.lanes[r+1] && len(all) > 0; f.lane++ {
			f.findForLane(all)
		}
	}
	for _, pins := range c.hints.pins {
		slices.SortStableFunc(pins, func(a, b pin) int { return int(a.from - b.from) })
	}
}

// writtenByBlock returns the registers that each block may write.
func writtenByBlock(f *mir.Func) []isa.UnitSet {
	written := make([]isa.UnitSet, len(f.Blocks))
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				switch o := &in.Ops[i]; {
				case o.Kind == mir.RegMask:
					for word, preserved := range in.RegMask() {
						written[b.Index][word] |= ^preserved
					}
				case o.Kind == mir.Physical && o.Is(mir.Def) && int(o.Phys.End()) <= isa.NumUnits:
					written[b.Index].AddReg(o.Phys)
				}
			}
		}
	}
	return written
}

// neededRegisters marks the virtual registers that reach an anchor, a physical
// register or a strict hint. A copy into any other may vanish, and is no read.
func (c *checker) neededRegisters() []bool {
	needed, sources := make([]bool, len(c.before.Regs)), make([][]mir.VReg, len(c.before.Regs))
	var next []mir.VReg
	for _, b := range c.before.Blocks {
		for _, in := range b.Instrs {
			r := c.roleOf(&c.before, in)
			for k := range in.Ops {
				switch o := &in.Ops[k]; {
				case o.Kind != mir.Virtual || o.Is(mir.Def|mir.Undef) || r == ignored || !c.reachable[b.Index]:
				case c.isOptional(in, r):
					sources[in.Ops[0].VReg()] = append(sources[in.Ops[0].VReg()], o.VReg())
				case !needed[o.VReg()]:
					needed[o.VReg()], next = true, append(next, o.VReg())
				}
			}
		}
	}
	for len(next) > 0 {
		for _, r := range sources[pop(&next)] {
			if !needed[r] {
				needed[r], next = true, append(next, r)
			}
		}
	}
	return needed
}

// isOptional reports whether in matters only if its result does.
func (c *checker) isOptional(in *mir.Instr, r role) bool {
	return (r == copying || r == phi || r == assembles) && in.Ops[0].Kind == mir.Virtual && c.hints.strict[in].Width == 0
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
	case o.Is(mir.Undef) || c.isOptional(in, r) && !needed[in.Ops[0].VReg()]:
		return a, false
	case r == phi: // it reads at the end of the predecessor
		if operand+1 == len(in.Ops) || in.Ops[operand+1].Kind != mir.BlockRef {
			return a, false
		}
		pred := c.before.Blocks[in.Ops[operand+1].Block()]
		a.block, a.index = int32(pred.Index), int32(pred.FirstTerminator())
		return a, c.reachable[pred.Index]
	}
	_, tied := o.TiedTo()
	a.binds = r == anchor && !tied
	return a, true
}

// A pinFinder works on one lane at a time.
type pinFinder struct {
	*checker
	lane     loc
	accesses []access
	blocks   []pinBlock
	written  []isa.UnitSet // by block, in AFTER
	live     []int
	stack    []int
}

// A pinBlock is what a block knows about the current lane.
type pinBlock struct {
	lane              loc
	last              *access // its last definition
	reaching          *access // on entry: the only definition, or several
	liveIn, pinnedOut bool
}

// several stands for more than one definition, or for none on some path.
var several = new(access)

func (f *pinFinder) at(block int) *pinBlock {
	b := &f.blocks[block]
	if b.lane != f.lane {
		*b = pinBlock{lane: f.lane}
	}
	return b
}

// covers reports whether an access names the lane.
func (f *pinFinder) covers(a *access) bool {
	first, width := f.before.place(a.in, &a.in.Ops[a.operand])
	return first <= f.lane && f.lane < first+width
}

func (f *pinFinder) findForLane(all []access) {
	f.accesses, f.live = f.accesses[:0], f.live[:0]
	for i := range all {
		if a := &all[i]; f.covers(a) || a.defines && a.in.Ops[a.operand].Is(mir.Undef) {
			f.accesses = append(f.accesses, *a)
		}
	}
	for i := range f.accesses {
		a := &f.accesses[i]
		if b := f.at(int(a.block)); a.defines {
			b.last = a
		} else if b.last == nil && !b.liveIn {
			b.liveIn, f.live = true, append(f.live, int(a.block))
		}
	}
	f.findReaching()

	var def *access
	for i := range f.accesses {
		a := &f.accesses[i]
		if i == 0 || a.block != f.accesses[i-1].block {
			def = f.at(int(a.block)).reaching
		}
		if a.defines {
			def = a
		} else if def != nil && def.in != nil && f.hints.strict[def.in].Width > 0 && def.operand == 0 && f.covers(def) {
			f.pinUpTo(a, def)
		}
	}
}

// findReaching finds the blocks where the lane is live on entry, and the definition that reaches each.
func (f *pinFinder) findReaching() {
	var changed []int
	merge := func(block int, def *access) {
		if b := f.at(block); b.liveIn && b.reaching != def && b.reaching != several {
			if b.reaching != nil {
				def = several
			}
			b.reaching, changed = def, append(changed, block)
		}
	}
	for i := 0; i < len(f.live); i++ {
		for _, pred := range f.before.Blocks[f.live[i]].Preds {
			if p := f.at(pred); p.last != nil {
				merge(f.live[i], p.last)
			} else if !p.liveIn && f.reachable[pred] {
				p.liveIn, f.live = true, append(f.live, pred)
			}
		}
	}
	merge(0, several)
	for len(changed) > 0 {
		if block := pop(&changed); f.at(block).last == nil {
			for _, succ := range f.before.Blocks[block].Succs {
				merge(succ, f.at(block).reaching)
			}
		}
	}
}

// pinUpTo pins the lane on every path from a hint to a read.
func (f *pinFinder) pinUpTo(read, def *access) {
	h := f.hints
	first, _ := f.before.place(def.in, &def.in.Ops[0])
	unit := h.strict[def.in].Base + isa.Unit(f.lane-first)
	next := f.stack[:0]
	add := func(block, to int32) {
		p := pin{hint: def.in, lane: f.lane, unit: unit, block: block, from: -1, to: to}
		if block == def.block && def.index < to {
			p.from = def.index
		} else {
			next = append(next, f.before.Blocks[block].Preds...)
			if !f.written[block].Has(unit) {
				return // the value cannot leave here
			}
		}
		pins := h.pins[block]
		if n := len(pins) - 1; n >= 0 && pins[n].lane == p.lane && pins[n].from == p.from {
			pins[n].to = max(pins[n].to, to)
		} else {
			h.pins[block] = append(pins, p)
		}
	}
	for add(read.block, read.index); len(next) > 0; {
		if pred := pop(&next); f.reachable[pred] && !f.at(pred).pinnedOut {
			f.at(pred).pinnedOut = true
			add(int32(pred), int32(len(f.before.Blocks[pred].Instrs)+1))
		}
	}
	f.stack = next

	start, width := f.before.place(read.in, &read.in.Ops[read.operand])
	if read.binds && f.canName(read, isa.Reg{Base: unit - isa.Unit(f.lane-start), Width: uint8(width)}) {
		reads := h.reads[read.in]
		i := slices.IndexFunc(reads, func(r pinnedRead) bool { return r.operand == read.operand && r.hint == def.in })
		if i < 0 {
			i, reads = len(reads), append(reads, pinnedRead{hint: def.in, operand: read.operand, base: unit - isa.Unit(f.lane-start)})
		}
		reads[i].dwords++
		h.reads[read.in] = reads
	}
}

// canName reports whether an operand could be the hinted register. One that
// cannot, such as inline assembly's above v255, must read a copy.
func (f *pinFinder) canName(read *access, r isa.Reg) bool {
	in, o := read.in, &read.in.Ops[read.operand]
	if in.IsInlineAsm() && r.Base.Index()+int(r.Width) > 256 || !f.before.Banks(o).Has(r.Base.Bank()) {
		return false
	}
	if read.operand >= len(in.Op.Operands) || o.Is(mir.Implicit) || in.Op.Operands[read.operand].Class == nil {
		return true
	}
	return in.Op.Operands[read.operand].Class.Holds(r)
}
