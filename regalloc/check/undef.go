package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// In two places llc prints an undef flag that is not true.

// setInactiveMask is the operand of V_SET_INACTIVE_B32 that picks the active threads.
const setInactiveMask = 5

// readsNothing reports whether the value of operand i does not matter. The mask
// of V_SET_INACTIVE_B32 always does: it starts as an IMPLICIT_DEF, and keeps its
// undef flag when llc later points it at the saved exec.
func readsNothing(in *mir.Instr, i int) bool {
	return in.Ops[i].Is(mir.Undef) && (i != setInactiveMask || !setsInactive(in))
}

// A halfSet has a bit for each 16 bits of a virtual register.
type halfSet uint64

// halvesOf returns the halves that a subregister index names: none, for a whole register.
func halvesOf(sub isa.SubReg) halfSet {
	switch sub.Half {
	case isa.Lo16:
		return 0b01 << (2 * sub.Offset)
	case isa.Hi16:
		return 0b10 << (2 * sub.Offset)
	}
	return (1<<(2*sub.Width) - 1) << (2 * sub.Offset)
}

// noteWrite finds, for an "undef %1.sub0 =", the other parts that survive it.
//
// The flag says that the rest of %1 holds nothing, and belongs on the first
// write. llc's scheduler may then move another write above that one:
//
//	%1.sub1 = COPY $vgpr3
//	undef %1.sub0 = COPY %0
//	GLOBAL_STORE_DWORDX2 ..., %1
//
// So the parts that the block has already written survive, unless this write
// repeats one of them and so starts a new value.
func (c *checker) noteWrite(o *mir.Operand, u *usage, block int32) {
	part := halvesOf(o.Sub)
	if u.block != block || part == 0 || u.written&part != 0 {
		u.block = block
		u.written = 0
	}
	if o.Is(mir.Undef) && u.written != 0 {
		if c.survivors == nil {
			c.survivors = map[*mir.Operand]halfSet{}
		}
		c.survivors[o] = u.written
	}
	u.written |= part
}

// ends reports whether a result of BEFORE ends the life of a loc of its
// register, even if it does not write that loc.
func (c *checker) ends(o *mir.Operand, l loc) bool {
	half := (l - c.before.firstLoc[o.VReg()]) * (2 / c.perDword)
	return o.Is(mir.Undef) && c.survivors[o]&(1<<half) == 0
}

// forgetOtherParts applies the undef flag of a subregister result.
func (c *checker) forgetOtherParts(o *mir.Operand) {
	if o.Kind != mir.Virtual || !o.Is(mir.Undef) || o.Sub.Width == 0 {
		return
	}
	all := c.before.whole(o.VReg())
	for l := all.first; l < all.end(); l++ {
		if c.ends(o, l) {
			c.write(l, undefined)
		}
	}
}
