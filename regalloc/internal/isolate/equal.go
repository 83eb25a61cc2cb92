package isolate

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// Physical is the Reg of a mir.Dword whose N is a physical register's isa.Unit.
const Physical mir.VReg = -1

// Copies knows which lanes are copies of one value. Two hints on such lanes can
// share a register even while both are live.
type Copies struct {
	f      *mir.Func
	family []int32 // a union-find over 1 + mir.Dword.Reg, joined by every COPY
	writes []int   // how often each register can be written: 0, 1, or more
}

// FindCopies prepares for questions about f, which must have left SSA.
func FindCopies(f *mir.Func, g *cfg.Graph) *Copies {
	c := &Copies{f: f, family: make([]int32, 1+len(f.Regs)), writes: make([]int, len(f.Regs))}
	for i := range c.family {
		c.family[i] = int32(i)
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if isCopy(in) {
				c.family[c.familyOf(FirstDword(&in.Ops[0]))] = c.familyOf(FirstDword(&in.Ops[1]))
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

func isCopy(in *mir.Instr) bool {
	return in.Op.Name == "COPY" && in.Ops[0].IsReg() && in.Ops[1].IsReg() && !in.Ops[1].Is(mir.Undef)
}

func (c *Copies) familyOf(l mir.Dword) int32 {
	i := int32(l.Reg) + 1
	for ; c.family[i] != i; i = c.family[i] {
		c.family[i] = c.family[c.family[i]]
	}
	return i
}

// FirstDword returns the lowest dword that a register operand names.
func FirstDword(o *mir.Operand) mir.Dword {
	if o.Kind == mir.Physical {
		return mir.Dword{Reg: Physical, N: int(o.Phys.Base)}
	}
	return mir.Dword{Reg: o.VReg(), N: int(o.Sub.Offset)}
}

// A claim is that two lanes are equal after the first n instructions of a block.
type claim struct {
	lanes    [2]mir.Dword
	block, n int
}

// Equal reports whether two lanes are equal after an instruction. It walks
// every path backwards, renaming a lane at each copy, until the two are one.
func (c *Copies) Equal(block, instr int, a, b mir.Dword) bool {
	if c.familyOf(a) != c.familyOf(b) {
		return false
	}
	const mostClaims = 1 << 12
	seen := map[claim]bool{}
	for open := []claim{{[2]mir.Dword{a, b}, block, instr + 1}}; len(open) > 0; open = open[1:] {
		x := open[0]
		if len(seen) > mostClaims || !c.rewind(&x) {
			return false
		}
		if x.lanes[0] == x.lanes[1] {
			continue
		}
		if x.block == 0 {
			return false
		}
		for _, p := range c.f.Blocks[x.block].Preds {
			if next := (claim{x.lanes, p, len(c.f.Blocks[p].Instrs)}); !seen[next] {
				seen[next], open = true, append(open, next)
			}
		}
	}
	return true
}

// rewind carries a claim up to the start of its block, or until it is plainly
// true. It fails if anything but a copy writes one of the lanes.
func (c *Copies) rewind(x *claim) bool {
	for _, in := range slices.Backward(c.f.Blocks[x.block].Instrs[:x.n]) {
		if x.lanes[0] == x.lanes[1] {
			break
		}
		if (c.goesStale(x.lanes[0], x.lanes[1]) || c.goesStale(x.lanes[1], x.lanes[0])) && in.WritesExec() {
			return false
		}
		for k := range x.lanes {
			var ok bool
			if x.lanes[k], ok = c.before(in, x.lanes[k]); !ok {
				return false
			}
		}
	}
	return true
}

// goesStale reports whether a thread's copy of a scalar could fall behind while
// the thread sleeps.
func (c *Copies) goesStale(copied, scalar mir.Dword) bool {
	return !c.isScalar(copied) && c.isScalar(scalar) && (scalar.Reg == Physical || c.writes[scalar.Reg] > 1)
}

func (c *Copies) isScalar(l mir.Dword) bool {
	if l.Reg == Physical {
		return !isa.Vector.Has(isa.Unit(l.N).Bank())
	}
	return c.f.Regs[l.Reg].Class.Banks == isa.Scalar
}

// before returns the lane that held, before an instruction, what l holds after it.
func (c *Copies) before(in *mir.Instr, l mir.Dword) (mir.Dword, bool) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind == mir.RegMask && l.Reg == Physical {
			return l, false
		}
		if !o.IsReg() || !o.Is(mir.Def) || FirstDword(o).Reg != l.Reg {
			continue
		}
		_, width := c.f.Lanes(o)
		if n := l.N - FirstDword(o).N; 0 <= n && n < width {
			if i > 0 || !isCopy(in) {
				return l, false
			}
			source := FirstDword(&in.Ops[1])
			return mir.Dword{Reg: source.Reg, N: source.N + n}, source.Reg != Physical || isa.Unit(source.N).General()
		}
		if o.Is(mir.Undef) && l.Reg != Physical {
			return l, false
		}
	}
	return l, true
}
