package grade

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Cost measures allocated code. It is read from the code alone, so it is the same
// whichever allocator made that.
type Cost struct {
	VGPRs     int     `json:"vgprs"` // the highest that the code names, plus one
	AGPRs     int     `json:"agprs"`
	SGPRs     int     `json:"sgprs"`
	Occupancy int     `json:"occupancy"`
	Spills    int     `json:"spills"` // stores to the stack, and reloads
	Copies    int     `json:"copies"` // moves and swaps between registers
	Cycles    float64 `json:"cycles"` // a rough time for one wave, with each loop run eight times
}

// Measure returns what an allocated function costs.
func Measure(f *mir.Func, limits budget.Limits) Cost {
	var c Cost
	for in := range f.Instrs {
		switch {
		case in.Op.Is(isa.Spill):
			c.Spills++
		case in.Op.Name == "V_SWAP_B32", in.Op.Name == "COPY" && in.Ops[0].Phys != in.Ops[1].Phys:
			c.Copies++
		}
	}
	file := regfile.For(f, limits)
	named := namedIn(f, file)
	used := code.Tops(named)
	c.VGPRs = used[isa.VGPR]
	c.AGPRs = used[isa.AGPR]
	c.SGPRs = used[isa.SGPR]
	c.Occupancy = limits.Occupancy(used)

	var saved [isa.NumBanks]int
	for u := range named.All {
		if file.CalleeSaved.Has(u) {
			saved[u.Bank()]++
		}
	}
	time := cost.Measure(f, cfg.New(f))
	time.Add(cost.OfSaves(f.Target, saved[isa.SGPR], saved[isa.VGPR]+saved[isa.AGPR]))
	c.Cycles = float64(time.Among(c.Occupancy))
	return c
}

// namedIn returns the registers that f names, but for those that llc keeps for the stack.
func namedIn(f *mir.Func, file *regfile.File) (named isa.UnitSet) {
	for in := range f.Instrs {
		for _, o := range in.Ops {
			if o.Kind != mir.Physical || !o.Phys.Base.General() || in.Op.Is(isa.Debug) {
				continue
			}
			kept, isReserved := file.Reservation(o.Phys)
			if !isReserved || kept.Purpose == regfile.WholeWave {
				named.AddReg(o.Phys)
			}
		}
	}
	return named
}

// lowerBound returns the registers that it takes to hold a function's peak pressure,
// as far as the ceilings allow, and its time if it had no moves and no stalls.
func lowerBound(f *trace.Function) Cost {
	limits := f.File.Limits
	var need [isa.NumBanks]int
	for bank := range need {
		need[bank] = min(f.Peak[bank], limits.Max[bank])
	}
	need[isa.SGPR] = max(0, need[isa.SGPR]-f.Before.Target.WaveSize/32) // VCC takes no number

	bare := f.Before.Clone()
	for _, b := range bare.Blocks {
		b.Instrs = slices.DeleteFunc(slices.Clone(b.Instrs), mayVanish)
	}
	return Cost{
		VGPRs: need[isa.VGPR], AGPRs: need[isa.AGPR], SGPRs: need[isa.SGPR], Occupancy: limits.Occupancy(need),
		Cycles: float64(cost.Measure(bare, cfg.New(bare)).Busy),
	}
}

func mayVanish(in *mir.Instr) bool {
	name := in.Op.Name
	return len(in.Moves()) > 0 || strings.Contains(name, "_MOV_B") || strings.HasPrefix(name, "V_ACCVGPR")
}
