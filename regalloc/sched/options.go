package sched

import (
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
	// PreRA and PostRA are -misched-prera-direction and -misched-postra-direction.
	PreRA, PostRA Direction
	// Budget sets the ceilings, and the rules by which pressure is reported.
	Budget budget.Options
	// OnlyWhereNeeded is -reschedule. PreRA then reorders a region only to bring it
	// nearer to its ceilings or to part strict hints that collide.
	OnlyWhereNeeded bool
}

// The attributes that steer the scheduling of one function.
const (
	TrackersAttr      = "amdgpu-use-amdgpu-trackers"
	DirectionAttr     = "misched-postra-direction"
	LLVMDirectionAttr = "amdgpu-post-ra-direction" // the only spelling that llc 22 knows
)

// UseTrackers reports whether f, which may be nil, is scheduled with the AMDGPU
// trackers. The flag wins over the attribute either way.
func (o Options) UseTrackers(f *llvmir.Func) bool {
	if o.Trackers != nil {
		return *o.Trackers
	}
	value, _ := f.Attr(TrackersAttr)
	return value == "true"
}

// PostRADirection returns the direction for f, which may be nil: that of the flag,
// or else of DirectionAttr, or else of LLVMDirectionAttr, or else TopDown. A bad
// attribute is an error even where it would not have counted.
func (o Options) PostRADirection(f *llvmir.Func) (Direction, error) {
	direction := TopDown
	for _, attr := range [...]string{LLVMDirectionAttr, DirectionAttr} {
		if value, ok := f.Attr(attr); ok {
			var err error
			if direction, err = ParseDirection(value); err != nil {
				return Unset, diag.Errorf(f.AttrPos(attr), "invalid value for attribute %q: %v", attr, err)
			}
		}
	}
	if o.PostRA != Unset {
		return o.PostRA, nil
	}
	return direction, nil
}

// A Direction is the end of a region from which the scheduler fills it.
type Direction uint8

// The directions.
const (
	Unset Direction = iota
	TopDown
	BottomUp
	Bidirectional
)

var directionNames = [...]string{"", "topdown", "bottomup", "bidirectional"}

func (d Direction) String() string { return directionNames[d] }

// ParseDirection reads a direction as LLVM spells it.
func ParseDirection(text string) (Direction, error) {
	if d := slices.Index(directionNames[:], text); d > 0 {
		return Direction(d), nil
	}
	return Unset, fmt.Errorf("%.80q is not topdown, bottomup or bidirectional%s", text, diag.Suggest(text, directionNames[1:]))
}
