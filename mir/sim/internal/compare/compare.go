// Package compare finds where two runs part.
//
// Two compilers may order and merge stores as they like, so what counts is the
// memory that a run leaves. If a byte differs, the reference runs again under other
// noise to see whether the byte is defined at all. If it is, both run once more,
// to see which instruction stored it.
package compare

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim/internal/machine"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// fruitlessProbes is how many runs in a row must leave a byte as it is, for it to count as defined.
const fruitlessProbes = 16

// maxDifferences bounds the bytes that are followed up at once.
const maxDifferences = 1 << 20

// A Verdict is the result of a comparison.
type Verdict struct {
	Difference        *diag.Diagnostic // nil if the runs agree
	Stored, Undefined int              // bytes
}

// A place is a byte of one of a run's spaces.
type place struct {
	space   int
	address uint64
}

type run struct {
	machine.Config
	*machine.Outcome
}

// Runs compares two runs. An error is that of the reference.
func Runs(ctx context.Context, reference, other machine.Config) (Verdict, error) {
	var v Verdict
	a, b := run{Config: reference}, run{Config: other}
	var err error
	if a.Outcome, err = machine.Run(ctx, a.Config); err != nil {
		return v, err
	}
	b.Outcome, err = machine.Run(ctx, b.Config)
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		v.Difference = d.Notef(a.Func.Pos(), "this version runs to its end")
		return v, nil
	} else if err != nil {
		return v, err
	}
	a.Trace, b.Trace = nil, nil
	v.Stored = a.Stored

	differing := differences(a.Outcome, b.Outcome)
	if len(differing) == 0 {
		return v, nil
	}
	if v.Undefined, err = dropRaces(ctx, a, b, differing); err != nil {
		return v, err
	}
	undefinedInA := undefinedAmong(ctx, a, differing)
	undefined := undefinedInA
	// Where registers have been allocated, reading one that nothing wrote may be the very fault.
	if len(undefined) > 0 && !hasVirtualRegisters(a.Module) {
		undefined = undefinedAmong(ctx, b, undefined)
	}
	maps.DeleteFunc(differing, func(p place, _ bool) bool { return undefined[p] })
	v.Undefined += len(undefined)
	if len(differing) > 0 {
		v.Difference, err = describe(ctx, a, b, differing, undefinedInA)
	}
	return v, errors.Join(err, ctx.Err())
}

// dropRaces takes out the places where several threads store, and each the same in
// both runs. Nothing says which of them comes last. It returns how many there were.
func dropRaces(ctx context.Context, a, b run, places map[place]bool) (int, error) {
	type byThread = map[[2]int]byte
	var stored [2]map[place]byThread
	for i, r := range []run{a, b} {
		stored[i] = map[place]byThread{}
		err := replay(ctx, r, func(s store) {
			for at, value := range s.Data {
				p := place{s.Space, s.Address + uint64(at)}
				if !places[p] {
					continue
				}
				if stored[i][p] == nil {
					stored[i][p] = byThread{}
				}
				stored[i][p][[2]int{s.Group, s.Thread}] = value
			}
		})
		if err != nil {
			return 0, err
		}
	}
	before := len(places)
	maps.DeleteFunc(places, func(p place, _ bool) bool {
		return len(stored[0][p]) > 1 && maps.Equal(stored[0][p], stored[1][p])
	})
	return before - len(places), nil
}

func hasVirtualRegisters(m *mir.Module) bool {
	for _, f := range m.Funcs {
		for _, b := range f.Blocks {
			for _, in := range b.Instrs {
				if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Virtual }) {
					return true
				}
			}
		}
	}
	return false
}

func differences(a, b *machine.Outcome) map[place]bool {
	differing := map[place]bool{}
	for space := range min(len(a.Spaces), len(b.Spaces)) {
		for _, start := range slices.Concat(a.Spaces[space].Written(), b.Spaces[space].Written()) {
			ofA, ofB := a.Spaces[space].Page(start), b.Spaces[space].Page(start)
			if bytes.Equal(ofA, ofB) || len(differing) >= maxDifferences {
				continue
			}
			for i := range ofA {
				if ofA[i] != ofB[i] {
					differing[place{space, start + uint64(i)}] = true
				}
			}
		}
	}
	return differing
}

func byteAt(o *machine.Outcome, p place) byte {
	return o.Spaces[p.space].Page(p.address - p.address%memory.PageSize)[p.address%memory.PageSize]
}

// undefinedAmong returns the places whose byte changes with the noise.
func undefinedAmong(ctx context.Context, r run, places map[place]bool) map[place]bool {
	undefined := map[place]bool{}
	config := r.Config
	for fruitless := 0; fruitless < fruitlessProbes && len(undefined) < len(places); fruitless++ {
		config.Noise++
		probe, err := machine.Run(ctx, config)
		if err != nil { // noise led it astray, which says nothing about any one byte
			continue
		}
		for p := range places {
			if !undefined[p] && byteAt(probe, p) != byteAt(r.Outcome, p) {
				undefined[p] = true
				fruitless = -1
			}
		}
	}
	return undefined
}
