package mirhint

import (
	"strconv"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// People choose a value's bank with assembly that has no instruction:
//
//	asm("" : "+a"(accumulator));
//
// llc copies the value there and back each time. So such an operand steers its
// neighbours into its bank, as a hint does. The statement itself stays.

// eachTiedVector visits the tied vector operands of f's empty assembly.
func eachTiedVector(f *mir.Func, visit func(r mir.VReg)) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if !in.IsEmptyAsm() {
				continue
			}
			for i := range in.Ops {
				use := &in.Ops[i]
				def, isTied := use.TiedTo()
				if isTied && use.Kind == mir.Virtual && in.Ops[def].Kind == mir.Virtual && f.Banks(use)&isa.Scalar == 0 {
					visit(in.Ops[def].VReg())
					visit(use.VReg())
				}
			}
		}
	}
}

func hasTiedVectors(f *mir.Func) (found bool) {
	eachTiedVector(f, func(mir.VReg) { found = true })
	return found
}

// followEmptyAsm starts the choice of banks at the operands that name one.
func (c *choice) followEmptyAsm() {
	eachTiedVector(c.Func, func(r mir.VReg) {
		banks := c.Regs[r].Class.Banks
		if c.Target.Regs[isa.AGPR] > 0 && banks != isa.Vector {
			c.choose(r, banks.First())
		}
	})
}

// reachesHighVGPRs reports whether the operands of in may be above v255, although their
// classes say otherwise. Empty assembly has no encoding to limit them.
func reachesHighVGPRs(f *mir.Func, in *mir.Instr) bool { return f.Target.HighVGPRs && in.IsEmptyAsm() }

// An operand group of inline assembly starts with a flag word. Unless its top bit marks
// a tie, its upper half names a class.
const (
	firstAsmFlag = 2
	asmTieBit    = 1 << 31
	asmClassMask = 0x3fff << 16
	asmCountBit  = 3
	asmCountMask = 0x1fff
)

// withoutAsmClasses returns in with flag words that demand no class of register.
func withoutAsmClasses(in *mir.Instr) *mir.Instr {
	for i := firstAsmFlag; ; {
		flag, ok := in.Imm(i)
		if !ok {
			return in
		}
		if flag&asmTieBit == 0 && i+1 < len(in.Ops) && in.Ops[i+1].Kind == mir.Virtual {
			in = in.WithOperandText(i, strconv.FormatInt(flag&^asmClassMask, 10))
		}
		i += 1 + int(flag>>asmCountBit&asmCountMask)
	}
}
