package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An object is a stack object of one version.
type object struct {
	mir.StackObject
	rank  int // llc renumbers objects, but keeps their order
	first loc // zero until a spill uses it

	spilledBy, addressedBy *mir.Instr
}

// maxLaneVGPRs is the most VGPRs that llc takes for the lanes of SGPR spills.
const maxLaneVGPRs = 10

func (s *side) object(id int) *object {
	if s.objects == nil {
		s.objects = make(map[int]*object, len(s.Stack))
		all := make([]object, len(s.Stack))
		for i, o := range s.Stack {
			all[i] = object{StackObject: o, rank: i}
			s.objects[o.ID] = &all[i]
		}
	}
	if o := s.objects[id]; o != nil {
		return o
	}
	return &object{StackObject: mir.StackObject{ID: id}, rank: -1}
}

func (o *object) dwords() int { return dwordsOf(o.StackObject) }

// dwordsOf returns how much of an object a spill can reach.
func dwordsOf(o mir.StackObject) int { return min(max(o.Size/4, 0), isa.MaxWidth) }

func (c *checker) sameObject(before, after int) bool {
	b, a := c.before.object(before), c.after.object(after)
	return b.rank == a.rank && b.Size == a.Size
}

func (s *side) spillRole(in *mir.Instr) role {
	switch name := in.Op.Name; {
	case name == "SI_SPILL_S32_TO_VGPR" || name == "SI_RESTORE_S32_FROM_VGPR":
		if thread, ok := in.Imm(2); ok && 0 <= thread && thread < int64(s.Target.WaveSize) && in.Ops[0].IsReg() && in.Ops[1].IsReg() {
			return laneSpill
		}
	case len(in.Ops) > 1 && in.Ops[0].IsReg() && in.Ops[1].Kind == mir.StackRef && s.object(in.Ops[1].StackID()).Spill:
		return spill
	}
	return anchor
}

// checkSpill checks what llc assumes of a save or a restore.
func (c *checker) checkSpill(in *mir.Instr) {
	slot, r := c.after.object(in.Ops[1].StackID()), in.Ops[0].Phys
	offset, _ := in.Imm(3)
	switch scalar := in.Op.Is(isa.SALU); {
	case int(r.Width) > slot.dwords():
		c.failOperand(nil, in, 1, "%s does not fit the %d bytes of %%stack.%d", r, slot.Size, slot.ID)
	case scalar != slot.Scalar:
		c.failOperand(nil, in, 1, "a slot needs \"stack-id: sgpr-spill\" if it holds SGPRs, and only then")
	case in.Memory() == "":
		c.failOperand(nil, in, -1, "llc crashes on a spill without a memory operand")
	case scalar:
		if !r.Base.General() {
			c.failOperand(nil, in, 0, "%s cannot be spilled", r)
		}
	case offset != 0:
		c.failOperand(nil, in, 3, "a spill must start at offset 0: llc ignores the offset when it keeps the slot in AGPRs")
	case c.stackPointer.Width > 0 && in.Ops[2].Phys != c.stackPointer:
		c.failOperand(nil, in, 2, "a spill must name the stack pointer, %s", c.stackPointer)
	}
}

// moveSlot runs a save or a restore.
func (c *checker) moveSlot(s *side, in *mir.Instr) {
	slot, o := s.object(in.Ops[1].StackID()), &in.Ops[0]
	if slot.first == 0 {
		slot.first, slot.spilledBy = c.newLocs(slot.dwords(), !slot.Scalar), in
	}
	if slot.dwords() == 0 {
		return
	}
	register, _ := s.place(in, o)
	var buffer [isa.MaxWidth]value
	if o.Is(mir.Def) {
		for d := range slot.dwords() {
			buffer[d] = c.read(slot.first + loc(d))
		}
		c.assign(s, in, o, buffer[:slot.dwords()])
	} else {
		for d, v := range c.appendValues(buffer[:0], s, in, o) {
			if d < slot.dwords() {
				c.write(slot.first+loc(d), v)
			}
		}
	}
	switch {
	case !isWholeWaveSpill(in) && s.threads[slot.first] == 0:
	case o.Is(mir.Def) && isWholeWaveSpill(in):
		c.copyThreads(s, register, slot.first)
	case isWholeWaveSpill(in):
		c.copyThreads(s, slot.first, register)
	case !o.Is(mir.Def):
		c.erase(s, s.threads[slot.first], loc(s.Target.WaveSize))
	}
}

// checkFrame checks AFTER's spill slots as a whole.
func (c *checker) checkFrame() {
	scalarDwords := 0
	var scalarSpill *mir.Instr
	for _, o := range c.after.Stack {
		switch slot := c.after.object(o.ID); {
		case slot.spilledBy == nil:
		case slot.addressedBy != nil && !c.spilledInInput(slot):
			c.fail(c.after.errorAt(slot.spilledBy, 1, "%%stack.%d is not free for spills: it belongs to the program", slot.ID).
				Notef(c.after.position(slot.addressedBy, -1), "the program uses it here"))
		case slot.Scalar:
			scalarDwords, scalarSpill = scalarDwords+slot.dwords(), slot.spilledBy
		}
	}
	if scalarDwords == 0 || c.after.Info("hasSpilledSGPRs") != "true" {
		return
	}
	wave := c.after.Target.WaveSize
	need, free := min((scalarDwords+wave-1)/wave, maxLaneVGPRs), 0
	for u := range c.file.Usable.All {
		if u.Bank() == isa.VGPR && !c.after.mentioned().named.Has(u) {
			free++
		}
	}
	if free < need {
		c.fail(c.after.errorAt(scalarSpill, -1, "llc needs %d VGPR(s) that no instruction mentions for %d spilled SGPR(s), but the ceiling of %d leaves %d",
			need, scalarDwords, c.file.Limits.Max[isa.VGPR], free))
	}
}

func (c *checker) spilledInInput(slot *object) bool {
	return slot.rank < len(c.before.Stack) && c.before.object(c.before.Stack[slot.rank].ID).spilledBy != nil
}
