package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An object is a stack object of one version.
type object struct {
	mir.StackObject
	rank  int   // llc renumbers objects, but keeps their order
	place place // zero until a spill uses it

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

// partsOfSlot returns how much of an object a spill can reach.
func (c *checker) partsOfSlot(o mir.StackObject) loc {
	const dwordBytes = 4
	bytes := min(max(o.Size, 0), dwordBytes*isa.MaxWidth)
	return loc(bytes) * c.perDword / dwordBytes
}

func (c *checker) sameObject(before, after int) bool {
	b, a := c.before.object(before), c.after.object(after)
	return b.rank == a.rank && b.Size == a.Size
}

func (s *side) spillRole(in *mir.Instr) role {
	if len(in.Ops) < 2 || !in.Ops[0].IsReg() {
		return anchor
	}
	if in.Op.Name == "SI_SPILL_S32_TO_VGPR" || in.Op.Name == "SI_RESTORE_S32_FROM_VGPR" {
		lane, ok := in.Imm(2)
		if ok && 0 <= lane && lane < int64(s.Target.WaveSize) && in.Ops[1].IsReg() {
			return laneSpill
		}
		return anchor
	}
	if in.Ops[1].Kind == mir.StackRef && s.object(in.Ops[1].StackID()).Spill {
		return spill
	}
	return anchor
}

// checkSpill checks what llc assumes of a save or a restore.
func (c *checker) checkSpill(in *mir.Instr) {
	slot, r := c.after.object(in.Ops[1].StackID()), in.Ops[0].Phys
	offset, _ := in.Imm(3)
	switch scalar := in.Op.Is(isa.SALU); {
	case c.after.placeOfReg(r).parts > c.partsOfSlot(slot.StackObject):
		c.failOperand(nil, in, 1, "%s does not fit the %d bytes of %%stack.%d", nameOf(r), slot.Size, slot.ID)
	case scalar != slot.Scalar:
		c.failOperand(nil, in, 1, "a slot needs \"stack-id: sgpr-spill\" if it holds SGPRs, and only then")
	case in.Memory() == "":
		c.failOperand(nil, in, -1, "llc crashes on a spill without a memory operand")
	case isLastUse(in) && !in.Ops[0].Is(mir.Def):
		c.failOperand(nil, in, -1, "only a reload can be the last use of a slot")
	case scalar:
		if !r.Base.General() {
			c.failOperand(nil, in, 0, "%s cannot be spilled", r)
		}
	case offset != 0:
		c.failOperand(nil, in, 3,
			"a spill must start at offset 0: llc ignores the offset when it keeps the slot in AGPRs")
	case c.stackPointer.Width > 0 && in.Ops[2].Phys != c.stackPointer:
		c.failOperand(nil, in, 2, "a spill must name the stack pointer, %s", c.stackPointer)
	}
}

// isLastUse reports whether a reload lets the cache drop the slot without writing it back.
func isLastUse(in *mir.Instr) bool { return strings.Contains(in.Memory(), `"amdgpu-last-use"`) }

// moveSlot runs a save or a restore.
func (c *checker) moveSlot(s *side, in *mir.Instr) {
	slot := s.object(in.Ops[1].StackID())
	if slot.spilledBy == nil {
		traits := perThread
		if slot.Scalar {
			traits = 0
		}
		slot.place = c.newLocs(c.partsOfSlot(slot.StackObject), traits)
		slot.spilledBy = in
	}
	switch {
	case slot.place.parts == 0:
	case in.Ops[0].Is(mir.Def):
		c.restore(s, in, slot.place)
	default:
		c.save(s, in, slot.place)
	}
}

func (c *checker) save(s *side, in *mir.Instr, slot place) {
	values := c.appendValues(c.moved[:0], s, in, &in.Ops[0])
	for part := range min(slot.parts, loc(len(values))) {
		c.write(slot.first+part, values[part])
	}
	if isWholeWaveSpill(in) {
		c.copyLanes(s, slot.first, s.placeOf(in, &in.Ops[0]).first)
	} else {
		c.eraseLanes(s, slot.first)
	}
}

func (c *checker) restore(s *side, in *mir.Instr, slot place) {
	values := c.moved[:0]
	for l := slot.first; l < slot.end(); l++ {
		values = append(values, c.read(l))
	}
	c.assign(s, in, &in.Ops[0], values)
	if isWholeWaveSpill(in) {
		c.copyLanes(s, s.placeOf(in, &in.Ops[0]).first, slot.first)
	}
	if s.isAfter && isLastUse(in) {
		c.erase(s, slot)
		c.eraseLanes(s, slot.first)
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
			const format = "%%stack.%d is not free for spills: it belongs to the program"
			d := c.after.errorAt(slot.spilledBy, 1, format, slot.ID)
			c.fail(d.Notef(c.after.position(slot.addressedBy, -1), "the program uses it here"))
		case slot.Scalar:
			scalarDwords += int(slot.place.parts / c.perDword)
			scalarSpill = slot.spilledBy
		}
	}
	if scalarDwords > 0 && c.after.Info("hasSpilledSGPRs") == "true" && !c.file.Limits.NoLanes {
		c.checkRoomForLanes(scalarSpill, scalarDwords)
	}
}

func (c *checker) spilledInInput(slot *object) bool {
	return slot.rank < len(c.before.Stack) && c.before.object(c.before.Stack[slot.rank].ID).spilledBy != nil
}

// checkRoomForLanes checks that llc will find VGPRs to put the spilled SGPRs in.
func (c *checker) checkRoomForLanes(spill *mir.Instr, dwords int) {
	wave := c.after.Target.WaveSize
	need := min((dwords+wave-1)/wave, maxLaneVGPRs)
	free := 0
	for u := range c.file.Usable.All {
		if u.Bank() == isa.VGPR && !c.after.mentioned().named.Has(u) {
			free++
		}
	}
	if free < need {
		c.failOperand(nil, spill, -1,
			"llc needs %d VGPR(s) that no instruction mentions for %d spilled SGPR(s), but the ceiling of %d leaves %d",
			need, dwords, c.file.Limits.Max[isa.VGPR], free)
	}
}
