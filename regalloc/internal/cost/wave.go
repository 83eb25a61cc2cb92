package cost

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// A wave runs allocated code in order, each block once. It stalls when it needs a
// register that a load has yet to fill. A second clock, busy, runs as if no load took time.
type wave struct {
	*Prices
	target    *isa.Target
	now, busy clock
	ready     [isa.NumUnits]float32 // when each register's load arrives
	lastLoad  Cycles                // when every load so far has arrived
	// Each kind of access completes in order, so a quick reload waits behind slow loads.
	memory, lds, scalar Cycles
	usesScratch         bool
}

// A clock knows the time, and when the matrix pipe is next free.
type clock struct{ time, pipe Cycles }

// Measure runs a function that has no virtual registers.
func Measure(f *mir.Func, g *cfg.Graph) Time {
	w := &wave{Prices: PricesOf(f.Target), target: f.Target}
	var total Time
	for _, index := range g.Order {
		block := f.Blocks[index]
		now, busy := w.now.time, w.busy.time
		for _, in := range block.Instrs {
			w.run(in)
		}
		w.issue(BankSwitches(f.Target, block))
		frequency := Cycles(g.Frequency(index))
		total.Busy += frequency * (w.busy.time - busy)
		total.Stalled += frequency * (w.now.time - now - (w.busy.time - busy))
	}
	if w.usesScratch {
		total.Stalled += w.Scratch
	}
	return total
}

func (w *wave) run(in *mir.Instr) {
	if in.Op.Is(isa.Meta | isa.Debug) {
		return
	}
	if w.lastLoad > w.now.time {
		for i := range in.Ops {
			reg := in.Ops[i].Phys
			for u := reg.Base; u < reg.End(); u++ {
				w.now.time = max(w.now.time, Cycles(w.ready[u]))
			}
		}
	}
	if in.Op.Is(isa.MAI|isa.WMMA) && !strings.HasPrefix(in.Op.Name, "V_ACCVGPR") {
		for _, c := range [...]*clock{&w.now, &w.busy} {
			c.time = max(c.time, c.pipe)
			c.pipe = c.time + Cycles(in.Op.Latency)*w.MatrixPass
		}
	}
	w.issue(w.instructionsFor(in))

	switch {
	case in.Op.Is(isa.Spill) && in.Ops[0].Phys.Base.Bank() != isa.SGPR:
		w.usesScratch = true
		w.access(in, &w.memory, w.Memory)
	case in.Op.Is(isa.Flat | isa.Buffer | isa.Image):
		w.access(in, &w.memory, w.Memory)
	case in.Op.Is(isa.DS):
		w.access(in, &w.lds, w.LDS)
	case in.Op.Is(isa.SMEM):
		w.access(in, &w.scalar, w.Scalar)
	}
}

func (w *wave) issue(instructions int) {
	w.now.time += Cycles(instructions) * w.Issue
	w.busy.time += Cycles(instructions) * w.Issue
}

// access starts a load or store behind the earlier ones of its kind.
func (w *wave) access(in *mir.Instr, done *Cycles, latency Cycles) {
	*done = max(*done, w.now.time+latency)
	if len(in.Ops) == 0 || !in.Ops[0].Is(mir.Def) {
		return
	}
	result := in.Ops[0].Phys
	for u := result.Base; u < result.End(); u++ {
		w.ready[u] = float32(*done)
	}
	w.lastLoad = max(w.lastLoad, *done)
}

// instructionsFor returns how many instructions llc makes of a copy or a spill.
func (w *wave) instructionsFor(in *mir.Instr) int {
	if in.Op.Name != "COPY" && !in.Op.Is(isa.Spill) {
		return 1
	}
	reg := in.Ops[0].Phys
	bank := reg.Base.Bank()
	atOnce := 1 // dwords
	switch {
	case goesThroughVGPR(w.target, in):
		return int(reg.Width) * throughVGPR
	case in.Op.Is(isa.Spill):
		if bank != isa.SGPR && !w.target.ScratchDescriptor {
			atOnce = 4
		}
	case bank == isa.SGPR, bank == isa.VGPR && in.Ops[1].Phys.Base.Bank() != isa.AGPR && w.target.WideMove:
		atOnce = 2
	}
	return (int(reg.Width) + atOnce - 1) / atOnce
}
