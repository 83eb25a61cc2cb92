// Package banks decides which vector values live in AGPRs.
//
// Only MFMAs and memory instructions can name an AGPR. A value that they alone
// touch, such as an accumulator in a loop, lives there for nothing. Any other
// instruction needs a copy, so values are moved in the order of the copies that
// they cost for the VGPRs that they free:
//
//	%acc = V_MFMA %a, %b, %acc            %acc = V_MFMA %a, %b, %acc    ; in AGPRs
//	                                      %t = COPY %acc.sub0
//	%x = V_CVT_F16_F32 %acc.sub0          %x = V_CVT_F16_F32 %t
//
// The rewriter then gives each MFMA the form that suits its registers.
package banks

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A Reach says which values may move to AGPRs. The spiller deals with the rest.
type Reach uint8

// The reaches.
const (
	Operands Reach = iota // those that some instruction can name there
	Free                  // of those, the ones that cost no copy in their hottest block
)

// A chain is values that must be in one bank, because MFMAs add one to make another.
type chain struct {
	values       []code.ID
	cost, relief float32
}

// Gather moves to VGPRs each chain that needs no copy there. It prepares code
// whose MFMAs came in their AGPR form for a fresh choice.
func Gather(c *code.Code) error {
	for _, ch := range findChains(c) {
		if c.Values[ch.values[0]].Bank() != isa.AGPR {
			continue
		}
		if copies, ok := copiesFor(c, ch, isa.VGPR); ok && len(copies) == 0 {
			move(c, ch, isa.VGPR)
		}
	}
	return c.Analyze()
}

// Spread moves values to AGPRs until the rest fit in so many VGPRs, or the AGPRs are full.
func Spread(c *code.Code, room [isa.NumBanks]int, reach Reach) error {
	vgprs := c.Pressure(isa.VGPR.Set())
	if room[isa.AGPR] <= 0 || vgprs.Peak() <= room[isa.VGPR] {
		return nil
	}
	agprs := c.Pressure(isa.AGPR.Set())
	var moves []code.Move
	for _, ch := range candidates(c, vgprs, room[isa.VGPR], reach) {
		var segs []code.Segment
		for _, id := range ch.values {
			segs = append(segs, c.Values[id].Segs...)
		}
		// Pressure leaves out undefined dwords, but a tuple needs registers for them too.
		isTooWide := func(id code.ID) bool { return int(c.Values[id].Width) > room[isa.AGPR] }
		if !exceeds(vgprs, segs, room[isa.VGPR]) || slices.ContainsFunc(ch.values, isTooWide) {
			continue
		}
		if exceeds(agprs, segs, room[isa.AGPR]-1) { // this spares most of the work once they are full
			continue
		}
		add(agprs, segs, 1)
		if exceeds(agprs, segs, room[isa.AGPR]) {
			add(agprs, segs, -1)
			continue
		}
		add(vgprs, segs, -1)
		moves = append(moves, move(c, ch, isa.AGPR)...)
	}
	return c.Insert(moves)
}

func exceeds(p code.Pressure, segs []code.Segment, room int) bool {
	isAbove := func(dwords int32) bool { return int(dwords) > room }
	for _, seg := range segs {
		if slices.ContainsFunc(p[seg.Start:seg.End], isAbove) {
			return true
		}
	}
	return false
}

func add(p code.Pressure, segs []code.Segment, n int32) {
	for _, seg := range segs {
		p.Add(seg, n)
	}
}

// candidates lists the chains that could leave the VGPRs, the best bargain first.
func candidates(c *code.Code, vgprs code.Pressure, room int, reach Reach) []chain {
	crowded := make([]float64, len(vgprs)) // how often crowded points run, summed up to each point
	for at := range code.Point(len(vgprs) - 2) {
		crowded[at+1] = crowded[at]
		if int(vgprs[at]) > room {
			crowded[at+1] += float64(c.FrequencyAt(at))
		}
	}
	var list []chain
	for _, ch := range findChains(c) {
		for _, id := range ch.values {
			for _, seg := range c.Values[id].Segs {
				ch.relief += float32(crowded[seg.End] - crowded[seg.Start])
			}
		}
		hottest := hottestInPlace(c, ch)
		if ch.relief <= 0 || c.Values[ch.values[0]].Bank() != isa.VGPR || hottest == 0 {
			continue
		}
		copies, ok := copiesFor(c, ch, isa.AGPR)
		ch.cost = 1 // so that of those that are free, the one that frees most goes first
		for _, frequency := range copies {
			ch.cost += frequency
			ok = ok && (reach != Free || frequency < hottest)
		}
		if ok {
			list = append(list, ch)
		}
	}
	slices.SortStableFunc(list, func(a, b chain) int { return cmp.Compare(a.cost/a.relief, b.cost/b.relief) })
	return list
}

// hottestInPlace returns how often the hottest instruction runs that could name
// a chain in either bank.
func hottestInPlace(c *code.Code, ch chain) (hottest float32) {
	for _, id := range ch.values {
		for _, ref := range c.Values[id].Refs {
			r := &c.Refs[ref]
			if c.Rules[r.Rule].Either && c.StepOf(r).Kind == code.Instr {
				hottest = max(hottest, c.FrequencyAt(r.Point))
			}
		}
	}
	return hottest
}

// findChains leaves out the chains that have a member which cannot move.
func findChains(c *code.Code) []chain {
	parent := make([]code.ID, len(c.Values))
	for id := range parent {
		parent[id] = code.ID(id)
	}
	root := func(id code.ID) code.ID {
		for parent[id] != id {
			parent[id] = parent[parent[id]]
			id = parent[id]
		}
		return id
	}
	join := func(a, b code.ID) { parent[max(root(a), root(b))] = min(root(a), root(b)) }
	for s := range c.Steps {
		refs := c.RefsOf(&c.Steps[s])
		for _, r := range refs {
			if r.Is(code.Accumulator) {
				join(r.Value, refs[0].Value)
			}
			if v := &c.Values[r.Value]; v.Role != code.Ordinary || v.Rule.Rigid {
				join(r.Value, code.Fixed)
			}
		}
	}
	chains := make([]chain, len(c.Values))
	for id := range c.All(code.Ordinary) {
		chains[root(id)].values = append(chains[root(id)].values, id)
	}
	return slices.DeleteFunc(chains[code.Fixed+1:], func(ch chain) bool { return ch.values == nil })
}
