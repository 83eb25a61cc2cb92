package mirhint

import (
	"fmt"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc's scheduler does not know that two values are strict on one register, and
// would hoist the load of the second above the last read of the first. So each
// such register gets a token: a register that the target does not have, and that
// the scheduler still tracks. An instruction at which the hinted register changes
// hands writes the token, and the others that touch it read the token.

// A slot is one register that a strict hint names, whether or not it exists.
type slot struct {
	bank   isa.Bank
	number int64
}

// physical is the holder of a slot that an instruction names outright.
const physical mir.VReg = -1

// A tenure is a run of instructions that touch a slot for one holder.
type tenure struct {
	holder mir.VReg
	instrs []int // indexes in the block
}

// An order follows the slots of one function through its blocks.
type order struct {
	*mir.Func
	slots   map[lane][]slot
	tokens  map[slot]int // of the slots that have several holders
	tenures map[slot]*tenure
}

func newOrder(f *mir.Func, table []irhint.Hint) *order {
	o := &order{Func: f, slots: map[lane][]slot{}, tokens: map[slot]int{}}
	first := map[slot]mir.VReg{}
	hold := func(s slot, holder mir.VReg) (fresh bool) {
		earlier, held := first[s]
		if _, has := o.tokens[s]; held && earlier != holder && !has {
			o.tokens[s] = len(o.tokens)
		}
		first[s] = holder
		return !held || earlier != holder
	}
	eachMarker(f, func(row int, value *mir.Operand) {
		offset, width := f.Lanes(value)
		for i := 0; i < width && table[row].Strict && value.Kind == mir.Virtual; i++ {
			s, l := slot{table[row].Bank, table[row].Register + int64(i)}, lane{value.VReg(), offset + i}
			if hold(s, l.reg) {
				o.slots[l] = append(o.slots[l], s)
			}
		}
	})
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			o.eachTouch(in, func(s slot, holder mir.VReg) {
				if _, hinted := first[s]; hinted && holder == physical {
					hold(s, holder)
				}
			})
		}
	}
	return o
}

// eachTouch visits the slots that in reads, and then those that it writes.
func (o *order) eachTouch(in *mir.Instr, visit func(s slot, holder mir.VReg)) {
	for _, writes := range []bool{false, true} {
		for i := range in.Ops {
			op := &in.Ops[i]
			if !op.IsReg() || op.Is(mir.Def) != writes || in.Op.Is(isa.Debug) {
				continue
			}
			offset, width := o.Lanes(op)
			for n := range width {
				if op.Kind == mir.Physical {
					unit := op.Phys.Base + isa.Unit(n)
					visit(slot{unit.Bank(), int64(unit.Index())}, physical)
					continue
				}
				for _, s := range o.slots[lane{op.VReg(), offset + n}] {
					visit(s, op.VReg())
				}
			}
		}
	}
}

// step records the instruction at index, and returns the operands to add to it.
func (o *order) step(in *mir.Instr, index int) (operands []string) {
	o.eachTouch(in, func(s slot, holder mir.VReg) {
		token, contested := o.tokens[s]
		if !contested {
			return
		}
		switch t := o.tenures[s]; {
		case t != nil && t.holder != holder:
			o.tenures[s] = &tenure{holder, []int{index}}
			operands = append(operands, "implicit-def "+tokenName(o.Target, token))
		case t == nil:
			o.tenures[s] = &tenure{holder: holder}
			fallthrough
		case len(t.instrs) == 0 || t.instrs[len(t.instrs)-1] != index:
			o.tenures[s].instrs = append(o.tenures[s].instrs, index)
			operands = append(operands, "implicit undef "+tokenName(o.Target, token))
		}
	})
	return operands
}

// predecessors returns the instructions so far that a marker on value must
// follow, so that its registers are free.
func (o *order) predecessors(value *mir.Operand) (instrs []int) {
	offset, width := o.Lanes(value)
	for n := range width {
		for _, s := range o.slots[lane{value.VReg(), offset + n}] {
			if t := o.tenures[s]; t != nil && t.holder == value.VReg() {
				instrs = append(instrs, t.instrs[0])
			} else if t != nil {
				instrs = append(instrs, t.instrs...)
			}
		}
	}
	return instrs
}

// tokenName spells a token. Slots that share one are only ordered more strictly.
func tokenName(t *isa.Target, token int) string {
	if t.Regs[isa.AGPR] == 0 {
		return fmt.Sprintf("$agpr%d", token%256)
	}
	return fmt.Sprintf("$vgpr%d", 256+token%768)
}

func isToken(t *isa.Target, o *mir.Operand) bool {
	unit := o.Phys.Base
	return o.Kind == mir.Physical && o.Is(mir.Implicit) && unit.Bank() != isa.SGPR && unit.Index() >= t.Regs[unit.Bank()]
}
