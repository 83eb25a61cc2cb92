package cost

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// PageSize is how many VGPRs an instruction can name. On gfx1250 a mode says which
// page of that many each of four operand roles uses: src0, src1, src2 and dst.
// Changing the mode takes an instruction, s_set_vgpr_msb, called a bank switch.
const PageSize = 256

// A Mode is the page of each role, or anyPage where that does not matter.
type Mode [4]int

const anyPage = -1

// AnyMode is what an instruction without VGPRs wants.
var AnyMode = Mode{anyPage, anyPage, anyPage, anyPage}

// A SwitchCounter estimates how many bank switches llc will add to a block. One
// serves a run of instructions that agree on every role that they use.
type SwitchCounter struct {
	current  Mode
	switches int
}

// Run counts the next instruction.
func (c *SwitchCounter) Run(wanted Mode) {
	for role, page := range wanted {
		switch {
		case page == anyPage:
		case c.current[role] == anyPage:
			c.current[role] = page
		case c.current[role] != page:
			c.switches++
			c.current = wanted
		}
	}
}

// Total includes the switch back to page 0 at the end of the block.
func (c *SwitchCounter) Total() int {
	if slices.Max(c.current[:]) > 0 {
		return c.switches + 1
	}
	return c.switches
}

// BankSwitches counts those of a block of allocated code.
func BankSwitches(t *isa.Target, b *mir.Block) int {
	if !t.HighVGPRs {
		return 0
	}
	var counter SwitchCounter
	for _, in := range b.Instrs {
		counter.Run(modeOf(in))
	}
	return counter.Total()
}

// Roles returns the operand that has each role in an instruction, or -1.
func Roles(op *isa.Opcode) [4]int8 {
	switch {
	case op.Is(isa.Spill) && op.Is(isa.Store):
		return [4]int8{-1, 0, -1, -1}
	case op.Is(isa.Spill):
		return [4]int8{-1, -1, -1, 0}
	case op.Is(isa.MoveImm) || op.Name == "COPY":
		return [4]int8{1, -1, -1, 0}
	}
	return op.MSBOperands
}

func modeOf(in *mir.Instr) Mode {
	m := AnyMode
	for role, i := range Roles(in.Op) {
		if i >= 0 && int(i) < len(in.Ops) && in.Ops[i].Phys.Base.Bank() == isa.VGPR {
			m[role] = in.Ops[i].Phys.Base.Index() / PageSize
		}
	}
	return m
}
