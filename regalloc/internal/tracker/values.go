package tracker

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A Block is a basic block as steps that write and read values. Any order of the
// steps that keeps their dependences has the same values, so the scheduler can
// ask about orders other than the input's.
type Block struct {
	*mir.Block
	Steps  []Step
	Values []Value // those that are live on entry come first

	liveIn int32
	tuples []int32 // the width of each
	uses   []int32
}

// A Value is what one dword holds from one write to its last read in the block.
type Value struct {
	Dword   Dword
	Readers int32 // steps that read it, plus one if it outlives the block

	last  int32 // the latest of those steps in the input; len(Steps) for the block's end
	tuple int32 // index in Block.tuples, or -1
	pin   pin
	Bank  isa.Bank
	kind  kind

	EarlyClobber bool
	overwritten  bool // its last reader writes the same dword
}

// Counts reports whether v takes a register that could hold another value.
func (v *Value) Counts() bool { return v.kind != uncounted }

// A kind says which total a value counts towards.
type kind uint8

const (
	virtual kind = iota
	physical
	uncounted
)

// Block finds the values of a block. The result lasts until the next call.
func (a *Analysis) Block(index int) *Block {
	b := &a.block
	a.valuesBefore += int32(len(b.Values))
	a.tuplesBefore += int32(len(b.tuples))
	*b = Block{Values: b.Values[:0], tuples: b.tuples[:0], uses: b.uses[:0]}
	b.Block, b.Steps = a.fn.Blocks[index], a.steps[index]
	a.makeRoom()
	a.addLiveIns()
	for i := range b.Steps {
		a.addStep(int32(i))
	}
	for _, dword := range a.liveOut[index] {
		a.read(dword, int32(len(b.Steps)))
	}
	if a.patch {
		for i := range b.Values {
			v := &b.Values[i]
			if v.kind == physical && (v.Readers == 0 || int32(i) < b.liveIn) {
				v.kind = uncounted
			}
		}
	}
	return b
}

// makeRoom sizes the lists at once: growing them would allocate five times as much.
func (a *Analysis) makeRoom() {
	b := &a.block
	var dwords [Write + 1]int
	for i := range b.Steps {
		for _, access := range b.Steps[i].Access {
			if followed(access.First) {
				dwords[access.Mode] += int(access.End - access.First)
			}
		}
	}
	b.Values = slices.Grow(b.Values, len(a.liveIn[b.Index])+dwords[Write])
	b.uses = slices.Grow(b.uses, dwords[Read])
}

func (a *Analysis) addLiveIns() {
	b := &a.block
	for _, r := range b.LiveIns() {
		for u := r.Base; u < r.End(); u++ {
			if followed(Dword(u)) && a.held(Dword(u)) < 0 {
				a.write(Dword(u), Access{First: Dword(r.Base), End: Dword(r.End())})
			}
		}
	}
	for _, dword := range a.liveIn[b.Index] {
		if a.held(dword) < 0 {
			whole := Access{First: dword, End: dword + 1}
			if a.pins != nil {
				whole.pin = a.pins[dword]
			}
			a.write(dword, whole)
		}
	}
	b.liveIn = int32(len(b.Values))
}

func (a *Analysis) addStep(at int32) {
	b := &a.block
	step := &b.Steps[at]
	step.FirstDef = int32(len(b.Values))
	firstUse := len(b.uses)
	for _, access := range step.Access {
		for dword := access.First; dword < access.End && followed(dword); dword++ {
			if access.Mode == Read {
				v := a.read(dword, at)
				if v >= 0 {
					b.uses = append(b.uses, v)
				}
				continue
			}
			old := a.held(dword)
			if access.Mode == Void || old >= step.FirstDef { // or written twice
				continue
			}
			v := a.write(dword, access)
			if old < 0 || b.Values[old].last != at {
				v.EarlyClobber = access.Flags&mir.EarlyClobber != 0
				continue
			}
			b.Values[old].overwritten = true
			if v.pin == 0 && !isMarker(step.In) {
				v.pin = b.Values[old].pin // an accumulator stays where it is
			}
		}
	}
	a.void(step)
	step.Uses = b.uses[firstUse:]
	step.Defs = int32(len(b.Values)) - step.FirstDef
	if a.pins != nil {
		writesPinned := slices.ContainsFunc(b.Defs(step), func(v Value) bool { return v.pin != 0 })
		readsPinned := slices.ContainsFunc(step.Uses, func(v int32) bool { return b.Values[v].pin != 0 })
		step.Pinned = writesPinned || readsPinned
	}
}

// void empties the dwords that a step voids and does not write.
func (a *Analysis) void(step *Step) {
	for _, access := range step.Access {
		for dword := access.First; access.Mode == Void && dword < access.End; dword++ {
			if a.held(dword) < step.FirstDef {
				a.holds[dword] = 0
			}
		}
	}
}

// held returns the value in a dword, or a negative number.
func (a *Analysis) held(dword Dword) int32 { return a.holds[dword] - a.valuesBefore - 1 }

// read returns the value in a dword, or -1 if there is none or the step has read it before.
func (a *Analysis) read(dword Dword, step int32) int32 {
	id := a.held(dword)
	if id < 0 || a.block.Values[id].last == step {
		return -1
	}
	v := &a.block.Values[id]
	v.last = step
	v.Readers++
	return id
}

// write starts a value in one of the dwords of an access.
func (a *Analysis) write(dword Dword, access Access) *Value {
	b := &a.block
	v := Value{Dword: dword, last: -1, tuple: -1}
	if access.pin != 0 {
		v.pin = access.pin + pin(dword-access.First)
	}
	first, width := access.First, access.End-access.First
	if dword >= firstVirtual {
		r := a.owner[dword]
		class := a.fn.Regs[r].Class
		first, width = a.first[r], int32(class.Width)
		if class.Banks.Has(isa.VGPR) {
			v.Bank = isa.VGPR
		} else if class.Banks.Has(isa.AGPR) {
			v.Bank = isa.AGPR
		}
	} else {
		v.Bank, v.kind = isa.Unit(dword).Bank(), physical
		if !isa.Unit(dword).General() || a.exempt.Has(isa.Unit(dword)) {
			v.kind = uncounted
		} else if a.pins != nil {
			v.pin = pin(dword + 1)
		}
	}
	if width > 1 {
		v.tuple = a.tupleAt[first] - a.tuplesBefore - 1
		if v.tuple < 0 || b.tuples[v.tuple] != width {
			v.tuple = int32(len(b.tuples))
			b.tuples = append(b.tuples, width)
			a.tupleAt[first] = a.tuplesBefore + v.tuple + 1
		}
	}
	b.Values = append(b.Values, v)
	a.holds[dword] = a.valuesBefore + int32(len(b.Values))
	return &b.Values[len(b.Values)-1]
}

// Unread reports whether a step writes a dword that nothing then reads.
func (b *Block) Unread(step *Step, dword Dword) bool {
	return slices.ContainsFunc(b.Defs(step), func(v Value) bool { return v.Dword == dword && v.Readers == 0 })
}

// Defs returns the values that a step writes.
func (b *Block) Defs(step *Step) []Value { return b.Values[step.FirstDef : step.FirstDef+step.Defs] }
