package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/machine"
)

// A store is the last that a run made to some place.
type store struct {
	machine.Store
	time int
}

// lastStores runs r again, and notes who writes the places.
func lastStores(ctx context.Context, r run, places map[place]bool) (map[place]*store, error) {
	stores := map[place]*store{}
	time := 0
	r.OnStore = func(s machine.Store) {
		time++
		var noted *store
		for i := range uint64(s.Size) {
			p := place{s.Space, s.Address + i}
			if places[p] {
				if noted == nil {
					noted = &store{s, time}
				}
				stores[p] = noted
			}
		}
	}
	_, err := machine.Run(ctx, r.Config)
	return stores, err
}

// describe words the difference that arose first.
func describe(ctx context.Context, a, b run, differing map[place]bool) (*diag.Diagnostic, error) {
	ofA, err := lastStores(ctx, a, differing)
	if err != nil {
		return nil, err
	}
	ofB, err := lastStores(ctx, b, differing)
	if err != nil {
		return nil, err
	}
	timeOf := func(s *store) int {
		if s == nil {
			return math.MaxInt
		}
		return s.time
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(differing)), func(p, q place) int {
		return cmp.Or(
			cmp.Compare(timeOf(ofB[p]), timeOf(ofB[q])),
			cmp.Compare(timeOf(ofA[p]), timeOf(ofA[q])),
			cmp.Compare(p.address, q.address))
	})
	s := spot{place: first, Type: alu.U32}
	s.widen(a, cmp.Or(ofB[first], ofA[first]))
	here, there := s.account(b, ofB[first]), s.account(a, ofA[first])
	d := diag.Errorf(here.pos, "%s, but in the first version %s", here.text, there.text)
	return d.Notef(there.pos, "in the first version"), nil
}

// A spot is the number that holds a differing byte.
type spot struct {
	place
	alu.Type
}

// widen goes from a byte to the element of a buffer, or else to a dword of the store.
func (s *spot) widen(r run, by *store) {
	for _, buffer := range r.Buffers {
		if r.Args != nil && s.space == machine.GlobalSpace && s.address-buffer.Address < uint64(len(buffer.Data)) {
			s.Type = buffer.Type
			s.address -= (s.address - buffer.Address) % uint64(s.Bytes())
			return
		}
	}
	if by != nil {
		s.Bits = 8 * min(by.Size, 4)
		s.address -= (s.address - by.Address) % uint64(s.Bytes())
	}
}

type account struct {
	pos  diag.Pos
	text string
}

// account says what one run left at the spot, and who did.
func (s *spot) account(r run, by *store) account {
	var bytes []byte
	for i := range uint64(s.Bytes()) {
		bytes = append(bytes, byteAt(r.Outcome, place{s.space, s.address + i}))
	}
	value := s.Format(s.Load(bytes))
	where := r.Spaces[s.space].Describe(s.address)
	switch {
	case by == nil && s.space == machine.ShownSpace:
		return account{r.Func.Pos(), "that thread passes nothing on"}
	case by == nil:
		return account{r.Func.Pos(), fmt.Sprintf("nothing is stored at %s, which stays %s", where, value)}
	}
	thread, pos := machine.ThreadName(by.Group, by.Thread, r.Groups), by.Func.PosOf(by.Instr)
	if s.space == machine.ShownSpace {
		return account{pos, fmt.Sprintf("%s has %s as a result on line %d", thread, value, pos.Line)}
	}
	return account{pos, fmt.Sprintf("%s stores %s at %s on line %d", thread, value, where, pos.Line)}
}
