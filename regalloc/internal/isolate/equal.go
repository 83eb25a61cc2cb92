package isolate

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// Physical is the Reg of a mir.Dword whose N is a physical register's isa.Unit.
const Physical mir.VReg = -1

// FirstDword returns the lowest dword that a register operand names.
func FirstDword(o *mir.Operand) mir.Dword {
	if o.Kind == mir.Physical {
		return mir.Dword{Reg: Physical, N: int(o.Phys.Base)}
	}
	return mir.Dword{Reg: o.VReg(), N: int(o.Sub.Offset)}
}

// Copies knows which dwords are copies of one value. Two hints on such dwords can
// share a register even while both are live.
type Copies struct {
	f      *mir.Func
	parent []int // a union-find over Dword.Reg - Physical, joined by every COPY
	writes []int // how often each register can be written: 0, 1, or more
}

// FindCopies prepares for questions about f, which must have left SSA.
func FindCopies(f *mir.Func, g *cfg.Graph) *Copies {
	c := &Copies{f: f, parent: make([]int, 1+len(f.Regs)), writes: make([]int, len(f.Regs))}
	for i := range c.parent {
		c.parent[i] = i
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if isCopy(in) {
				c.parent[c.root(FirstDword(&in.Ops[0]))] = c.root(FirstDword(&in.Ops[1]))
			}
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) {
					c.writes[o.VReg()] += 1 + g.Depth[b.Index]
				}
			}
		}
	}
	return c
}

func isCopy(in *mir.Instr) bool { return in.Op.Name == "COPY" && in.Reads(1) }

// root is the same for all the registers that copies connect.
func (c *Copies) root(d mir.Dword) int {
	i := int(d.Reg - Physical)
	for c.parent[i] != i {
		c.parent[i] = c.parent[c.parent[i]]
		i = c.parent[i]
	}
	return i
}

// A goal is to show that two dwords are equal after the first n instructions of a block.
type goal struct {
	a, b     mir.Dword
	block, n int
}

// Equal reports whether two dwords are equal after an instruction. It walks every
// path backwards, and renames a dword at each copy, until the two are one.
func (c *Copies) Equal(block, instr int, a, b mir.Dword) bool {
	if c.root(a) != c.root(b) {
		return false
	}
	const mostGoals = 1 << 12
	seen := map[goal]bool{}
	for work := []goal{{a, b, block, instr + 1}}; len(work) > 0; work = work[1:] {
		g, ok := c.atBlockStart(work[0])
		if ok && g.a == g.b {
			continue
		}
		if !ok || g.block == 0 || len(seen) > mostGoals {
			return false
		}
		for _, pred := range c.f.Blocks[g.block].Preds {
			next := goal{g.a, g.b, pred, len(c.f.Blocks[pred].Instrs)}
			if !seen[next] {
				seen[next] = true
				work = append(work, next)
			}
		}
	}
	return true
}

// atBlockStart carries a goal up to the start of its block, or until it is plainly
// true. It fails if anything but a copy writes one of the dwords.
func (c *Copies) atBlockStart(g goal) (goal, bool) {
	for _, in := range slices.Backward(c.f.Blocks[g.block].Instrs[:g.n]) {
		if g.a == g.b {
			break
		}
		if (c.goesStale(g.a, g.b) || c.goesStale(g.b, g.a)) && in.WritesExec() {
			return g, false
		}
		a, aKnown := c.before(in, g.a)
		b, bKnown := c.before(in, g.b)
		if !aKnown || !bKnown {
			return g, false
		}
		g.a, g.b = a, b
	}
	return g, true
}

// goesStale reports whether a thread's copy of a scalar could fall behind while
// the thread sleeps.
func (c *Copies) goesStale(copied, scalar mir.Dword) bool {
	return !c.isScalar(copied) && c.isScalar(scalar) && (scalar.Reg == Physical || c.writes[scalar.Reg] > 1)
}

func (c *Copies) isScalar(d mir.Dword) bool {
	if d.Reg == Physical {
		return isa.Unit(d.N).Bank() == isa.SGPR
	}
	return c.f.Regs[d.Reg].Class.Banks == isa.Scalar
}

// before returns the dword that held, before an instruction, what d holds after it.
// An undef write of another part changes nothing: either d survives, or nobody cares.
func (c *Copies) before(in *mir.Instr, d mir.Dword) (mir.Dword, bool) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind == mir.RegMask && d.Reg == Physical {
			return d, false
		}
		if !o.IsReg() || !o.Is(mir.Def) {
			continue
		}
		first := FirstDword(o)
		_, width := c.f.Lanes(o)
		if first.Reg != d.Reg || d.N < first.N || d.N >= first.N+width {
			continue
		}
		if i > 0 || !isCopy(in) {
			return d, false
		}
		source := FirstDword(&in.Ops[1])
		isSpecial := source.Reg == Physical && !isa.Unit(source.N).General() // such as exec, which changes unseen
		source.N += d.N - first.N
		return source, !isSpecial
	}
	return d, true
}
