package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A pin holds one part of a value in its hinted register, strictly between two
// instructions of BEFORE's block.
type pin struct {
	hint     *mir.Instr
	value    loc // BEFORE's
	register loc // AFTER's
	block    int32
	from, to int32 // from is -1 on entry; to is past the end if the pin goes on
}

// A boundRead counts the parts of an operand that only one hint reaches. If that
// is all of them, the operand must name the hinted register.
type boundRead struct {
	hint     *mir.Instr
	operand  int
	register isa.Reg
	parts    loc
}

// A written is one part of the result of a hint or a copy.
type written struct {
	by   *mir.Instr
	part loc
}

// A copyRead is one part of a read that only a copy reaches.
type copyRead struct {
	read *access
	part loc
	copy written
}

// A pinnedBlock names the stretch of a block where one part of a hint's value is pinned.
type pinnedBlock struct {
	hint  written
	block int32
}

// A pinFinder finds the reads that only a hint reaches, and the code between the two.
type pinFinder struct {
	reachFinder
	writes []isa.UnitSet // by block, in AFTER
	stack  []int

	sources   map[written]written // what a copy reads, if only one hint or copy reaches it
	copyReads []copyRead
	isCopied  bool                  // the current loc is the source of a copy
	pinnedTo  map[pinnedBlock]int32 // for such locs, where the pin ends
}

func (c *checker) findPins() {
	f := pinFinder{
		reachFinder: reachFinder{checker: c, blocks: make([]blockReach, len(c.before.Blocks))},
		writes:      c.writesByBlock(),
		sources:     map[written]written{},
		pinnedTo:    map[pinnedBlock]int32{},
	}
	for r, accesses := range c.findAccesses() {
		if len(accesses) == 0 {
			continue
		}
		f.isCopied = slices.ContainsFunc(accesses, func(a access) bool { return !a.defines && c.renames(a.in) })
		all := c.before.whole(mir.VReg(r))
		for l := all.first; l < all.end(); l++ {
			f.eachRead(l, accesses, f.noteRead)
		}
	}
	f.bindCopyReads()
	for _, pins := range c.hints.pins {
		slices.SortStableFunc(pins, func(a, b pin) int { return int(a.from - b.from) })
	}
}

// writesByBlock returns the registers that each of AFTER's blocks may write.
func (c *checker) writesByBlock() []isa.UnitSet {
	writes := make([]isa.UnitSet, len(c.after.Blocks))
	for _, b := range c.after.Blocks {
		set := &writes[b.Index]
		for _, in := range b.Instrs {
			for i := range in.Ops {
				switch o := &in.Ops[i]; {
				case o.Kind == mir.RegMask:
					for word, preserved := range c.maskOf(in) {
						set[word] |= ^preserved
					}
				case o.Kind == mir.Physical && o.Is(mir.Def):
					set.AddReg(o.Phys)
				}
			}
		}
	}
	return writes
}

// noteRead handles a read of the current loc that only one definition reaches.
func (f *pinFinder) noteRead(read, def *access) {
	partOf := func(a *access) loc { return f.loc - f.before.placeOf(a.in, a.op()).first }
	source := written{def.in, partOf(def)}
	switch {
	case def.in.Op.Is(isa.Hint) && f.hints.strict[def.in].Width > 0:
		f.pinUpTo(read, def, source)
		f.bind(read, partOf(read), source)
	case f.renames(def.in):
		f.copyReads = append(f.copyReads, copyRead{read, partOf(read), source})
	default:
		return
	}
	if f.renames(read.in) {
		f.sources[written{read.in, partOf(read)}] = source
	}
}

// pinUpTo pins the current loc on every path from a hint to a read.
func (f *pinFinder) pinUpTo(read, def *access, hint written) {
	f.pinBlock(read.block, read.index, def, hint)
	for len(f.stack) > 0 {
		pred := pop(&f.stack)
		if f.reachable[pred] && !f.at(pred).pinnedOut {
			f.at(pred).pinnedOut = true
			pastTheEnd := len(f.before.Blocks[pred].Instrs) + 1
			f.pinBlock(int32(pred), int32(pastTheEnd), def, hint)
		}
	}
}

// pinBlock pins the current loc in one block, up to an index.
func (f *pinFinder) pinBlock(block, to int32, def *access, hint written) {
	if f.isCopied {
		key := pinnedBlock{hint, block}
		f.pinnedTo[key] = max(f.pinnedTo[key], to+1)
	}
	p := pin{hint: hint.by, value: f.loc, register: f.holderOf(hint.by, hint.part), block: block, from: -1, to: to}
	if block == def.block && def.index < to {
		p.from = def.index
	} else {
		f.stack = append(f.stack, f.before.Blocks[block].Preds...)
		register, _ := f.after.registerAt(p.register)
		if !f.writes[block].Has(register.Base) {
			return // the value cannot leave here
		}
	}
	pins := f.hints.pins[block]
	last := len(pins) - 1
	if last >= 0 && pins[last].value == p.value && pins[last].from == p.from {
		pins[last].to = max(pins[last].to, to)
	} else {
		f.hints.pins[block] = append(pins, p)
	}
}

// bindCopyReads binds the reads of a hinted value's copies, for as long as the
// value itself is pinned. llc makes such a copy where the source has one variable.
func (f *pinFinder) bindCopyReads() {
	for _, r := range f.copyReads {
		hint := f.originOf(r.copy)
		if r.read.index < f.pinnedTo[pinnedBlock{hint, r.read.block}] {
			f.bind(r.read, r.part, hint)
		}
	}
}

// originOf follows a chain of copies to its start, and shortens the chain for the next call.
func (f *pinFinder) originOf(last written) written {
	var chain []written
	for {
		source, isCopy := f.sources[last]
		if !isCopy {
			break
		}
		chain = append(chain, last)
		last = source
	}
	for _, link := range chain {
		f.sources[link] = last
	}
	return last
}

// bind counts one part of a read towards naming the hinted register.
func (f *pinFinder) bind(read *access, part loc, hint written) {
	if !read.binds {
		return
	}
	register, ok := f.registerFor(read, f.holderOf(hint.by, hint.part)-part)
	if !ok || !f.canName(read, register) {
		return
	}
	reads := f.hints.reads[read.in]
	i := slices.IndexFunc(reads, func(r boundRead) bool {
		return r.operand == read.operand && r.hint == hint.by && r.register == register
	})
	if i < 0 {
		i = len(reads)
		reads = append(reads, boundRead{hint: hint.by, operand: read.operand, register: register})
	}
	reads[i].parts++
	f.hints.reads[read.in] = reads
}

// registerFor returns the register of a read's size that starts at one of AFTER's locs, if there is one.
func (f *pinFinder) registerFor(read *access, first loc) (isa.Reg, bool) {
	r, ok := f.after.registerAt(first)
	parts := f.before.placeOf(read.in, read.op()).parts
	if parts < f.perDword {
		return r, ok
	}
	return isa.Reg{Base: r.Base, Width: uint8(parts / f.perDword)}, ok && r.Half != isa.Hi16
}

// canName reports whether an operand could be the hinted register. One that
// cannot, such as inline assembly's above v255, must read a copy.
func (f *pinFinder) canName(read *access, r isa.Reg) bool {
	if read.in.IsInlineAsm() && isBeyondAsm(r) || !f.before.Banks(read.op()).Has(r.Base.Bank()) {
		return false
	}
	if class := classOf(read.in, read.operand); class != nil {
		return class.Holds(r)
	}
	return isAligned(f.before.Target, r) && holdsPart(f.before.Regs[read.op().VReg()].Class, r)
}
