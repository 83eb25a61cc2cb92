package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// Constants says which lanes hold one constant wherever they are live.
type Constants struct {
	index laneIndex
	lanes []constant
}

type constant struct {
	written, varies bool
	value           int32
	frequency       float32 // of the hottest write
}

// FindConstants looks at every write of every lane.
func (c *Code) FindConstants() Constants {
	k := Constants{index: c.indexLanes()}
	k.lanes = make([]constant, k.index.Total())
	for s := range c.Steps {
		step := &c.Steps[s]
		for _, r := range c.RefsOf(step) {
			for i := int32(0); i < int32(r.Width) && r.Is(Def) && !r.Is(Undefines); i++ {
				l := &k.lanes[k.index.Of(&r)+i]
				l.varies = l.varies || step.Kind != Constant || r.Value == Fixed || l.written && l.value != step.Constant
				l.written, l.value, l.frequency = true, step.Constant, max(l.frequency, c.Blocks[step.Block].Frequency)
			}
		}
	}
	return k
}

// Of returns the constant in a lane, if it can be written straight into
// registers of these banks.
func (k Constants) Of(l Lane, banks isa.BankSet) (int32, bool) {
	c := k.lanes[k.index[l.Value]+int32(l.Lane)]
	return c.value, c.written && !c.varies && (banks != isa.AGPR.Set() || FitsAGPR(c.value))
}

// FoldConstants turns each copy of a constant into that constant, which lets
// the source die sooner. Unless evenIfHotter, it leaves alone a copy that runs
// more often than the constant, in the hope that coalescing removes it.
func (c *Code) FoldConstants(evenIfHotter bool) {
	has := func(kind Kind) bool { return slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Kind == kind }) }
	if !has(Copy) || !has(Constant) {
		return
	}
	constants := c.FindConstants()
	writer := make([]int32, len(constants.lanes)) // the latest step to write each lane
	for s := range c.Steps {
		step := &c.Steps[s]
		if step.Kind == Copy {
			dst, src := &c.Refs[step.Lo], &c.Refs[step.Lo+1]
			banks, lane := c.Rules[dst.Rule].Banks, constants.index.Of(src)
			value, ok := constants.Of(Lane{src.Value, src.Lane}, banks)
			ok = ok && (evenIfHotter || c.Blocks[step.Block].Frequency <= constants.lanes[lane].frequency)
			if last := &c.Steps[writer[lane]]; !ok && evenIfHotter && src.Value != Fixed && last.Kind == Constant && c.sameThreads(last, step) {
				value, ok = last.Constant, true
			}
			if ok && src.Reads(0) && (!banks.Has(isa.AGPR) || FitsAGPR(value)) {
				c.SetConstant(step, value)
			}
		}
		for _, r := range c.RefsOf(step) {
			for k := int32(0); k < int32(r.Width) && r.Is(Def); k++ {
				writer[constants.index.Of(&r)+k] = int32(s)
			}
		}
	}
}

// sameThreads reports whether two steps lie close together in one block, with
// no change of exec between them.
func (c *Code) sameThreads(first, second *Step) bool {
	if first.Block != second.Block {
		return false
	}
	near := 64 // instructions; comments and debug values must change nothing
	for _, in := range c.Func.Blocks[first.Block].Instrs[first.At:second.At] {
		if !in.Op.Is(isa.Debug) {
			if near--; near < 0 || in.WritesExec() {
				return false
			}
		}
	}
	return true
}
