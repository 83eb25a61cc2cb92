package isolate

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// contents knows, at one point of a walk, which dword of a pin each dword is a copy
// of on every path. It looks only where a dword is live, which keeps the work linear.
//
// A pin cannot have been written again since such a copy: it has one write, so
// some path would reach this point through that write without having made the copy.
type contents struct {
	*isolator
	follows func(*mir.Instr) bool // the copies that pass a pin's value on

	// The dwords of the pins, and of all that they are copied to, are numbered.
	first           []int32 // by register: the number of its first dword, or untracked
	liveIn, liveOut live.Lists
	atStart         [][]mir.Dword // by block, for each of liveIn; nil if it is never reached

	now     []mir.Dword // by number
	changed []int32     // since the start of this block
	partly  []bool      // by number: this block wrote it through a subregister
}

const untracked = -1

// other is the content of a dword that is not always a copy of one pin.
var other = mir.Dword{Reg: -1}

func (x *isolator) findContents(follows func(*mir.Instr) bool) *contents {
	tracked := make([]bool, len(x.f.Regs))
	for _, pin := range x.pins {
		tracked[pin.Reg] = true
	}
	spread(tracked, x.copies.results)

	c := &contents{isolator: x, follows: follows, first: make([]int32, len(tracked))}
	count := 0
	for reg, isTracked := range tracked {
		c.first[reg] = untracked
		if isTracked {
			c.first[reg] = int32(count)
			count += x.f.Regs[reg].Class.Width
		}
	}
	c.now = slices.Repeat([]mir.Dword{other}, count)
	c.partly = make([]bool, count)
	c.findLiveness()
	c.solve()
	return c
}

// numbers returns the range of an operand's dwords, which is empty if they are untracked.
func (c *contents) numbers(o *mir.Operand) (lo, hi int32) {
	if o.Kind != mir.Virtual || c.first[o.VReg()] == untracked {
		return 0, 0
	}
	offset, width := c.f.Lanes(o)
	lo = c.first[o.VReg()] + int32(offset)
	return lo, lo + int32(width)
}

// of returns the contents of an operand's dwords, if they are tracked.
func (c *contents) of(o *mir.Operand) []mir.Dword {
	lo, hi := c.numbers(o)
	return c.now[lo:hi]
}

func (c *contents) findLiveness() {
	blocks := c.f.Blocks
	reads := make(live.Lists, len(blocks))
	writes := make(live.Lists, len(blocks))
	lastSeen := make([]*mir.Block, len(c.now))
	// Only a dword's first mention in a block matters.
	note := func(list live.Lists, b *mir.Block, o *mir.Operand) {
		for n, end := c.numbers(o); n < end; n++ {
			if lastSeen[n] != b {
				lastSeen[n] = b
				list[b.Index] = append(list[b.Index], n)
			}
		}
	}
	for _, b := range blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				if in.Reads(i) {
					note(reads, b, &in.Ops[i])
				}
			}
			for i := range in.Ops {
				if in.Ops[i].Is(mir.Def) {
					note(writes, b, &in.Ops[i])
				}
			}
		}
	}
	c.liveIn, c.liveOut = live.Solve(blocks, live.Problem{Facts: len(c.now), Gen: reads, Kill: writes})
}

// solve sweeps over the blocks until the contents at their starts have settled.
func (c *contents) solve() {
	c.atStart = make([][]mir.Dword, len(c.f.Blocks))
	stale := make([]bool, len(c.f.Blocks))
	if len(stale) > 0 {
		stale[0] = c.flowInto(0)
	}
	for slices.Contains(stale, true) {
		for _, index := range c.order {
			if !stale[index] {
				continue
			}
			stale[index] = false
			b := c.f.Blocks[index]
			c.enter(b)
			for _, in := range b.Instrs {
				c.pass(in)
			}
			for _, succ := range b.Succs {
				stale[succ] = c.flowInto(succ) || stale[succ]
			}
		}
	}
}

// flowInto merges the present contents into a block's, and reports whether those change.
func (c *contents) flowInto(block int) (changed bool) {
	isFirst := c.atStart[block] == nil
	if isFirst {
		c.atStart[block] = make([]mir.Dword, len(c.liveIn[block]))
	}
	for i, n := range c.liveIn[block] {
		switch known := &c.atStart[block][i]; {
		case isFirst:
			*known = c.now[n]
		case *known != c.now[n] && *known != other:
			*known = other
			changed = true
		}
	}
	return changed || isFirst
}

// enter moves to the start of a block.
func (c *contents) enter(b *mir.Block) {
	for _, n := range c.changed {
		c.now[n] = other
		c.partly[n] = false
	}
	c.changed = append(c.changed[:0], c.liveIn[b.Index]...)
	for i, content := range c.atStart[b.Index] {
		c.now[c.liveIn[b.Index][i]] = content
	}
}

// pass moves past one instruction.
func (c *contents) pass(in *mir.Instr) {
	if in.Op.Name == "BUNDLE" { // its members repeat its results
		return
	}
	for i := range in.Ops {
		o := &in.Ops[i]
		lo, hi := c.numbers(o)
		if !o.Is(mir.Def) || lo == hi {
			continue
		}
		var source []mir.Dword
		if i == 0 && c.follows(in) {
			source = c.of(&in.Ops[1])
		}
		copied := int32(copy(c.now[lo:hi], source))
		for n := lo; n < hi; n++ {
			switch {
			case c.pinOf(o) != nil:
				c.now[n] = mir.Dword{Reg: o.VReg(), N: int(n - lo)}
			case n-lo >= copied:
				c.now[n] = other
			}
			c.partly[n] = o.Sub.Width > 0
			c.changed = append(c.changed, n)
		}
		if o.Is(mir.Undef) && o.Sub.Width > 0 {
			c.undefineRest(o.VReg())
		}
	}
}

// undefineRest applies the flag of "undef %1.sub0 = ...". llc's scheduler leaves it
// there when it moves the write of another part above, so such parts survive.
func (c *contents) undefineRest(reg mir.VReg) {
	whole := mir.VirtualOperand(reg, isa.SubReg{}, 0)
	for n, end := c.numbers(&whole); n < end; n++ {
		if !c.partly[n] {
			c.now[n] = other
		}
	}
}

// pinPart returns the part of a pin that has the same contents as an operand.
func (c *contents) pinPart(o *mir.Operand) (mir.Operand, bool) {
	dwords := c.of(o)
	if len(dwords) == 0 || dwords[0] == other || c.pinOf(o) != nil {
		return mir.Operand{}, false
	}
	first := dwords[0]
	for n, dword := range dwords {
		if dword != (mir.Dword{Reg: first.Reg, N: first.N + n}) {
			return mir.Operand{}, false
		}
	}
	pin := mir.VirtualOperand(first.Reg, isa.SubReg{}, o.Flags&mir.DebugUse)
	return c.f.Part(pin, isa.SubReg{Offset: uint8(first.N), Width: uint8(len(dwords))})
}
