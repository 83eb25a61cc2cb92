package sched

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A graph says which steps of a stretch must come before which. A node is the
// index of a step, so every edge leads to a higher number.
type graph struct {
	steps []tracker.Step
	nodes []node
	edges [2][]edge // by side
}

// A side is one end of a stretch, and the way that one looks from it.
type side int

const (
	top side = iota
	bottom
)

func (s side) other() side { return 1 - s }

type node struct {
	firstEdge [2]int32 // by side; the next node's is the end
	// path gives the cycles on the longest chain from here to each end.
	path    [2]int32
	latency int32 // of its results
	issue   int32 // cycles that it takes to start
}

type edge struct{ node, latency int32 }

// towards returns the neighbours of n that lie towards one end.
func (g *graph) towards(s side, n int32) []edge {
	return g.edges[s][g.nodes[n].firstEdge[s]:g.nodes[n+1].firstEdge[s]]
}

// A builder makes graphs. It keeps for each dword only the accesses since the
// last write, so a graph has at most a few edges for each access.
type builder struct {
	graph
	block   *tracker.Block
	dwords  []history // registers, then resources
	touched []tracker.Dword
	links   []link
	edgeTo  []int32 // by node: its place in edges[top], plus one, when last added
}

// A history lists the nodes that a dword's next access may have to follow.
// Each field is 0 for none.
type history struct {
	writer   int32 // a node, plus one
	readers  int32 // a list in links
	clobbers int32 // likewise: writes that nothing reads
	seen     bool
}

type link struct{ node, next int32 }

func (b *builder) build(analysis *tracker.Analysis, block *tracker.Block, steps []tracker.Step) {
	const usual = 4 // reads, and edges, for each step
	if b.dwords == nil {
		b.dwords = make([]history, analysis.NumDwords()+numResources)
	}
	for _, dword := range b.touched {
		b.dwords[dword] = history{}
	}
	b.block, b.steps = block, steps
	b.touched = b.touched[:0]
	b.links = append(slices.Grow(b.links[:0], usual*len(steps)), link{})
	b.nodes = zeroed(b.nodes, len(steps)+1)
	b.edgeTo = zeroed(b.edgeTo, len(steps))
	b.edges[top] = slices.Grow(b.edges[top][:0], usual*len(steps))
	clause := int32(0) // where the current run of loads began
	for n := range int32(len(steps)) {
		b.addAccesses(n)
		// A KILL keeps an address alive to the end of the loads before it.
		op := steps[n].In.Op
		if op.Name == "KILL" {
			for ; clause < n; clause++ {
				b.follow(n, clause, 0)
			}
		} else if !op.Is(isa.Load) {
			clause = n + 1
		}
		b.nodes[n+1].firstEdge[top] = int32(len(b.edges[top]))
	}
	b.invert()
	b.findPaths()
}

func (b *builder) addAccesses(n int32) {
	step, this := &b.steps[n], &b.nodes[n]
	var reads, writes resources
	for _, in := range b.block.Lines(step) {
		r, w := effects(in)
		reads, writes = reads|r, writes|w
		if !in.Op.Is(isa.Meta|isa.Debug) && in.Op.Name != "BUNDLE" {
			this.issue++
			this.latency = max(this.latency, int32(in.Op.Latency), 1)
		}
	}
	for _, access := range step.Access {
		for dword := access.First; dword < access.End; dword++ {
			switch {
			case dword == tracker.Dword(isa.ExecLo) || dword == tracker.Dword(isa.ExecHi): // only boundaries write it
			case access.Mode == tracker.Read:
				b.read(n, dword, true)
			case b.onlyClobbers(step, access, dword):
				b.clobber(n, dword)
			default:
				b.write(n, dword)
			}
		}
	}
	for i := range numResources {
		dword := tracker.Dword(len(b.dwords) - 1 - i)
		if writes>>i&1 != 0 {
			b.write(n, dword)
		} else if reads>>i&1 != 0 {
			b.read(n, dword, false)
		}
	}
}

// onlyClobbers picks out the unread writes of SCC and VCC. Most scalar
// instructions make one, and keeping those in order would leave nothing to choose.
func (b *builder) onlyClobbers(step *tracker.Step, access tracker.Access, dword tracker.Dword) bool {
	isVCC := dword == tracker.Dword(isa.VCCLo) || dword == tracker.Dword(isa.VCCHi)
	return (dword == tracker.Dword(isa.SCC) || isVCC && access.Flags&mir.Dead != 0) && b.block.Unread(step, dword)
}

func (b *builder) history(dword tracker.Dword) *history {
	h := &b.dwords[dword]
	if !h.seen {
		h.seen = true
		b.touched = append(b.touched, dword)
	}
	return h
}

func (b *builder) read(n int32, dword tracker.Dword, waits bool) {
	h := b.history(dword)
	if h.writer != 0 {
		latency := int32(0)
		if waits {
			latency = b.nodes[h.writer-1].latency
		}
		b.follow(n, h.writer-1, latency)
	}
	b.push(&h.readers, n)
}

func (b *builder) write(n int32, dword tracker.Dword) {
	h := b.history(dword)
	b.followAll(n, h.readers)
	b.followAll(n, h.clobbers)
	if h.writer != 0 {
		b.follow(n, h.writer-1, 0)
	}
	*h = history{writer: n + 1, seen: true}
}

// clobber keeps n between the last reader of a dword and the next write that counts.
func (b *builder) clobber(n int32, dword tracker.Dword) {
	h := b.history(dword)
	if b.links[h.readers].next != 0 {
		b.write(n, dword) // later clobbers then follow n, not each of many readers
		return
	}
	b.followAll(n, h.readers)
	if h.writer != 0 {
		b.follow(n, h.writer-1, 0)
	}
	b.push(&h.clobbers, n)
}

func (b *builder) push(list *int32, n int32) {
	b.links = append(b.links, link{n, *list})
	*list = int32(len(b.links) - 1)
}

func (b *builder) followAll(n, list int32) {
	for ; list != 0; list = b.links[list].next {
		b.follow(n, b.links[list].node, 0)
	}
}

// follow makes n, the newest node, come after an earlier one.
func (b *builder) follow(n, earlier, latency int32) {
	at := b.edgeTo[earlier]
	if at > b.nodes[n].firstEdge[top] {
		b.edges[top][at-1].latency = max(b.edges[top][at-1].latency, latency)
	} else if earlier != n {
		b.edges[top] = append(b.edges[top], edge{earlier, latency})
		b.edgeTo[earlier] = int32(len(b.edges[top]))
	}
}

// invert derives the edges towards the bottom from those towards the top.
func (g *graph) invert() {
	for _, e := range g.edges[top] {
		g.nodes[e.node].firstEdge[bottom]++
	}
	for n := 1; n < len(g.nodes); n++ {
		g.nodes[n].firstEdge[bottom] += g.nodes[n-1].firstEdge[bottom]
	}
	g.edges[bottom] = zeroed(g.edges[bottom], len(g.edges[top]))
	for n := int32(len(g.steps)) - 1; n >= 0; n-- {
		for _, e := range g.towards(top, n) {
			at := &g.nodes[e.node].firstEdge[bottom]
			*at--
			g.edges[bottom][*at] = edge{n, e.latency}
		}
	}
}

func (g *graph) findPaths() {
	last := int32(len(g.steps)) - 1
	for i := range last + 1 {
		n := last - i
		if g.steps[n].Defs > 0 {
			g.nodes[n].path[bottom] = g.nodes[n].latency // code beyond the stretch may be waiting
		}
		for s, n := range [...]int32{top: i, bottom: last - i} {
			for _, e := range g.towards(side(s), n) {
				g.nodes[n].path[s] = max(g.nodes[n].path[s], g.nodes[e.node].path[s]+e.latency)
			}
		}
	}
}

// cycles estimates how long one wave takes to issue the steps in this order and
// to get their results.
func (g *graph) cycles(order []int32) int {
	start := make([]int32, len(order))
	var now, finish, pipeFree int32
	for _, n := range order {
		for _, e := range g.towards(top, n) {
			now = max(now, start[e.node]+e.latency)
		}
		if g.steps[n].In.Op.Is(isa.MAI | isa.WMMA) { // these hold the matrix unit until they finish
			now = max(now, pipeFree)
			pipeFree = now + g.nodes[n].latency
		}
		start[n] = now
		if g.steps[n].Defs > 0 {
			finish = max(finish, now+g.nodes[n].latency)
		}
		now += g.nodes[n].issue
	}
	return int(max(now, finish))
}

// zeroed returns n zeros, in the storage of s if they fit.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
