package machine

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// Noise chooses what registers, scratch and LDS hold before they are written. A
// result that changes with the Noise is undefined.
//
// The zero Noise is that of an ordinary run. Under any other, a physical register is
// also scrambled by IMPLICIT_DEF and after a read that kills it, so that no stale
// value passes for a defined one.
type Noise uint64

// Each kind of storage has a stream of its own.
const (
	physicalStream = iota
	virtualStream
	scratchStream
	ldsStream
	memoryStream
	argumentStream
	scrambleStream
)

// noise returns the dword at some place that nothing has written.
func (m *machine) noise(stream, a, b, c uint64) uint32 {
	random := uint32(memory.Hash(m.Seed, uint64(m.Noise), stream, a, b, c))
	// Random bits are hardly ever equal to anything, or small, and code tests for both.
	switch m.Noise % 8 {
	case 2:
		return 0
	case 4:
		return 1<<32 - 1
	case 6:
		return random % 4
	}
	return random
}

// input returns a made-up dword that is the same under every Noise.
func (m *machine) input(stream, a, b, c uint64) uint32 {
	return uint32(memory.Hash(m.Seed, 0, stream, a, b, c))
}

// firstValue returns what a physical register holds at the start. Only a kernel's
// IR tells which registers are inputs; without it, all of them are.
func (w *wave) firstValue(unit, thread int) uint32 {
	if w.Func.IR.IsKernel() && !w.Isolated {
		return w.noise(physicalStream, w.id, uint64(unit), uint64(thread))
	}
	return w.input(physicalStream, w.id, uint64(unit), uint64(thread))
}

// scramblingKills makes an action scramble the VGPRs and AGPRs that it reads for the last time.
func (d *decoder) scramblingKills(run action) action {
	if d.Op.Is(isa.Call | isa.Terminator) {
		return run
	}
	var dead []*operand
	for _, o := range d.Ops {
		if o.Kind != mir.Physical || !o.Is(mir.Killed) || o.Is(mir.Implicit) || o.Phys.Base.Bank() == isa.SGPR {
			continue
		}
		for unit := o.Phys.Base; unit < o.Phys.End(); unit++ {
			writes := func(def mir.Operand) bool {
				return def.Is(mir.Def) && def.Kind == mir.Physical && def.Phys.Has(unit)
			}
			if !slices.ContainsFunc(d.Ops, writes) {
				dead = append(dead, physicalOperand(isa.Reg{Base: unit, Width: 1, Half: o.Phys.Half}))
			}
		}
	}
	return func(w *wave) {
		run(w)
		for _, o := range dead {
			w.scramble(o, w.exec())
		}
	}
}

// scramble gives a register new noise, in the threads of a mask if it is a vector.
func (w *wave) scramble(o *operand, threads uint64) {
	w.scrambles++
	w.generate(o, threads, func(dword, thread int) uint32 {
		return w.noise(scrambleStream, w.scrambles, uint64(dword), uint64(thread))
	})
}
