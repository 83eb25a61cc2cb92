package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim/internal/compare"
)

// An Agreement says that two versions of a function left the same values.
type Agreement struct {
	Name string `json:"name"`
	// Stored counts the bytes that the first version stored or returned.
	Stored int `json:"stored_bytes"`
	// Undefined counts the bytes that do differ, but only because they come from
	// something that the first version never wrote, or because threads race to store them.
	Undefined int `json:"undefined_bytes"`
}

func (a Agreement) String() string {
	text := fmt.Sprintf("%s: both versions agree; the first stores or returns %s", a.Name, diag.Count(a.Stored, "byte"))
	if a.Undefined > 0 {
		text += fmt.Sprintf(", of which %d are undefined and differ", a.Undefined)
	}
	return text + "\n"
}

// ErrDiffer is in the error of a comparison whose first version ran to its end,
// and whose second left other values or went wrong.
var ErrDiffer = errors.New("the two versions differ")

type difference struct{ *diag.Diagnostic }

func (d difference) Unwrap() []error { return []error{d.Diagnostic} }

func (difference) Is(target error) bool { return target == ErrDiffer }

// Compare runs two versions of a module on the same inputs, and compares what
// they leave in memory and in their results. The first is the reference. The
// error, which holds a *diag.Diagnostic, names the first thread and line that differ.
func Compare(ctx context.Context, first, second *mir.Module, launch Launch) ([]Agreement, error) {
	funcs, err := launch.choose(first)
	if err != nil {
		return nil, err
	}
	var agreements []Agreement
	for _, f := range funcs {
		reference, err := launch.config(first, f)
		if err != nil {
			return nil, err
		}
		other := reference
		other.Module = second
		if other.Func, err = find(second, f.Name); err != nil {
			return nil, err
		}
		verdict, err := compare.Runs(ctx, reference, other)
		if err != nil {
			return nil, err
		}
		if verdict.Difference != nil {
			return agreements, difference{verdict.Difference}
		}
		agreements = append(agreements, Agreement{Name: f.Name, Stored: verdict.Stored, Undefined: verdict.Undefined})
	}
	return agreements, nil
}
