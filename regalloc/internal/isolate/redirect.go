package isolate

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// redirectReads makes each read of a hint's result that only the hint reaches
// name the pin, or else keep it alive.
func (x *isolator) redirectReads() {
	needed := x.neededRegisters()
	c := x.findContents(func(in *mir.Instr) bool { return in.Op.Name == "COPY" && x.resultCopies[in] })
	for _, b := range x.f.Blocks {
		c.enter(b)
		terminators := b.FirstTerminator()
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for at, in := range b.Instrs {
			redirected := in
			if !isVirtualCopy(in) || needed[in.Ops[0].VReg()] {
				redirected = c.redirect(in, x.accepts)
				x.inheritClasses(in, redirected)
				if at <= terminators && !in.InBundle {
					out = append(out, c.keeps(in, redirected)...)
				}
			}
			out = append(out, redirected)
			c.pass(in)
		}
		b.Instrs = out
	}
}

// keeps returns a Keep for each part of a pin that in reads only through a copy.
// A COPY needs one even if it is redirected, since it may vanish.
func (c *contents) keeps(in, redirected *mir.Instr) (keeps []*mir.Instr) {
	for i := range in.Ops {
		o := &in.Ops[i]
		namesPin := c.pinOf(&redirected.Ops[i]) != nil
		if !in.Reads(i) || c.pinOf(o) != nil || namesPin && in.Op.Name != "COPY" {
			continue
		}
		if part, ok := c.pinPart(o); ok && part.Sub.Width == 0 {
			keeps = append(keeps, NewKeep(c.f, in, part))
			continue
		}
		for _, dword := range c.of(o) {
			if dword != other {
				whole := mir.VirtualOperand(dword.Reg, isa.SubReg{}, 0)
				part, _ := c.f.Part(whole, isa.SubReg{Offset: uint8(dword.N), Width: 1})
				keeps = append(keeps, NewKeep(c.f, in, part))
			}
		}
	}
	return keeps
}

// An acceptance says whether operand i of an instruction may become a part of a pin.
type acceptance func(in *mir.Instr, i int, part *mir.Operand) bool

// redirect returns in, or a copy of it whose operands name pins where they can.
func (c *contents) redirect(in *mir.Instr, accepts acceptance) *mir.Instr {
	var parts []mir.Operand // by operand; no register if it stays
	for i := range in.Ops {
		o := &in.Ops[i]
		if _, tied := o.TiedTo(); tied || !in.Reads(i) && !in.Op.Is(isa.Debug) {
			continue
		}
		if part, ok := c.pinPart(o); ok && accepts(in, i, &part) {
			if parts == nil {
				parts = make([]mir.Operand, len(in.Ops))
			}
			parts[i] = part
		}
	}
	if parts == nil {
		return in
	}
	c.keepRelated(in, parts)
	in = in.Clone()
	for i, part := range parts {
		if part.IsReg() {
			in.SetReg(i, part)
		}
	}
	return in
}

// keepRelated makes related operands change together, or not at all.
func (x *isolator) keepRelated(in *mir.Instr, parts []mir.Operand) {
	pairs := relatedOperands(x.f, in)
	for _, pair := range pairs {
		leader, follower := &in.Ops[pair[0]], &in.Ops[pair[1]]
		_, tied := follower.TiedTo()
		isWithin := x.f.Mask(follower)&^x.f.Mask(leader) == 0
		if parts[pair[0]].IsReg() && !in.Reads(pair[1]) && isWithin && !tied {
			offset, width := x.f.Lanes(follower)
			within := isa.SubReg{Offset: uint8(offset) - leader.Sub.Offset, Width: uint8(width)}
			parts[pair[1]], _ = x.f.Part(parts[pair[0]], within)
			parts[pair[1]].Flags = mir.Undef
		}
	}
	for changed := true; changed; {
		changed = false
		for _, pair := range pairs {
			if parts[pair[0]].IsReg() && !parts[pair[1]].IsReg() {
				parts[pair[0]] = mir.Operand{}
				changed = true
			}
		}
	}
}

// relatedOperands returns, in both orders, the pairs of sources that name one
// virtual register and must go on doing so, even if one is undef:
//   - the base of an indexed move, or an operand that must be even, and its tuple;
//   - a source that V_DIV_SCALE repeats;
//   - a scalar that a vector instruction repeats, since it may read only so many.
func relatedOperands(f *mir.Func, in *mir.Instr) (pairs [][2]int) {
	name := in.Op.Name
	namesTuple := strings.Contains(name, "_MOVREL") || strings.Contains(name, "_indirect_") ||
		strings.HasPrefix(name, "DS_GWS") || in.Op.Is(isa.Image)
	for i := in.Op.Defs; i < len(in.Op.Operands); i++ {
		for k := i + 1; k < len(in.Ops); k++ {
			a, b := &in.Ops[i], &in.Ops[k]
			if a.Kind != mir.Virtual || b.Kind != mir.Virtual || a.VReg() != b.VReg() || b.Is(mir.Def) {
				continue
			}
			related := namesTuple
			if !b.Is(mir.Implicit) {
				isScalarSource := in.Op.Is(isa.VALU) && f.Banks(a) == isa.Scalar
				related = a.Sub == b.Sub && (isScalarSource || strings.HasPrefix(name, "V_DIV_SCALE"))
			}
			if related {
				pairs = append(pairs, [2]int{i, k}, [2]int{k, i})
			}
		}
	}
	return pairs
}

// asmVGPRs is how many VGPRs the text of inline assembly can name.
const asmVGPRs = 256

// accepts reports whether operand i can name a part of a pin where the hint puts
// it. If it cannot, it reads a copy, as a VALU instruction does of an AGPR.
func (x *isolator) accepts(in *mir.Instr, i int, part *mir.Operand) bool {
	if in.Op.Name == "COPY" || in.Op.Is(isa.Debug) {
		return true
	}
	pin := x.pinOf(part)
	offset, width := x.f.Lanes(part)
	register := pin.Register + offset
	isAligned := offset%x.f.Target.Alignment(pin.Bank, width) == 0
	demand := demandOn(in, i)
	switch {
	case !x.f.Banks(&in.Ops[i]).Has(pin.Bank):
		return false
	case demand != nil:
		return isAligned && demand.Banks.Has(pin.Bank) && register <= demand.Bases[pin.Bank].Last
	case in.IsInlineAsm():
		return isAligned && register+width <= asmVGPRs
	}
	return isAligned || pin.Bank != isa.SGPR // llc has names for vector tuples at any base
}

// demandOn returns the class that the opcode gives operand i, or nil.
func demandOn(in *mir.Instr, i int) *isa.Class {
	if i >= len(in.Op.Operands) || in.Ops[i].Is(mir.Implicit) {
		return nil
	}
	return in.Op.Operands[i].Class
}

// inheritClasses gives a pin the class of a register that it has replaced, if
// nothing else says which registers that operand may name.
func (x *isolator) inheritClasses(in, redirected *mir.Instr) {
	if in == redirected || in.Op.Name == "COPY" || in.Op.Is(isa.Debug) {
		return
	}
	for i := range in.Ops {
		pin := x.pinOf(&redirected.Ops[i])
		if pin == nil || demandOn(in, i) != nil {
			continue
		}
		class := x.f.Regs[in.Ops[i].VReg()].Class
		if own := &x.f.Regs[pin.Reg]; class.Width == pin.Width && class.Banks == own.Class.Banks {
			own.Class = class
		}
	}
}
