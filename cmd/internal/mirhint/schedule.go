package mirhint

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A marker would sway the scheduler as one more instruction. So it is taken out,
// and goes back right after the last of the instructions that it has to follow.
// Those are tagged with debug-instr-number, which llc keeps and ignores.
const tagName = "debug-instr-number"

// Lifted remembers the markers that Lift took out, by function.
type Lifted map[string]*lifted

type lifted struct {
	markers map[int][]placement // by block number, in their first order
	defs    map[int]definition  // by tag: every definition of a marked register
}

type definition struct {
	block int
	reg   string
}

type placement struct {
	row   int
	reg   string
	value mir.Operand
	after []int // tags
}

// Lift prepares m for llc's scheduler. With keep, the markers stay in.
func Lift(m *mir.Module, table []irhint.Hint, keep bool) Lifted {
	all := Lifted{}
	for _, f := range m.Funcs {
		if !hasMarkers(f) {
			continue
		}
		rebuild(f, func(out []*mir.Instr, _ *mir.Block, in *mir.Instr) []*mir.Instr {
			row, ok := asmMarker(in)
			if !ok {
				return append(out, in)
			}
			result := in.Ops[asmResult]
			result.Flags &^= mir.Dead
			if out = append(out, f.BuildCopy(in, result, in.Ops[asmSource])); row != noHint {
				out = append(out, buildUseMarker(f, in, row, in.Ops[asmResult]))
			}
			return out
		})
		l := lifter{order: newOrder(f, table), keep: keep, marked: map[mir.VReg]bool{},
			lifted: &lifted{markers: map[int][]placement{}, defs: map[int]definition{}}}
		eachMarker(f, func(_ int, value *mir.Operand) {
			if value.Kind == mir.Virtual && !keep {
				l.marked[value.VReg()] = true
			}
		})
		for _, b := range f.Blocks {
			l.block(b)
		}
		all[f.Name] = l.lifted
	}
	return all
}

type lifter struct {
	*order
	*lifted
	keep    bool
	marked  map[mir.VReg]bool
	lastTag int
}

func (l *lifter) block(b *mir.Block) {
	l.tenures = map[slot]*tenure{}
	added, tags := make([]string, len(b.Instrs)), make([]int, len(b.Instrs))
	tag := func(index int) int {
		if tags[index] == 0 {
			l.lastTag++
			tags[index] = l.lastTag
		}
		return tags[index]
	}
	lastDef, barrier := map[lane]int{}, -1
	for i, in := range b.Instrs {
		if row, ok := useMarker(in); ok && in.Ops[0].Kind == mir.Virtual && !l.keep {
			value := &in.Ops[0]
			p := placement{row: row, reg: l.RegName(value.VReg()), value: *value}
			for _, index := range l.predecessors(value) {
				p.after = append(p.after, tag(index))
			}
			offset, width := l.Lanes(value)
			for n := range width {
				if index, ok := lastDef[lane{value.VReg(), offset + n}]; ok {
					p.after = append(p.after, tag(index))
				}
			}
			if barrier >= 0 {
				p.after = append(p.after, tag(barrier))
			}
			l.markers[b.Number], b.Instrs[i] = append(l.markers[b.Number], p), nil
			continue
		}
		if in.InBundle { // its header has all its operands
			continue
		}
		added[i] = l.step(in, i)
		if in.Op.Is(isa.Call) || in.WritesExec() {
			barrier = i
		}
		for _, o := range in.Ops {
			if o.Kind == mir.Virtual && o.Is(mir.Def) && l.marked[o.VReg()] {
				l.defs[tag(i)] = definition{b.Number, l.RegName(o.VReg())}
				offset, width := l.Lanes(&o)
				for n := range width {
					lastDef[lane{o.VReg(), offset + n}] = i
				}
			}
		}
	}
	for i, in := range b.Instrs {
		if tags[i] != 0 {
			added[i] += ", " + tagName + " " + strconv.Itoa(tags[i])
		}
		if added[i] != "" {
			b.Instrs[i] = in.WithText(added[i])
		}
	}
	b.Instrs = slices.DeleteFunc(b.Instrs, func(in *mir.Instr) bool { return in == nil })
}

// Restore puts the markers back into the scheduled module, and takes out what
// Lift added. It returns false, and leaves m unusable, if llc has replaced or
// moved a tagged instruction: then the markers must be kept.
func (all Lifted) Restore(m *mir.Module) bool {
	for _, f := range m.Funcs {
		if l := all[f.Name]; l != nil && !l.restore(f) {
			return false
		}
	}
	return true
}

func (l *lifted) restore(f *mir.Func) bool {
	regs := make(map[string]mir.VReg, len(f.Regs))
	for r := range f.Regs {
		regs[f.RegName(mir.VReg(r))] = mir.VReg(r)
	}
	defs, blocks := 0, 0
	for _, b := range f.Blocks {
		ends := map[int]int{} // by tag: the index after the instruction or its bundle
		tag := 0
		for i, in := range b.Instrs {
			if in.InBundle {
				ends[tag] = i + 1
				continue
			}
			tag, _ = strconv.Atoi(in.Trailer(tagName))
			ends[tag], b.Instrs[i] = i+1, withoutTokens(f, in).WithoutTrailer(tagName)
			if def, ok := l.defs[tag]; ok && def.block == b.Number && revive(f, b.Instrs[i], def.reg) {
				defs++
			}
		}
		if markers := l.markers[b.Number]; len(markers) > 0 && insertMarkers(f, b, markers, ends, regs) {
			blocks++
		}
	}
	return defs == len(l.defs) && blocks == len(l.markers)
}

func withoutTokens(f *mir.Func, in *mir.Instr) *mir.Instr {
	for i := len(in.Ops) - 1; i > 0; i-- {
		if isToken(f.Target, &in.Ops[i]) {
			in = in.Without(i)
		}
	}
	return in
}

// revive clears "dead" from a definition that only a marker reads, and reports
// whether in defines the register at all.
func revive(f *mir.Func, in *mir.Instr, reg string) (defines bool) {
	for i, o := range in.Ops {
		if o.Kind == mir.Virtual && o.Is(mir.Def) {
			if defines = defines || f.RegName(o.VReg()) == reg; o.Is(mir.Dead) {
				o.Flags &^= mir.Dead
				in.SetReg(i, o)
			}
		}
	}
	return defines
}

func insertMarkers(f *mir.Func, b *mir.Block, markers []placement, ends map[int]int, regs map[string]mir.VReg) bool {
	type insertion struct {
		at int
		in *mir.Instr
	}
	var insertions []insertion
	latest := map[lane]int{} // markers on one value keep their order
	for _, p := range markers {
		r, ok := regs[p.reg]
		if !ok {
			return false
		}
		at := 0
		for _, tag := range p.after {
			if ends[tag] == 0 {
				return false
			}
			at = max(at, ends[tag])
		}
		value := mir.VirtualOperand(r, p.value.Sub, p.value.Flags)
		offset, width := f.Lanes(&value)
		for n := range width {
			at = max(at, latest[lane{r, offset + n}])
		}
		for n := range width {
			latest[lane{r, offset + n}] = at
		}
		insertions = append(insertions, insertion{at, buildUseMarker(f, nil, p.row, value)})
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var out []*mir.Instr
	done := 0
	for _, next := range insertions {
		out, done = append(append(out, b.Instrs[done:next.at]...), next.in), next.at
	}
	b.Instrs = append(out, b.Instrs[done:]...)
	return true
}
