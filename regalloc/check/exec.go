package check

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A zone is where the threads that one exec write switches off are parked.
// They follow the branches that a wave with no active thread takes, which for
// an "if" is the edge that skips it and for a loop is its exit, until an exec
// write resumes them. Zones come from BEFORE alone.
type zone struct {
	parker   int32   // the segment that ends in the exec write
	segments []int32 // sorted
	// differs is set if a parked thread fares differently from an active one on
	// the same path. Otherwise the plain walk has covered it.
	differs bool
	// takesTurns is set if the threads wait for their turn in a waterfall loop.
	takesTurns bool
	regions    map[int32][]int32 // see checker.region
}

// An effect is what an exec write can do to a thread.
type effect uint8

const (
	parks     effect = 1 << iota
	resumes          // every parked thread that its mask can hold
	mayResume        // some of them
)

func (c *checker) effectOf(s int32, saved func() maskSet) effect {
	in := c.segments[s].exec
	if in == nil {
		return 0
	}
	name := in.Op.Name
	switch has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }; {
	case in.IsInlineAsm(), in.Op.Is(isa.Call), has("ENTER_STRICT_"), has("EXIT_STRICT_"), has("SI_INIT_EXEC"):
		return 0 // each leaves the threads as it found them, or starts them
	case has("S_OR_SAVEEXEC"), has("S_OR_B") && readsExec(in), name == "SI_END_CF":
		return resumes
	case has("S_AND_SAVEEXEC"), has("S_AND_B") && readsExec(in), has("S_ANDN2_B") && in.Ops[1].Phys.IsExec(),
		has("V_CMPX"), name == "SI_IF", name == "SI_LOOP":
		return parks
	case has("S_XOR_B") && readsExec(in), name == "SI_ELSE":
		return parks | resumes
	case (has("S_MOV_B") || name == "COPY") && c.execBranch(s+1) == nil:
		bits, _ := in.Imm(1)
		if bits == -1 || saved().has(&c.before, in, &in.Ops[1]) {
			return resumes
		}
	}
	return parks | mayResume
}

func readsExec(in *mir.Instr) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
		return o.Kind == mir.Physical && o.Phys.IsExec() && !o.Is(mir.Def|mir.Implicit)
	})
}

// execBranch returns the branch on exec that ends segment s, or nil.
func (c *checker) execBranch(s int32) *mir.Instr {
	b := c.segments[s].block
	if c.spans[b.Index].last != s {
		return nil
	}
	for _, in := range b.Instrs[b.FirstTerminator():] {
		switch in.Op.Name {
		case "S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ", "SI_WATERFALL_LOOP", "SI_IF", "SI_ELSE", "SI_LOOP":
			return in
		}
		if in.Op.Is(isa.Branch) {
			break
		}
	}
	return nil
}

// successors appends the segments that follow s: all of them, or those that a
// wave with no active thread can go to.
func (c *checker) successors(next []int32, s int32, idle bool) []int32 {
	seg := &c.segments[s]
	if seg.isEdge {
		return append(next, c.spans[seg.block.Index].first)
	}
	if seg.exec != nil {
		return append(next, s+1)
	}
	target, onlyTarget := -1, false
	if idle && len(seg.block.Succs) > 1 {
		target, onlyTarget = idleBranch(c.execBranch(s))
	}
	for _, succ := range seg.block.Succs {
		if (succ == target) != onlyTarget {
			continue
		}
		first := c.spans[succ].first
		if c.spans[succ].hasPHIs {
			preds := c.before.Blocks[succ].Preds
			first -= int32(len(preds) - slices.Index(preds, seg.block.Index))
		}
		next = append(next, first)
	}
	return next
}

// idleBranch returns the target of a branch on exec, or -1 for nil, and whether a
// wave with no active thread takes it.
func idleBranch(branch *mir.Instr) (target int, taken bool) {
	if branch == nil {
		return -1, false
	}
	i := slices.IndexFunc(branch.Ops, func(o mir.Operand) bool { return o.Kind == mir.BlockRef })
	if i < 0 {
		return -1, false
	}
	name := branch.Op.Name
	return branch.Ops[i].Block(), name == "S_CBRANCH_EXECZ" || name == "SI_IF" || name == "SI_ELSE"
}

// findZones finds the zone of every exec write that parks threads.
func (c *checker) findZones() {
	var savedMasks maskSet
	saved := func() maskSet {
		if savedMasks == nil {
			savedMasks = c.savedMasks()
		}
		return savedMasks
	}
	f := zoneFinder{checker: c, effects: make([]effect, len(c.segments)), inZone: make([]int32, len(c.segments))}
	for s := range f.effects {
		f.effects[s] = c.effectOf(int32(s), saved)
	}
	var zones []*zone
	for s, e := range f.effects {
		if e&parks != 0 && c.reachable[c.segments[s].block.Index] {
			zones = append(zones, f.flood(int32(s)))
		}
	}
	for _, z := range zones {
		if c.resumed[z.parker] != nil && f.effects[z.parker]&resumes != 0 {
			c.closeIdleEdges(z)
		}
	}
}

type zoneFinder struct {
	*checker
	effects []effect
	inZone  []int32 // by segment: 1 + the latest parker whose zone holds it
	next    []int32
	inner   maskSet
}

// flood follows the threads that a segment parks, up to the exec writes that resume them all.
func (f *zoneFinder) flood(parker int32) *zone {
	z := &zone{parker: parker, segments: make([]int32, 0, 2)}
	clear(f.inner)
	resumed := false
	for f.next = append(f.next[:0], parker+1); len(f.next) > 0; {
		s := pop(&f.next)
		if f.inZone[s] == parker+1 {
			continue
		}
		seg := &f.segments[s]
		f.inZone[s] = parker + 1
		z.segments = append(z.segments, s)
		z.differs = z.differs || seg.movesVectors
		for _, in := range seg.before {
			if in != seg.exec {
				f.noteMask(in)
			}
		}
		canResume := f.effects[s]&(resumes|mayResume) != 0 && !f.sourcesAreInner(seg.exec)
		if canResume {
			if f.resumed == nil {
				f.resumed = map[int32][]*zone{}
			}
			f.resumed[s] = append(f.resumed[s], z)
			f.linksInto(s + 1)[0].resumes = true
			resumed = true
		}
		if canResume && f.effects[s]&resumes != 0 {
			continue
		}
		if seg.exec != nil {
			f.noteMask(seg.exec)
		}
		f.next = f.successors(f.next, s, true)
	}
	if !resumed {
		z.segments = nil
	}
	slices.Sort(z.segments)
	return z
}

// closeIdleEdges handles an exec write that swaps two sets of threads, as a
// waterfall loop's does. A thread that it resumes cannot leave the loop at once,
// and the plain walk must not think so.
func (c *checker) closeIdleEdges(z *zone) {
	last := z.parker + 1
	if c.execBranch(last) == nil || len(c.segments[last].block.Succs) < 2 {
		return
	}
	for _, s := range c.successors(nil, last, true) {
		links := c.linksInto(s)
		for i := range links {
			links[i].idle = links[i].idle || links[i].from == last
		}
	}
	z.differs = true
	for _, waiting := range c.resumed[z.parker] {
		waiting.differs = true
		waiting.takesTurns = true
	}
}
