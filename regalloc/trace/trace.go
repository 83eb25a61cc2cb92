// Package trace holds what an allocation leaves for reports: plain data, which
// package report puts into words and pictures.
package trace

import (
	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// A Function is the outcome for one function.
type Function struct {
	Name string
	// After is Before with its registers allocated. It is nil if the function
	// was skipped or failed; if only a strict hint was refused and a report was
	// asked for, it is the allocation without that hint.
	Before, After *mir.Func
	File          *regfile.File
	Summary
	Peak     [isa.NumBanks]int // the most lanes live at once, before spilling
	Hints    []Verdict
	Unhinted *Summary // the same function without its hints, if that was worked out
	Scans    []Scan   // scalar, then vector; only if they were recorded
	Warnings []*diag.Diagnostic
	// Locate gives the position to show for an instruction of Before, of After
	// or of a Scan.
	Locate func(*mir.Instr) diag.Pos
}

// A Summary measures allocated code.
type Summary struct {
	Used            [isa.NumBanks]int // the highest register, plus one
	Occupancy       int
	Stores, Reloads int // instructions that spill a value and bring it back
	Remats          int // constants made again instead
	Copies          int // moves between registers
	BankSwitches    int // s_set_vgpr_msb that llc will need, estimated
}

// Spills counts the spill instructions, both ways.
func (s Summary) Spills() int { return s.Stores + s.Reloads }

// A Status is what became of a hint.
type Status string

// An advisory hint that does not hold is missed; a strict one is refused.
const (
	Placed  Status = "placed"
	Missed  Status = "missed"
	Refused Status = "refused"
)

// A Verdict is a hint and what became of it.
type Verdict struct {
	hints.Hint
	Status   Status
	Assigned isa.Reg    // where the value is at the hint; the zero Reg if unknown
	Reason   string     // why it does not hold; "" if it does
	Blocker  *mir.Instr // the hint, call or other instruction in the way, if any
	Nearest  isa.Reg    // the nearest registers that would work, if any
	Path     []Reach    // only if a report was asked for
}

// A Reach is a value that a hint propagated to.
type Reach struct {
	hints.Attachment
	Followed bool // it is in the matching register, so no move remains
}

// A Scan is the allocation of the scalars or of the vectors.
type Scan struct {
	// Code is in its final state. Its Added steps are the spiller's work, and a
	// value that was split is Gone but keeps its segments.
	Code      *code.Code
	Unspilled *code.Code // as it was before the spiller ran
	Decisions []Decision
}

// A Decision is one thing that the scan did, or could not do, with a value.
type Decision struct {
	Kind  Kind
	Why   Reason
	Unit  isa.Unit // the first register concerned
	Value code.ID
	// Other is the value in the way (Rejected), the value that takes its place
	// (Evicted), or the first of its parts, which are numbered on from it (Split).
	Other    code.ID
	From, To code.Slot // when Other holds the register (Rejected)
	More     int       // further windows rejected after this one
}

// A Kind is a kind of Decision.
type Kind uint8

// The kinds of Decision.
const (
	Rejected Kind = iota
	Assigned
	Evicted
	Split
	Spilled
)

// A Reason is why a register was tried, taken or given up.
type Reason uint8

// The reasons.
const (
	FirstFree      Reason = iota // the lowest free window
	CopyPartner                  // the other end of a copy is there
	ShortEncoding                // VCC gives compares and carries a shorter form
	Cleared                      // its holders were evicted
	PartFits                     // this part of a split value meets nobody there
	Spare                        // a spilled lane can wait there instead of in memory
	FewerRegisters               // to empty the highest register
	FewerSwitches                // to need fewer bank switches
)
