package code

import (
	"fmt"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
)

// isLaneWise reports whether in is a plain copy within this Code's banks, or a
// move of an integer: something that can be done one lane at a time.
func (b *builder) isLaneWise(in *mir.Instr) bool {
	movable := func(o *mir.Operand) bool {
		if o.Kind == mir.Physical {
			return b.concerns(o) && b.File.Usable.Has(o.Phys.Base) && b.File.Usable.Has(o.Phys.End()-1) && o.Phys.Half == isa.Whole
		}
		return b.concerns(o) && !b.wholeWave[o.VReg()]
	}
	if in.Op.Name == "COPY" {
		if !movable(&in.Ops[1]) {
			return false
		}
	} else if _, ok := remat.ConstantOf(in); !ok {
		return false
	}
	for i := 2; i < len(in.Ops); i++ {
		if o := &in.Ops[i]; o.Kind != mir.Physical || !o.Phys.IsExec() || o.Is(mir.Def) {
			return false
		}
	}
	return movable(&in.Ops[0])
}

// addLanes appends one Copy or Constant step for each lane of in.
func (b *builder) addLanes(in *mir.Instr) {
	dst, src := b.newRef(&in.Ops[0]), Ref{}
	dst.Rule = b.laneRule(&in.Ops[0])
	constant, isConstant := remat.ConstantOf(in)
	if !isConstant {
		src = b.newRef(&in.Ops[1])
		src.Rule = b.laneRule(&in.Ops[1])
	}
	// A value that is copied onto itself must not lose the source's lanes early.
	fresh, self := in.Ops[0].Is(mir.Undef), !isConstant && src.Value == dst.Value
	if lo := len(b.Refs); fresh && !self {
		b.undefineRest(in)
		b.step(Marker, lo)
	}
	for n := range int16(dst.Width) {
		if self && dst.Lane > src.Lane {
			n = int16(dst.Width) - 1 - n
		}
		lo, d, s := len(b.Refs), dst, src
		d.Lane, d.Width, s.Lane, s.Width, s.Unread = d.Lane+n, 1, s.Lane+n, 1, s.Unread&1
		if isConstant {
			b.Refs = append(b.Refs, d)
			b.SetConstant(b.step(Constant, lo), int32(constant>>(32*n)))
		} else {
			d.Partner, s.Partner = int32(lo+1), int32(lo)
			b.Refs = append(b.Refs, d, s)
			b.step(Copy, lo)
		}
	}
}

// laneRule returns the rule for an end of a copy, which needs only a bank.
func (b *builder) laneRule(o *mir.Operand) uint16 {
	if o.Kind == mir.Physical {
		return b.Intern(AnyOf(o.Phys.Base.Bank().Set()))
	}
	rule := b.classRule(b.Func.Regs[o.VReg()].Class, 0)
	rule.Min, rule.Max = -unlimited, unlimited
	return b.Intern(rule)
}

// FitsAGPR reports whether one instruction can put a constant in an AGPR:
// only inline constants can.
func FitsAGPR(constant int32) bool {
	switch constant &^ (-1 << 31) {
	case 0x3f000000, 0x3f800000, 0x40000000, 0x40800000: // ±0.5, 1, 2 and 4
		return true
	}
	return -16 <= constant && constant <= 64 || constant == 0x3e22f983 // 1/2π
}

// SetConstant makes s write a constant to its first ref.
func (c *Code) SetConstant(s *Step, constant int32) {
	s.Kind, s.Hi, s.Constant = Constant, s.Lo+1, constant
	dst := &c.Refs[s.Lo]
	if dst.Partner = None; c.Rules[dst.Rule].Banks == isa.Vector && !FitsAGPR(constant) {
		dst.Rule = c.Intern(AnyOf(isa.VGPR.Set()))
	}
}

// A ruleKey is all that an operand's rule depends on.
type ruleKey struct {
	class, demand *isa.Class
	sub           isa.SubReg
	asm           bool
}

// operandRule returns what its register's class and the opcode demand of
// operand i.
func (b *builder) operandRule(in *mir.Instr, i int) (uint16, error) {
	o := &in.Ops[i]
	key := ruleKey{class: b.Func.Regs[o.VReg()].Class, sub: o.Sub}
	if i < len(in.Op.Operands) && !o.Is(mir.Implicit) {
		key.demand = in.Op.Operands[i].Class
	} else {
		key.asm = in.IsInlineAsm()
	}
	cached := &b.recent[(key.class.ID*31+int(key.sub.Offset)*7+int(key.sub.Width)+key.demandID()*13)%len(b.recent)]
	if cached.key == key {
		return cached.rule, nil
	}

	lane, width := b.Func.Lanes(o)
	rule := b.classRule(key.class, lane)
	bank := key.class.Banks.First()
	// An odd-based part of an aligned vector tuple is fine where no encoding reads it.
	if key.demand != nil || key.asm || bank == isa.SGPR || lane%2 == key.class.Bases[bank].First%2 {
		rule.Align = uint8(b.Func.Target.Alignment(bank, width))
	}
	if width == key.class.Width && key.class.Bases[bank].Step == 2 { // an _align2 class, on any target
		rule.Align = max(rule.Align, 2)
	}
	if key.asm && bank != isa.SGPR {
		rule.Max = min(rule.Max, int16(256-width)) // assembly text cannot name a higher bank
	}
	if key.demand != nil {
		rule.Min, rule.Max = -unlimited, unlimited // a narrow class is for the sake of some other operand
		if rule = rule.And(b.classRule(key.demand, 0)); rule.Banks == 0 {
			return 0, classMismatch(b.Func, in, i, key.demand)
		}
	}
	cached.key, cached.rule = key, b.Intern(rule)
	return cached.rule, nil
}

func (k ruleKey) demandID() int {
	if k.demand == nil {
		return 0
	}
	return k.demand.ID
}

func classMismatch(f *mir.Func, in *mir.Instr, i int, demand *isa.Class) error {
	have := in.Ops[i].Phys.MIR()
	if in.Ops[i].Kind == mir.Virtual {
		have = fmt.Sprintf("%s, of class %s,", f.RegName(in.Ops[i].VReg()), f.Regs[in.Ops[i].VReg()].Class.Name)
	}
	return &mir.Error{Instr: in, Text: fmt.Sprintf("%s does not fit operand %d of %s, which takes a register of class %s", have, i, in.Op.Name, demand.Name)}
}
