// Package trace holds what an allocation leaves for reports: plain data, which
// package report puts into words and pictures.
package trace

import (
	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/attach"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
	"github.com/mirra-project/mirra/regalloc/internal/rewrite"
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
	Score    cost.Score        // its Less says which of two results is better
	Peak     [isa.NumBanks]int // the most dwords live at once, before spilling
	Hints    []Verdict
	Unhinted *Summary // the same function without its hints, if that was worked out
	Scans    []Scan   // scalar, then vector; only if a report was asked for
	Warnings []*diag.Diagnostic
	// ShortOfLanes says that it ran out of VGPRs while some were set aside for spilled SGPRs.
	ShortOfLanes bool
	// Locate gives the position to show for an instruction of Before, of After
	// or of a Scan.
	Locate func(*mir.Instr) diag.Pos

	// These are set only if a report was asked for.
	Blocks []rewrite.BlockTally // by the index in After.Blocks
	// Retry allocates the function again under lower ceilings, and changes nothing.
	Retry func(ceilings [isa.NumBanks]int) Trial

	// These are set only by a compile from source.
	SourceName string                  // if Name is mangled
	SourceText string                  // of the file that Locate gives for the function
	Variable   func(*mir.Instr) string // the variable that an instruction writes, or ""
	Assembly   *Assembly               // if set, Summary has the assembly's figures
}

// A Trial is the outcome of a Retry.
type Trial struct {
	Summary
	Works       bool // it was allocated, and every strict hint holds
	Missed      int  // advisory hints
	Reschedules bool // it takes rescheduling, which the function was not given

	// If too many vector registers are live at once for it to be worth trying: how many, and where.
	Needs int
	At    *mir.Instr
}

// An Assembly is what only llc's output tells of a function.
type Assembly struct {
	Own          [isa.NumBanks]int // the registers used, without the callees'
	TotalSGPRs   int               // with VCC and the other special ones
	ScratchBytes int               // for each thread, with the callees'
	FrameBytes   int               // without
	Callees      []*Function
	CallsUnknown bool // through a pointer, or out of the module
}

// A Summary measures allocated code.
type Summary struct {
	Used            [isa.NumBanks]int // the highest register, plus one
	Occupancy       int
	Stores, Reloads int     // instructions that spill a value and bring it back
	Remats          int     // constants made again instead
	Copies          int     // moves between registers
	BankSwitches    int     // s_set_vgpr_msb that llc will need, estimated
	Cycles          float64 // a rough time for one wave, with each loop run eight times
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
	attach.Attachment
	Followed bool // it is in the matching register, so no move remains
}

// A Scan is the allocation of the scalars or of the vectors.
type Scan struct {
	// Code is in its final state. Its Added steps are the spiller's work, and a
	// value that was split is Gone but keeps its segments.
	Code      *code.Code
	Unspilled *code.Code // as it was before the spiller ran
	Decisions []code.Decision
	Logged    bool              // Decisions were recorded
	Limit     [isa.NumBanks]int // the registers that it aimed for
}
