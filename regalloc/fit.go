package regalloc

import (
	"errors"
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/spill"
)

// Tuples never pack perfectly. In a full file the scan must split them, and in
// a loop that can cost far more than spilling a few more lanes would have. So a
// crowded function climbs a ladder: it leaves a rung as soon as its splits cost
// more than the spills of the next one would.

// A rung is one way to try.
type rung struct {
	slack int // registers that spilling leaves free
	by    ordering
	// patience is what splits may cost, in units of one more register's spills.
	patience float32
}

var (
	// spilling is the ladder for a function that must spill anyway.
	spilling = []rung{
		{1, widestFirst, 0.25},
		{1, byStart, 2},
		{2, tuplesFirst, 3},
		{4, byStart, 4},
		{8, widestFirst, 8},
		{16, widestFirst, endless},
	}
	// nearlyFull is for one that need not. All that it can vary is the order.
	nearlyFull = []rung{
		{1, widestFirst, 0.25},
		{1, byStart, 2},
		{1, tuplesFirst, 8},
		{1, widestFirst, 32},
		{1, byStart, endless},
	}
)

var (
	endless          = float32(math.Inf(1))
	errTooManySplits = errors.New("too many splits")
)

// fit spills what it must, and gives every other value of c a register.
func fit(c *code.Code, opt Options) (*scan, error) {
	excess := 0
	if c.Banks == isa.Vector {
		excess = int(slices.Max(c.BankPressure(isa.VGPR))) - opt.Limit[isa.VGPR]
	}
	var relieved *code.Code // rungs with the same slack share it
	for rungs := ladder(c, opt, excess); ; rungs = rungs[1:] {
		r, isLast := rungs[0], len(rungs) == 1
		if relieved == nil {
			if relieved = c; r.slack != rungs[len(rungs)-1].slack {
				relieved = c.Clone()
			}
			if err := relieve(relieved, opt, r.slack); err != nil {
				return nil, err
			}
		}
		attempt := relieved
		if isLast || rungs[1].slack != r.slack {
			relieved = nil
		} else {
			attempt = relieved.Clone()
		}
		s, err := r.scan(attempt, opt, excess)
		if err == nil || isLast || !opt.Squeeze && !errors.Is(err, errTooManySplits) {
			return s, err
		}
	}
}

func (r rung) scan(c *code.Code, opt Options, excess int) (*scan, error) {
	s := newScan(c, opt)
	switch {
	case opt.Squeeze:
		s.moves = opt.MostMoves
	case r.patience == endless:
		s.moves = endless
	default:
		s.moves = r.patience * s.priceOfRegister(excess)
	}
	return s, s.run(r.by)
}

// ladder returns the rungs for code whose VGPR pressure is so many above its limit.
func ladder(c *code.Code, opt Options, excess int) []rung {
	switch {
	case opt.Textbook:
		return []rung{{1, byStart, endless}}
	case opt.Squeeze && (c.Banks == isa.Scalar || excess < -2):
		return []rung{{1, widestFirst, endless}, {1, byStart, endless}}
	case opt.Squeeze:
		return []rung{{1, byStart, endless}, {1, widestFirst, endless}}
	case c.Banks == isa.Scalar, excess < -max(8, opt.Limit[isa.VGPR]/8):
		return []rung{{1, widestFirst, endless}}
	case excess <= 0:
		return nearlyFull
	case hasSpareAGPRs(opt, excess): // then slack is cheap
		return spilling[3:]
	case !hasManyWideTuples(c):
		return spilling[1:]
	}
	return spilling
}

// hasManyWideTuples tells the code that should let its tuples choose first from
// that which splits least when it goes by start.
func hasManyWideTuples(c *code.Code) bool {
	wide := 0
	for i := 1; i < len(c.Values); i++ {
		if c.Values[i].Width >= 4 {
			wide++
		}
	}
	return 100*wide >= len(c.Values)
}

// hasSpareAGPRs reports whether spills will be mere moves.
func hasSpareAGPRs(opt Options, excess int) bool { return 2*excess <= opt.Limit[isa.AGPR] }

// relieve spills until c's values could fit, and uses any room left for broadcasts.
func relieve(c *code.Code, opt Options, slack int) error {
	all := int(slices.Max(c.Pressure(func(code.ID, int16) bool { return true })))
	for _, pool := range pools(c, opt.Limit) {
		if all <= pool.Registers.Len() && len(c.Calls) == 0 {
			continue
		}
		if pool.ConstantsOnly = opt.Squeeze; !opt.Squeeze && pool.Banks != isa.Scalar {
			pool.Slack = slack
		}
		if err := spill.Relieve(c, pool); err != nil {
			return err
		}
	}
	if opt.Scalar != nil && !opt.Textbook {
		rise := 1
		if opt.Squeeze {
			rise = -2 // every register counts, and tuples need some slack
		}
		coalesce.ShareBroadcasts(c, opt.Scalar, rise, opt.Limit[isa.VGPR]-slack+1)
	}
	return nil
}

// priceOfRegister estimates, in moves, the spills that would free one more
// register: as much as each has cost so far, and at least two round trips in
// the hottest block.
func (s *scan) priceOfRegister(excess int) float32 {
	const movesPerAccess = 16
	var spills, hottest float32
	for i := range s.c.Values {
		if v := &s.c.Values[i]; v.Role == code.Spilled {
			spills += s.traffic(v)
		}
	}
	for _, block := range s.c.Blocks {
		hottest = max(hottest, block.Frequency)
	}
	price := max(spills/float32(max(excess, 1)), 4*hottest)
	if hasSpareAGPRs(s.opt, max(excess, 1)) {
		return price
	}
	return movesPerAccess * price
}

// pools lists the sets of registers whose pressure matters: each bank, and for
// the values that may be in either vector bank, both together.
func pools(c *code.Code, limit [isa.NumBanks]int) []spill.Pool {
	sets := []isa.BankSet{c.Banks.First().Set()}
	if c.Banks == isa.Vector && limit[isa.AGPR] > 0 {
		sets = []isa.BankSet{isa.AGPR.Set(), isa.VGPR.Set(), isa.Vector}
	}
	list := make([]spill.Pool, len(sets))
	for i, banks := range sets {
		list[i].Banks = banks
		for u := range c.File.Usable.All {
			if banks.Has(u.Bank()) && (u.Index() < limit[u.Bank()] || u.IsVCC()) {
				list[i].Registers.Add(u)
			}
		}
	}
	return list
}
