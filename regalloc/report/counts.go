package report

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A loop counts the instructions in a loop, with those in the loops inside it.
type loop struct {
	Place
	Depth int `json:"depth"`
	counts
}

// counts are the instructions that allocation costs in some blocks.
type counts struct {
	Spills       int `json:"spills"`           // the next three together
	ToMemory     int `json:"spills_to_memory"` // and back
	ToAGPRs      int `json:"spills_to_agprs"`
	ToLanes      int `json:"spills_to_lanes"`
	Copies       int `json:"copies"`
	BankSwitches int `json:"bank_switches"`
}

func (c *counts) add(o counts) {
	c.Spills += o.Spills
	c.ToMemory += o.ToMemory
	c.ToAGPRs += o.ToAGPRs
	c.ToLanes += o.ToLanes
	c.Copies += o.Copies
	c.BankSwitches += o.BankSwitches
}

// scratch divides a thread's scratch memory, in bytes.
type scratch struct {
	Spills  int `json:"spills"`
	Private int `json:"private"`
	Callees int `json:"callees"`
	Other   int `json:"other"` // registers that llc saves, and padding
}

// countCode fills the measures, the loops and the scratch of an allocated function.
func (r *Report) countCode(f *trace.Function) {
	summary, code := f.Summary, f.After
	asItStands := wasAllocated(f.Before)
	if asItStands {
		code = f.Before
	}
	graph := cfg.New(code)
	blocks := make([]counts, len(code.Blocks))
	var total counts
	for i, b := range code.Blocks {
		blocks[i] = countBlock(code.Target, b)
		if !asItStands && f.Blocks != nil {
			// Only the allocator can tell a spill to a register from a copy.
			added := blocks[i].Spills - countSpills(f.Before.Blocks[i]).Spills
			blocks[i].ToAGPRs = f.Blocks[i].Spills - added
			blocks[i].Spills += blocks[i].ToAGPRs
			blocks[i].Copies = f.Blocks[i].Copies
		}
		total.add(blocks[i])
	}

	if asItStands {
		summary.Stores, summary.Reloads, summary.Remats = 0, 0, 0
		summary.Copies = total.Copies
		summary.Cycles = float64(cost.Measure(code, graph).Among(summary.Occupancy))
	}
	for in := range f.Before.Instrs { // the input may have spills already
		if in.Op.Is(isa.Spill) && in.Op.Is(isa.Store) {
			summary.Stores++
		} else if in.Op.Is(isa.Spill) {
			summary.Reloads++
		}
	}
	r.Measures = measure(summary)
	r.Loops = loopsOf(f, code, graph, blocks)
	r.countScratch(f, code)
	if f.Assembly == nil {
		r.Provisional = provisional(f, total)
	}
}

// wasAllocated reports whether a function has no virtual registers.
func wasAllocated(f *mir.Func) bool {
	for in := range f.Instrs {
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Virtual }) {
			return false
		}
	}
	return true
}

func countSpills(b *mir.Block) (c counts) {
	for _, in := range b.Instrs {
		if !in.Op.Is(isa.Spill) {
			continue
		}
		c.Spills++
		if strings.HasPrefix(in.Op.Name, "SI_SPILL_S") {
			c.ToLanes++
		} else {
			c.ToMemory++
		}
	}
	return c
}

func countBlock(target *isa.Target, b *mir.Block) counts {
	c := countSpills(b)
	c.BankSwitches = cost.BankSwitches(target, b)
	for _, in := range b.Instrs {
		if in.Op.Name == "COPY" && in.Ops[0].Phys != in.Ops[1].Phys {
			c.Copies++
		}
	}
	return c
}

func loopsOf(f *trace.Function, code *mir.Func, graph *cfg.Graph, blocks []counts) []loop {
	loops, index := []loop{}, map[int]int{}
	for _, b := range graph.Order {
		if graph.Loop[b] == b {
			index[b] = len(loops)
			loops = append(loops, loop{Place: placeOfLoop(f, code, graph, b), Depth: graph.Depth[b]})
		}
	}
	for b := range blocks {
		for header := graph.Loop[b]; header >= 0; header = graph.Outer[header] {
			loops[index[header]].add(blocks[b])
		}
	}
	return loops
}

// placeOfLoop returns the header's label in MIR. In a source, the branch that closes a
// loop has the line of its statement.
func placeOfLoop(f *trace.Function, code *mir.Func, graph *cfg.Graph, header int) Place {
	if f.Variable == nil {
		return why.PlaceOf(code.PosOfBlock(code.Blocks[header]))
	}
	for _, p := range code.Blocks[header].Preds {
		latch := code.Blocks[p]
		if graph.InLoop(p, header) && len(latch.Instrs) > 0 {
			branch := min(latch.FirstTerminator(), len(latch.Instrs)-1)
			return why.PlaceOf(f.Locate(latch.Instrs[branch]))
		}
	}
	return why.PlaceOf(f.Locate(nil))
}

func (r *Report) countScratch(f *trace.Function, code *mir.Func) {
	s := &scratch{}
	for _, object := range code.Stack {
		switch {
		case !object.Spill:
			s.Private += object.Size
		case !object.Scalar:
			s.Spills += object.Size
		}
	}
	if asm := f.Assembly; asm != nil {
		// llc may share slots, or find spare AGPRs for them.
		s.Private = min(s.Private, asm.FrameBytes)
		s.Spills = min(s.Spills, asm.FrameBytes-s.Private)
		s.Other = asm.FrameBytes - s.Private - s.Spills
		s.Callees = asm.ScratchBytes - asm.FrameBytes
	}
	r.Scratch = s
	r.ScratchBytes = new(s.Spills + s.Private + s.Callees + s.Other)
}

// provisional lists what llc's later passes can change. They always may remove copies,
// and count the SGPRs that a wave starts with.
func provisional(f *trace.Function, total counts) []string {
	makesCalls := len(f.Scans) > 0 && len(f.Scans[0].Code.Calls) > 0
	hasFrame := len(f.After.Stack) > 0 || !f.Before.IsEntry() && f.Before.IR != nil
	keys := []string{"sgprs", "copies"}
	if makesCalls || hasFrame {
		keys = append(keys, "vgprs", "agprs", "occupancy", "scratch_bytes")
	}
	if total.BankSwitches > 0 {
		keys = append(keys, "bank_switches")
	}
	return keys
}
