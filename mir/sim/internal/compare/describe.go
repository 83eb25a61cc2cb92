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

// A store is one that a run made, and when.
type store struct {
	machine.Store
	time    int // among all stores
	ordinal int // among its thread's
}

// replay runs r again, and shows each store to visit.
func replay(ctx context.Context, r run, visit func(s store)) error {
	time := 0
	ordinals := map[[2]int]int{}
	r.OnStore = func(s machine.Store) {
		thread := [2]int{s.Group, s.Thread}
		time++
		ordinals[thread]++
		s.Data = slices.Clone(s.Data)
		visit(store{s, time, ordinals[thread]})
	}
	_, err := machine.Run(ctx, r.Config)
	return err
}

// lastStores returns who wrote each of some places last.
func lastStores(ctx context.Context, r run, places map[place]bool) (map[place]*store, error) {
	stores := map[place]*store{}
	err := replay(ctx, r, func(s store) {
		for i := range s.Data {
			p := place{s.Space, s.Address + uint64(i)}
			if places[p] {
				stores[p] = &s
			}
		}
	})
	return stores, err
}

// counterpart returns the store that the same thread made at the same point of another run, or nil.
func counterpart(ctx context.Context, r run, of *store) (found *store, err error) {
	err = replay(ctx, r, func(s store) {
		if s.Group == of.Group && s.Thread == of.Thread && s.ordinal == of.ordinal {
			found = &s
		}
	})
	return found, err
}

// describe words the difference that arose first.
func describe(ctx context.Context, a, b run, differing, undefinedInA map[place]bool) (*diag.Diagnostic, error) {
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
	// A value that is surely defined says more than one that may not be.
	candidates := slices.Collect(maps.Keys(differing))
	defined := slices.DeleteFunc(slices.Clone(candidates), func(p place) bool { return undefinedInA[p] })
	if len(defined) > 0 {
		candidates = defined
	}
	first := slices.MinFunc(candidates, func(p, q place) int {
		return cmp.Or(
			cmp.Compare(timeOf(ofB[p]), timeOf(ofB[q])),
			cmp.Compare(timeOf(ofA[p]), timeOf(ofA[q])),
			cmp.Compare(p.space, q.space),
			cmp.Compare(p.address, q.address))
	})
	here, there := accountOf(b, first, ofB[first]), accountOf(a, first, ofA[first])
	if ofA[first] == nil && ofB[first] != nil { // it may be the address that is wrong
		other, err := counterpart(ctx, a, ofB[first])
		if err != nil {
			return nil, err
		}
		if other != nil && other.Space == first.space {
			there = accountOf(a, place{other.Space, other.Address}, other)
		}
	}
	d := diag.Errorf(here.pos, "%s, but in the first version %s", here.text, there.text)
	if undefinedInA[first] {
		return d.Notef(there.pos, "in the first version this comes from a register that holds no value; "+
			"if the program stores one that it never set, compare with its MIR from before allocation"), nil
	}
	return d.Notef(there.pos, "in the first version"), nil
}

// numberAt goes from a byte to the element of a buffer that holds it, or else to a dword of the store.
func numberAt(r run, p place, by *store) (alu.Type, place) {
	t, start := alu.U32, uint64(0)
	if by != nil {
		t.Bits, start = 8*min(len(by.Data), 4), by.Address
	}
	for _, buffer := range r.Buffers {
		if r.Args != nil && p.space == machine.GlobalSpace && p.address-buffer.Address < uint64(len(buffer.Data)) {
			t, start = buffer.Type, buffer.Address
		}
	}
	p.address -= (p.address - start) % uint64(t.Bytes())
	return t, p
}

type account struct {
	pos  diag.Pos
	text string
}

// accountOf says what one run put at a place, and who did. by may be nil.
func accountOf(r run, p place, by *store) account {
	t, p := numberAt(r, p, by)
	bytes := make([]byte, t.Bytes())
	for i := range bytes {
		address := p.address + uint64(i)
		bytes[i] = byteAt(r.Outcome, place{p.space, address})
		if by != nil && address-by.Address < uint64(len(by.Data)) {
			bytes[i] = by.Data[address-by.Address]
		}
	}
	value, where := t.Format(t.Load(bytes)), r.Spaces[p.space].Describe(p.address)
	switch {
	case by == nil && p.space == machine.ShownSpace:
		return account{r.Func.Pos(), "that thread has no such result"}
	case by == nil:
		return account{r.Func.Pos(), fmt.Sprintf("nothing is stored at %s, which stays %s", where, value)}
	}
	thread, pos := machine.ThreadName(by.Group, by.Thread, r.Groups), by.Func.PosOf(by.Instr)
	if p.space == machine.ShownSpace {
		return account{pos, fmt.Sprintf("%s has the result %s on line %d", thread, value, pos.Line)}
	}
	return account{pos, fmt.Sprintf("%s stores %s at %s on line %d", thread, value, where, pos.Line)}
}
