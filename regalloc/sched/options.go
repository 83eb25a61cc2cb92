package sched

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

// Options hold the explicit flags. What they leave open comes from each
// function's attributes, and the zero value leaves everything open.
type Options struct {
	// Trackers is -amdgpu-use-amdgpu-trackers, if that was given.
	Trackers *bool
	// NoPhysical is -amdgpu-trackers-physical-register-tracking=0.
	NoPhysical bool
	// PreRA and PostRA are the ends from which the two passes fill a region:
	// "topdown", "bottomup" or "bidirectional".
	PreRA, PostRA string
	// Budget sets the ceilings. Its PatchRules selects the LLVM patches' rules for
	// pressure and for the direction of PostRA.
	Budget budget.Options
	// OnlyWhereNeeded is -reschedule. PreRA then departs from the input's order only
	// to come nearer to the ceilings, or to part strict hints that collide.
	OnlyWhereNeeded bool
	// OnlyForPhysical is OnlyWhereNeeded with the peak of the virtual registers as
	// the ceiling. It mends the order of a scheduler that saw no physical registers.
	OnlyForPhysical bool
}

const (
	topDown       = "topdown"
	bottomUp      = "bottomup"
	bidirectional = "bidirectional"
)

// The attributes that steer the scheduling of one function.
const (
	trackersAttr       = "amdgpu-use-amdgpu-trackers"
	patchDirectionAttr = "misched-postra-direction"
	llvmDirectionAttr  = "amdgpu-post-ra-direction"
)

// For returns the options that hold in f, which may be nil, with nothing left
// open. A flag wins over an attribute, except that under PatchRules
// "misched-postra-direction" wins, as in its patch. A bad value is an error even
// where it would not have counted.
func (o Options) For(f *llvmir.Func) (Options, error) {
	if o.Trackers == nil {
		value, _ := f.Attr(trackersAttr)
		o.Trackers = new(value == "true")
	}
	for _, flag := range [...][2]string{{"prera", o.PreRA}, {"postra", o.PostRA}} {
		if err := checkDirection(cmp.Or(flag[1], topDown)); err != nil {
			return o, fmt.Errorf("-misched-%s-direction: %w", flag[0], err)
		}
	}
	patchDirection, err := directionIn(f, patchDirectionAttr)
	if err != nil {
		return o, err
	}
	llvmDirection, err := directionIn(f, llvmDirectionAttr)
	if err != nil {
		return o, err
	}
	if o.Budget.PatchRules {
		o.PostRA = cmp.Or(patchDirection, o.PostRA)
	}
	o.PostRA = cmp.Or(o.PostRA, patchDirection, llvmDirection, topDown)
	o.PreRA = cmp.Or(o.PreRA, bidirectional)
	return o, nil
}

// directionIn returns the value of an attribute of f, or "".
func directionIn(f *llvmir.Func, attr string) (string, error) {
	value, ok := f.Attr(attr)
	if !ok {
		return "", nil
	}
	if err := checkDirection(value); err != nil {
		return "", diag.Errorf(f.AttrPos(attr), "invalid value for attribute %q: %v", attr, err)
	}
	return value, nil
}

func checkDirection(text string) error {
	directions := []string{topDown, bottomUp, bidirectional}
	if slices.Contains(directions, text) {
		return nil
	}
	return fmt.Errorf("%.80q is not topdown, bottomup or bidirectional%s", text, diag.Suggest(text, directions))
}
