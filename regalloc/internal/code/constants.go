package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// FitsAGPR reports whether one instruction can put a constant in an AGPR: only
// inline constants can.
func FitsAGPR(constant int32) bool {
	const oneOverTwoPi = 0x3e22f983
	switch constant &^ (-1 << 31) {
	case 0x3f000000, 0x3f800000, 0x40000000, 0x40800000: // ±0.5, 1, 2 and 4
		return true
	}
	return -16 <= constant && constant <= 64 || constant == oneOverTwoPi
}

// setConstant makes s write a constant to its first ref.
func (c *Code) setConstant(s *Step, constant int32) {
	s.Kind = Constant
	s.Hi = s.Lo + 1
	s.Constant = constant
	dst := &c.Refs[s.Lo]
	dst.Partner = None
	if c.Rules[dst.Rule].Banks.Has(isa.VGPR) && !FitsAGPR(constant) {
		rule := AnyOf(isa.VGPR.Set())
		rule.Either = false
		dst.Rule = c.Intern(rule)
	}
}

// Constants says which dwords hold one constant wherever they are live.
type Constants struct {
	index  dwordIndex
	dwords []constant
}

type constant struct {
	written, varies bool
	value           int32
	frequency       float32 // of the hottest write
}

// FindConstants looks at every write of every dword.
func (c *Code) FindConstants() Constants {
	k := Constants{index: c.indexDwords()}
	k.dwords = make([]constant, k.index.total())
	for s := range c.Steps {
		step := &c.Steps[s]
		for ref := step.Lo; ref < step.Hi; ref++ {
			r := &c.Refs[ref]
			if !r.Is(Def) || r.Is(Undefines) {
				continue
			}
			for i := range int32(r.Width) {
				d := &k.dwords[k.index.of(r.First())+i]
				if step.Kind != Constant || r.Value == Fixed || d.written && d.value != step.Constant {
					d.varies = true
				}
				d.written = true
				d.value = step.Constant
				d.frequency = max(d.frequency, c.Blocks[step.Block].Frequency)
			}
		}
	}
	return k
}

// Of returns the constant in a dword, if it can be written straight into
// registers of these banks.
func (k Constants) Of(d Dword, banks isa.BankSet) (int32, bool) {
	c := k.dwords[k.index.of(d)]
	return c.value, c.written && !c.varies && (banks != isa.AGPR.Set() || FitsAGPR(c.value))
}

// FoldConstants turns each copy of a constant into that constant, which lets
// the source die sooner. Unless evenIfHotter, it leaves alone a copy that runs
// more often than the constant, in the hope that coalescing removes it.
func (c *Code) FoldConstants(evenIfHotter bool) {
	has := func(kind Kind) bool {
		return slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Kind == kind })
	}
	if !has(Copy) || !has(Constant) {
		return
	}
	constants := c.FindConstants()
	writer := make([]int32, len(constants.dwords)) // the latest step to write each dword
	for s := range c.Steps {
		step := &c.Steps[s]
		refs := c.RefsOf(step)
		if step.Kind == Copy && refs[1].Reads(0) {
			banks := c.Rules[refs[0].Rule].Banks
			source := constants.index.of(refs[1].First())
			value, folds := constants.Of(refs[1].First(), banks)
			last := &c.Steps[writer[source]]
			switch {
			case !evenIfHotter:
				folds = folds && c.Blocks[step.Block].Frequency <= constants.dwords[source].frequency
			case !folds && refs[1].Value != Fixed && last.Kind == Constant:
				value, folds = last.Constant, c.sameThreads(last, step)
			}
			if folds && (!banks.Has(isa.AGPR) || FitsAGPR(value)) {
				c.setConstant(step, value)
			}
		}
		for _, r := range refs {
			for k := int32(0); k < int32(r.Width) && r.Is(Def); k++ {
				writer[constants.index.of(r.First())+k] = int32(s)
			}
		}
	}
}

// sameThreads reports whether two steps lie close together in one block, with
// no change of exec between them.
func (c *Code) sameThreads(first, second *Step) bool {
	const farthest = 64 // instructions; comments and debug values must change nothing
	if first.Block != second.Block {
		return false
	}
	distance := 0
	for _, in := range c.Func.Blocks[first.Block].Instrs[first.At:second.At] {
		if in.Op.Is(isa.Debug) {
			continue
		}
		distance++
		if distance > farthest || in.WritesExec() {
			return false
		}
	}
	return true
}
