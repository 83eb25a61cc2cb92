package budget

import "github.com/mirra-project/mirra/isa"

// Export edits the function's attributes so that llc, which does not know
// amdgpu-accum-offset, reserves the same vector registers as l does. Call it
// once for each function before the module is written. It changes nothing for a
// function whose ceilings llc already agrees with.
//
// It matters in both directions. llc does not track values in registers that it
// holds reserved. And it takes further registers up to its own ceilings, for
// spills, so that with ours the function could outgrow its share of the file.
//
// Where llc's attributes cannot express the ceilings exactly, it gets the
// nearest above them that still fit the function's waves.
func (l Limits) Export() {
	if l.in.fn == nil || !l.in.target.Unified || !l.in.followsPatch() {
		return
	}
	best := l.in.forLLC(l.solved)
	if best.attrs != l.in.attrs && !best.attrs[accumOffset].present() {
		// Our own ceilings must come out no lower when the result is read again.
		best.attrs[accumOffset] = one(roundUp(l.solved.max[isa.VGPR], 4))
	}
	for a := range attrCount {
		if best.attrs[a] != l.in.attrs[a] {
			l.in.fn.Module().SetAttr(l.in.fn, attrSyntax[a].key, best.attrs[a].String())
		}
	}
}

// forLLC returns the request that comes nearest to want, from above, by llc's formula.
func (r request) forLLC(want solution) request {
	r.rules = llcRules
	vgprs, agprs := want.max[isa.VGPR], want.max[isa.AGPR]
	best, leastExcess := r, unbounded
	consider := func(try request) {
		got := try.solve().max
		if got[isa.VGPR] < vgprs || got[isa.AGPR] < agprs {
			return
		}
		if excess := got[isa.VGPR] - vgprs + got[isa.AGPR] - agprs; excess < leastExcess {
			best, leastExcess = try, excess
		}
	}
	consider(r)
	for least := 0; least <= r.target.Regs[isa.AGPR] && leastExcess > 0; least += 4 {
		try := r
		try.attrs[agprAlloc] = two(least, max(least, agprs))
		consider(try)
		try.attrs[numVGPR] = one(max(ceilDiv(vgprs+least, 2), 1))
		consider(try)
	}
	return best
}
