// Package story retells a recorded allocation as steps that a person can
// follow, on a time axis made of the lines of the input.
//
// A Story is plain data. Each value starts in some place, and each step is a
// sentence and the moves that it makes, so a viewer needs only to replay them.
//
//	rows.go    the lines, and when each slot of the allocator falls among them
//	sealed.go  why a line is sealed
//	source.go  the user's source beside them
//	values.go  what to call each value, and where it is live
//	fixed.go   the same for hinted and physical registers
//	steps.go   the sentences for what comes before the scan
//	scan.go    the sentences for the scan's decisions
package story

import (
	"strconv"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Story is the allocation of one function.
type Story struct {
	Rows   []Row   `json:"rows"` // in the order that the allocator lays the blocks out
	Blocks []Block `json:"blocks"`
	Views  []View  `json:"views"` // vector, then scalar
	Values []Value `json:"values"`
	Steps  []Step  `json:"steps"`
	Hints  []Hint  `json:"hints"`  // one for each verdict
	Source *Source `json:"source"` // nil for MIR
	// Edges is the Interference of a function with few values, and else nil.
	Edges [][2]int32 `json:"edges"`
}

// A Hint is the rows of a hint and of each link on its path.
type Hint struct {
	Row  int   `json:"row"`
	Path []int `json:"path"`
}

// A Row is a block's label or an instruction.
type Row struct {
	Text    string   `json:"text"`
	After   []string `json:"after,omitempty"`  // what it became, with the code added beside it
	Line    int      `json:"line"`             // in the user's source; 0 if it has none
	Source  string   `json:"source,omitempty"` // that line, if it is not MIR
	Origin  int      `json:"origin,omitempty"` // its line in Story.Source
	Block   int      `json:"block"`
	IsLabel bool     `json:"label,omitempty"`
	Exec    bool     `json:"exec,omitempty"`   // it changes the exec mask
	Sealed  *Seal    `json:"sealed,omitempty"` // no vector code may be inserted before it

	where string // "line 7"
	isPHI bool
}

// A Block is a node of the control-flow graph.
type Block struct {
	Name  string   `json:"name"`
	Row   int      `json:"row"` // of its label
	Succs []int    `json:"succs"`
	Depth int      `json:"depth"` // of loops
	Exec  []string `json:"exec"`  // the opcodes that change the exec mask
}

// A View is the registers that one scan hands out.
type View struct {
	Name  string `json:"name"`
	Banks []Bank `json:"banks"`
}

// A Bank is one register file.
type Bank struct {
	Name     string        `json:"name"`
	First    Place         `json:"first"` // of register 0
	Size     int           `json:"size"`  // on the target
	Ceiling  int           `json:"ceiling"`
	Reserved []Reservation `json:"reserved"`
	// Demand and Pressure count the lanes that each row needs, before and after spilling.
	Demand   []int32 `json:"demand"`
	Pressure []int32 `json:"pressure"`
}

// A Reservation is a run of registers that no value may have.
type Reservation struct {
	First   Place  `json:"first"`
	Width   int    `json:"width"`
	Purpose string `json:"purpose"`
}

// A Time counts Ticks for each row. An instruction that is alone in its row
// reads in the first half and writes in the second.
type Time int32

// Ticks is the length of a row.
const Ticks Time = 1000

// Row returns the index of the row that t falls in.
func (t Time) Row() int { return int(t / Ticks) }

// A Span is when one lane is live: from From until just before To.
type Span struct {
	Lane int  `json:"lane"`
	From Time `json:"from"`
	To   Time `json:"to"`
}

// A Value is a run of lanes that move together.
type Value struct {
	Name string `json:"name"` // unique: %3, %3.sub1, or %3#2 for a later stretch of %3
	// Family is the register of the input that it is part of, from lane Lane on.
	Family   string    `json:"family"`
	Lane     int       `json:"lane"`
	Hue      int       `json:"hue"`               // numbers the families
	Aliases  []string  `json:"aliases,omitempty"` // other registers that were merged into it
	Holds    []Holding `json:"holds,omitempty"`
	View     int       `json:"view"`
	Width    int       `json:"width"`
	Spans    []Span    `json:"spans"`
	Rows     []int     `json:"rows"`               // that write or read it
	Hint     int       `json:"hint"`               // index of the hint that reaches it, or -1
	Fixed    bool      `json:"fixed,omitempty"`    // by a hint, or because the input names the register
	Spilled  bool      `json:"spilled,omitempty"`  // it holds a lane that is out of its register
	Start    Place     `json:"start"`              // before the first step
	Variable string    `json:"variable,omitempty"` // the source's name for it
	Spill    *Spill    `json:"spill,omitempty"`    // if it ends up out of its register
}

// A Holding says where a register of the input is, counted from a value's first dword.
// It may reach beyond a value that is fixed.
type Holding struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"`
	Width  int    `json:"width"`
}

// A Spill tells of a value that waits in memory or in a spare register.
type Spill struct {
	Stores  []int  `json:"stores"` // rows
	Reloads []int  `json:"reloads"`
	Why     string `json:"why"`
}

// A Place is where the first lane of a value is: an isa.Unit, Memory and up for
// a dword of the spill area, or one of the negative constants.
type Place int

// The places that are not registers.
const (
	Waiting Place = -1 - iota // for the scan to reach it
	Out                       // spilled, and not yet given a home
	Absent                    // split, or not yet made by a split

	Memory Place = 2048
)

// String spells a register, or mem0, mem1... for the spill area.
func (p Place) String() string {
	if p >= Memory {
		return "mem" + strconv.Itoa(int(p-Memory))
	}
	return isa.Unit(p).String()
}

// A Kind is a kind of step.
type Kind string

// The kinds of step.
const (
	Note    Kind = "note"
	Pinned  Kind = "pin"
	Missed  Kind = "miss"
	Merged  Kind = "merge"
	Spilled Kind = "spill"
	Tried   Kind = "try"
	Placed  Kind = "place"
	Evicted Kind = "evict"
	Split   Kind = "split"
)

// A Step is one decision and its reason.
type Step struct {
	Kind  Kind   `json:"kind"`
	Text  string `json:"text"`
	View  int    `json:"view"`
	Row   int    `json:"row"`   // where to look, or -1
	Value int    `json:"value"` // the value concerned, or -1
	Other int    `json:"other"` // the value in its way, or -1
	At    Place  `json:"at"`    // the register that it tried or left, or Absent
	Moves []Move `json:"moves,omitempty"`
}

// A Move changes the place of a value.
type Move struct {
	Value int   `json:"value"`
	To    Place `json:"to"`
}

// New tells the story of f, which must have been allocated with a trace. It
// returns nil if the allocation did not finish.
func New(f *trace.Function, spills []why.Spill) *Story {
	if f.After == nil || len(f.Scans) == 0 || !f.Scans[0].Logged || len(f.Before.Blocks) == 0 {
		return nil
	}
	scalar, vector := &f.Scans[0], &f.Scans[1]
	s := &Story{Values: make([]Value, 0, len(scalar.Code.Values)+len(vector.Code.Values)+len(f.Hints)),
		Steps: make([]Step, 0, len(scalar.Decisions)+len(vector.Decisions)+2*len(f.Hints)), Hints: make([]Hint, len(f.Hints))}
	rows := s.layOut(f, vector.Code.Graph)
	for i, v := range f.Hints {
		s.Hints[i] = Hint{Row: rows.rowOf(v.Instr), Path: make([]int, len(v.Path))}
		for k, reach := range v.Path {
			s.Hints[i].Path[k] = rows.rowOf(reach.Via)
		}
	}
	s.Source = sourceOf(f.SourceText, f.Locate(nil).Line, s.Rows)
	names := newNames(f, vector.Code.Func)
	s.Views = []View{{Name: "vector"}, {Name: "scalar"}}
	newTeller(s, f, scalar, 1, rows, names).tell(spills)
	newTeller(s, f, vector, 0, rows, names).tell(spills)
	if len(s.Values) <= mostNodes {
		s.Edges, _ = s.Interference() // one that is too large is not shown
	}
	return s
}

// PlacesAfter returns where each value is once n steps are done.
func (s *Story) PlacesAfter(n int) []Place {
	places := make([]Place, len(s.Values))
	for i := range s.Values {
		places[i] = s.Values[i].Start
	}
	for _, step := range s.Steps[:n] {
		for _, m := range step.Moves {
			places[m.Value] = m.To
		}
	}
	return places
}

// Sentences returns the text of each step.
func (s *Story) Sentences() []string {
	list := make([]string, len(s.Steps))
	for i := range s.Steps {
		list[i] = s.Steps[i].Text
	}
	return list
}
