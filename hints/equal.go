package hints

import "github.com/mirra-project/mirra/mir"

// Origins knows which lanes are copies of one value. Two hints on such lanes
// can share a register even while both are live.
type Origins struct {
	from map[lane]lane
}

type lane struct {
	reg mir.VReg
	n   int
}

// FindOrigins follows the copies of f, and gives each pin the origin of its
// hint. It finds nothing unless f is in SSA form, where a copy cannot go stale.
func FindOrigins(f *mir.Func, pins []Pin) Origins {
	written := make([]bool, len(f.Regs))
	from := map[lane]lane{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) {
					if written[o.VReg()] {
						return Origins{}
					}
					written[o.VReg()] = true
				}
			}
			for _, m := range in.Moves() {
				dst, src := &in.Ops[0], &in.Ops[m.Source]
				if in.Op.Name == "PHI" || dst.Kind != mir.Virtual || src.Kind != mir.Virtual || src.Is(mir.Undef) {
					continue
				}
				offset, width := f.Lanes(src)
				if m.From.Width != 0 {
					offset, width = offset+int(m.From.Offset), int(m.From.Width)
				}
				for n := range width {
					from[lane{dst.VReg(), int(dst.Sub.Offset+m.To.Offset) + n}] = lane{src.VReg(), offset + n}
				}
			}
		}
	}
	for _, pin := range pins {
		for n := 0; n < pin.Width && pin.Instr.Ops[0].Kind == mir.Virtual; n++ {
			from[lane{pin.Reg, n}] = lane{pin.Instr.Ops[0].VReg(), int(pin.Instr.Ops[0].Sub.Offset) + n}
		}
	}
	return Origins{from}
}

// Equal reports whether two lanes are copies of one value.
func (o Origins) Equal(a mir.VReg, laneA int, b mir.VReg, laneB int) bool {
	return o.root(lane{a, laneA}) == o.root(lane{b, laneB})
}

func (o Origins) root(l lane) lane {
	for range len(o.from) { // bounded, since bad input may copy in a circle
		source, ok := o.from[l]
		if !ok {
			break
		}
		l = source
	}
	return l
}
