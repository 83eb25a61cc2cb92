package pipeline

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/banks"
	"github.com/mirra-project/mirra/regalloc/internal/broadcast"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/internal/pin"
	"github.com/mirra-project/mirra/regalloc/internal/spill"
)

// A pass changes the Code of a half.
type pass struct {
	name string
	run  func(*half) error
}

// passes is the allocator. It runs for the scalars, and then for the vectors.
var passes = []pass{
	{"liveness", (*half).analyze},           // find the values and their live ranges
	{"coalesce", (*half).coalesce},          // pin hinted values, and remove copies
	{"limits", (*half).chooseLimit},         // decide how many registers to aim for
	{"banks", (*half).chooseBanks},          // move what does not fit in VGPRs to AGPRs
	{"broadcasts", (*half).shareBroadcasts}, // use idle VGPRs to copy SGPRs less often
	{"spill", (*half).spill},                // lower the pressure to the limit
	{"place", (*half).place},                // give every value a home
}

// afterPass is for tests, which validate the Code between passes.
var afterPass = func(string, *code.Code) {}

// A half is the scalars or the vectors of one attempt.
type half struct {
	*attempt
	banks isa.BankSet
	c     *code.Code

	least     [isa.NumBanks]int // how far up each bank must go to hold the pressure
	limit     [isa.NumBanks]int
	mustSpill bool // the pressure is above the ceiling

	// These are only for reports.
	pinned    map[mir.VReg][]code.Home // where the pins put each value of a register
	unspilled *code.Code
	log       *code.Log
}

func (h *half) run(enter func(pass string)) error {
	for _, p := range passes {
		enter(p.name)
		if err := p.run(h); err != nil {
			return err
		}
		afterPass(p.name, h.c)
	}
	return nil
}

func (h *half) analyze() error {
	h.c = code.Build(h.problem.Input, h.banks)
	h.c.FoldConstants(h.problem.isCoalesced)
	if err := h.c.Analyze(); err != nil {
		return err
	}
	if h.plan.gather && h.banks == isa.Vector {
		return banks.Gather(h.c)
	}
	return nil
}

func (h *half) coalesce() error {
	merger, mode := coalesce.New(h.c), h.plan.merge
	if len(h.problem.pins.Pins) > 0 {
		pin.Place(h.c, merger, h.problem.pins, h.verdicts)
	}
	if h.problem.attached != nil && mode == coalesce.All { // the patch's rules propagate hints their own way
		pin.Attach(h.c, merger, h.problem.attached)
		mode = coalesce.Unpinned
	}
	merger.Copies(mode)
	if h.opt.Explain && len(h.problem.asked) > 0 {
		h.notePinned(merger)
	}
	merger.Finish()

	for s := range h.c.Steps {
		step := &h.c.Steps[s]
		if step.InFlight && step.Kind == code.Copy {
			const text = "this needs a copy of a value that inline assembly has loaded but not yet waited for; " +
				"wait first, or have the load write the register that is wanted"
			return &mir.Error{Instr: h.c.InstrOf(step), Text: text}
		}
	}
	if h.opt.Explain || h.opt.Trace {
		h.unspilled = h.c.Snapshot()
	}
	return nil
}

func (h *half) chooseBanks() error {
	if h.banks != isa.Vector {
		return nil
	}
	const forCopies = 4 // the copies that it adds need VGPRs too
	room := h.limit
	room[isa.VGPR] -= h.plan.slack + forCopies + h.plan.vacant
	return banks.Spread(h.c, room, h.plan.reach)
}

func (h *half) shareBroadcasts() error {
	if h.banks != isa.Vector || !h.opt.refines() {
		return nil
	}
	return broadcast.Share(h.c, h.scalar.c, h.idleRoom(isa.VGPR))
}

func (h *half) spill() error {
	pool := func(banks isa.BankSet) spill.Pool {
		p := spill.Pool{Banks: banks, Registers: h.c.File.Below(banks, h.limit), ConstantsOnly: !h.mustSpill}
		if h.mustSpill && banks != isa.Scalar {
			p.Slack = h.plan.slack
		}
		return p
	}
	toMemory := func(p spill.Pool) spill.Pool {
		prices := cost.PricesOf(h.c.Func.Target)
		p.Lead = int(h.plan.lead * float32(prices.Memory/prices.Issue))
		return p
	}
	var pools []spill.Pool
	switch {
	case h.banks == isa.Scalar:
		pools = []spill.Pool{pool(isa.Scalar)}
	case h.limit[isa.AGPR] == 0:
		pools = []spill.Pool{toMemory(pool(isa.VGPR.Set()))}
	case h.overflowsBothBanks(): // memory takes what neither bank can hold, and AGPRs the rest
		toAGPRs := pool(isa.VGPR.Set())
		toAGPRs.Exclusive = true
		pools = []spill.Pool{toMemory(pool(isa.Vector)), pool(isa.AGPR.Set()), toAGPRs}
	default:
		pools = []spill.Pool{pool(isa.AGPR.Set()), pool(isa.VGPR.Set())}
	}
	for _, p := range pools {
		if h.fits(p) {
			continue
		}
		if err := spill.Relieve(h.c, p, h.opt.Allocator.SpillHeuristic); err != nil {
			return err
		}
	}
	return nil
}

func (h *half) overflowsBothBanks() bool {
	return h.peak[isa.VGPR]+h.peak[isa.AGPR] > h.limit[isa.VGPR]+h.limit[isa.AGPR]
}

// fits is a quick test that a pool needs no relief.
func (h *half) fits(p spill.Pool) bool {
	return !h.mustSpill && len(h.c.Calls) == 0 && h.peak[p.Banks.First()] <= p.Registers.Len() && p.Banks != isa.Vector
}

func (h *half) place() error {
	if h.opt.Trace {
		h.log = &code.Log{}
	}
	if h.opt.Allocator.Placer != nil {
		return regalloc.Place(h.c, h.limit, h.opt.Allocator.Placer, h.log)
	}
	greedy := regalloc.Greedy{Order: h.plan.order}
	for bank := range isa.Bank(isa.NumBanks) {
		if h.plan.spends {
			greedy.Spare[bank] = h.idleRoom(bank)
		}
	}
	return regalloc.Place(h.c, h.limit, greedy, h.log)
}
