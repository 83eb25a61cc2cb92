package code

import "github.com/mirra-project/mirra/isa"

// A Log is the decisions of one placement, for reports. A nil *Log records nothing.
type Log struct {
	Decisions []Decision
}

// A Decision is one thing that placement did, or could not do, with a value.
type Decision struct {
	Kind  Action
	Why   Reason
	Unit  isa.Unit // the first register concerned
	Value ID
	// Other is the value in the way (Rejected), the value that takes its place
	// (Evicted), or the first of its parts, which are numbered on from it (Split).
	Other    ID
	From, To Point // when Other holds the register (Rejected)
	More     int   // further places rejected after this one
	Remark   *Remark
	Segs     []Segment // its own, since in memory it may absorb other values (SentToMemory)
}

// A Remark is a Placer's own sentence, for fmt.Sprintf. An ID among its Args stands for a name.
type Remark struct {
	Format string
	Args   []any
}

// An Action is a kind of Decision.
type Action uint8

// The actions.
const (
	Rejected Action = iota
	Assigned
	Evicted
	Split
	SentToMemory
	Remarked
)

// A Reason is why a register was tried or taken.
type Reason uint8

// The reasons.
const (
	FirstFree     Reason = iota // the lowest that is free
	NoStall                     // the lowest whose reuse does not make the wave wait
	Chosen                      // the Placer gave no reason
	CopyPartner                 // the other end of a copy is there
	Preferred                   // llc makes shorter code of it there, as of a compare in VCC
	Cleared                     // its holders were evicted
	PartFits                    // this part of a split value meets nobody there
	Spare                       // a spilled dword can wait there instead of in memory
	FewerSwitches               // to need fewer bank switches
	DualIssue                   // so that its instructions can pair with their neighbours
)

// Add appends a decision.
func (l *Log) Add(d Decision) {
	if l != nil {
		l.Decisions = append(l.Decisions, d)
	}
}

// Len counts the decisions.
func (l *Log) Len() int {
	if l == nil {
		return 0
	}
	return len(l.Decisions)
}

// Truncate forgets all but the first n decisions.
func (l *Log) Truncate(n int) {
	if l != nil {
		l.Decisions = l.Decisions[:n]
	}
}

// CountsAnotherTry reports whether a value's last few tries were all rejected. A
// further one is then only counted, since the first few tell the story.
func (l *Log) CountsAnotherTry(id ID) bool {
	const told = 3
	n := len(l.Decisions)
	if n < told || l.Decisions[n-1].Kind != Rejected || l.Decisions[n-told].Kind != Rejected || l.Decisions[n-told].Value != id {
		return false
	}
	l.Decisions[n-1].More++
	return true
}
