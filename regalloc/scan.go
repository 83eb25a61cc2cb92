package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A scan is the state of one allocation.
type scan struct {
	c    *code.Code
	opt  Options
	grid *grid
	registers
	notes []note // one for each value

	floor     [isa.NumBanks]int // no arrangement needs fewer registers
	journal   []change          // while a change is on trial, how to undo it
	onTrial   bool
	saved     float32 // moves that the change on trial spares
	anchor    code.ID // a value that it must not evict
	work      int     // spent on eviction, which is bounded by counting it
	allowance int
	moves     float32 // that splits may still add
	search    int32
	log       []trace.Decision
	prefs     []preference
	copyEnds  []int32
}

// A note is what the scan remembers about a value.
type note struct {
	evictions int32   // how often it has evicted or been evicted
	seen      int32   // a stamp, so that a search counts it once
	weight    float32 // once it is known
	tight     bool    // it cannot be cut any smaller
	listed    bool    // the next two are set
	from, to  int32   // its part of copyEnds
}

func newScan(c *code.Code, opt Options) *scan {
	s := &scan{c: c, opt: opt, grid: newGrid(c), notes: make([]note, len(c.Values))}
	s.init(c, opt.Limit)
	s.measureFloor()
	return s
}

func (s *scan) value(id code.ID) *code.Value { return &s.c.Values[id] }

// run gives every value a register, evicting and splitting where it must.
func (s *scan) run(by ordering) error {
	if err := s.placeWholeWave(); err != nil {
		return err
	}
	s.allow(scanEffort)
	if !s.opt.Textbook {
		s.placeBesideFixed()
	}
	if !s.opt.Textbook && !s.opt.Squeeze {
		s.placeRarelyUsed()
	}
	for _, id := range s.order(by) {
		// Making room for one value may leave others to place again.
		for waiting := []code.ID{id}; len(waiting) > 0; {
			id, waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
			if s.value(id).Home.Kind != code.Nowhere || s.value(id).Role != code.Ordinary || s.place(id) {
				continue
			}
			displaced, err := s.makeRoom(id)
			if err != nil {
				return err
			}
			waiting = append(waiting, displaced...)
		}
	}
	return nil
}

// place gives a value the first candidate that is free: the register at the
// other end of one of its copies, then each window from the bottom of the file.
func (s *scan) place(id code.ID) bool {
	v := s.value(id)
	for _, p := range s.preferences(id) {
		if s.isModest(v, p.base) && s.try(id, p.base, p.why) {
			return true
		}
	}
	for _, windows := range s.searchOrder(v) {
		if base, ok := s.firstFree(id, windows); ok {
			s.assign(id, base, trace.FirstFree)
			return true
		}
	}
	return false
}

// isModest reports whether v at base stays within the registers that the
// function will pay for anyway.
func (s *scan) isModest(v *code.Value, base isa.Unit) bool {
	bank := base.Bank()
	return s.allows(s.cheap, v, base) && (bank == isa.SGPR || base.Index()+int(v.Width) <= max(s.top[bank], s.floor[bank]))
}

func (s *scan) try(id code.ID, base isa.Unit, why trace.Reason) bool {
	if !s.grid.isFree(s.value(id), base) {
		s.recordRejection(id, base, why)
		return false
	}
	s.assign(id, base, why)
	return true
}

// firstFree returns the lowest of some windows that is free for a value.
func (s *scan) firstFree(id code.ID, w windows) (isa.Unit, bool) {
	v := s.value(id)
	for base := w.first; base <= w.last; base += w.step {
		if !s.opt.Record {
			base = s.grid.skipTaken(v, base, w)
		}
		if base > w.last || int16(w.room[base]) < v.Width {
			continue
		}
		if s.grid.isFree(v, base) {
			return base, true
		}
		if s.opt.Record {
			s.recordRejection(id, base, trace.FirstFree)
		}
	}
	return 0, false
}

// assign puts a value in the registers from base on.
func (s *scan) assign(id code.ID, base isa.Unit, why trace.Reason) {
	v := s.value(id)
	v.Home = code.Home{Kind: code.Register, Unit: base}
	if s.onTrial {
		s.journal, s.saved = append(s.journal, change{id: id}), s.saved+s.savings(id)
	}
	for _, seg := range v.Segs {
		s.grid.hold(id, base+isa.Unit(seg.Lane), seg)
	}
	s.use(base, v.Width)
	s.record(trace.Decision{Kind: trace.Assigned, Value: id, Unit: base, Why: why})
}

// unassign takes a value out of its registers.
func (s *scan) unassign(id code.ID) {
	v := s.value(id)
	if s.onTrial {
		s.journal, s.saved = append(s.journal, change{id, v.Home}), s.saved-s.savings(id)
	}
	for _, seg := range v.Segs {
		s.grid.release(v.Home.Unit+isa.Unit(seg.Lane), seg)
	}
	v.Home = code.Home{}
}
