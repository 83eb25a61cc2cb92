package sched

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// A verifier checks a new order without the dependence graph or liveness: each
// instruction must read what the same instruction wrote, in registers and in
// memory, and the block must leave the same behind. The allocation checker cannot
// do this, because it is given the scheduled function.
type verifier struct {
	fn      *mir.Func
	first   []int   // by virtual register: its place in writer
	writer  []int32 // the line that last wrote each unit, resource and virtual dword
	written []int
}

func verify(before, after *mir.Func) error {
	v := verifier{fn: before}
	for i, b := range before.Blocks {
		lines := after.Blocks[i].Instrs
		if !slices.Equal(b.Instrs, lines) && v.fingerprint(b, b.Instrs) != v.fingerprint(b, lines) {
			cause := fmt.Errorf("the new order of bb.%d changes what it computes", b.Number)
			return &diag.Internal{Func: before.Name, Pass: "schedule", Cause: cause}
		}
	}
	return nil
}

// fingerprint hashes who reads from whom. It is a sum, so it is blind to order itself.
func (v *verifier) fingerprint(b *mir.Block, lines []*mir.Instr) (sum uint64) {
	if v.writer == nil {
		size := isa.NumUnits + numResources
		for _, r := range v.fn.Regs {
			v.first, size = append(v.first, size), size+r.Class.Width
		}
		v.writer = make([]int32, size)
	}
	for _, in := range lines {
		sum += v.execute(in)
	}
	for _, place := range v.written {
		if v.outlives(b, place) {
			sum += mix(mix(0, int32(place)), v.writer[place])
		}
		v.writer[place] = 0
	}
	v.written = v.written[:0]
	return sum
}

// execute returns a hash of in and of the writers of what it reads.
func (v *verifier) execute(in *mir.Instr) uint64 {
	hash := mix(0, in.Line)
	if in.Op.Is(isa.Debug) {
		return hash
	}
	for _, defs := range [...]bool{false, true} {
		for i := range in.Ops {
			o := &in.Ops[i]
			if !o.IsReg() || o.Is(mir.Def) != defs || !defs && o.Is(mir.Undef) {
				continue
			}
			for place, end := v.places(in, o); place < end; place++ {
				if defs {
					v.write(place, in)
				} else {
					hash = mix(hash, v.writer[place])
				}
			}
		}
	}
	for _, r := range in.Op.ImplicitDefs { // the text may leave these out
		implied := mir.PhysicalOperand(r, mir.Implicit)
		for place, end := v.places(in, &implied); place < end; place++ {
			v.write(place, in)
		}
	}
	reads, writes := effects(in)
	for i := range numResources {
		if (reads|writes)>>i&1 != 0 {
			hash = mix(hash, v.writer[isa.NumUnits+i])
		}
		if writes>>i&1 != 0 {
			v.write(isa.NumUnits+i, in)
		}
	}
	return hash
}

func (v *verifier) places(in *mir.Instr, o *mir.Operand) (first, end int) {
	offset, width := v.fn.Lanes(o)
	switch {
	case o.Kind == mir.Virtual && o.Is(mir.Undef):
		return v.first[o.VReg()], v.first[o.VReg()] + v.fn.Regs[o.VReg()].Class.Width
	case o.Kind == mir.Virtual:
		return v.first[o.VReg()] + offset, v.first[o.VReg()] + offset + width
	case o.Phys.Base == isa.VCCLo && o.Is(mir.Implicit) && !in.IsInlineAsm():
		width = min(width, v.fn.Target.WaveSize/32)
	}
	return int(o.Phys.Base), int(o.Phys.Base) + width
}

func (v *verifier) write(place int, in *mir.Instr) {
	if v.writer[place] == 0 {
		v.written = append(v.written, place)
	}
	v.writer[place] = in.Line + 1
}

// outlives reports whether the last write of a place counts after the block. That
// of SCC or VCC does only if a successor lists the register.
func (v *verifier) outlives(b *mir.Block, place int) bool {
	if place >= isa.NumUnits || isa.Unit(place) != isa.SCC && !isa.Unit(place).IsVCC() {
		return true
	}
	return slices.ContainsFunc(b.Succs, func(next int) bool {
		return slices.ContainsFunc(v.fn.Blocks[next].LiveIns(), func(r isa.Reg) bool { return r.Has(isa.Unit(place)) })
	})
}

func mix(hash uint64, n int32) uint64 {
	hash = (hash + uint64(n) + 1) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}
