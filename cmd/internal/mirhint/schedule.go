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
// Those are tagged with a cfi-type, which any instruction may have and which llc
// keeps and, for AMDGPU, ignores.
const tagName = "cfi-type"

// Lifted remembers the markers that Lift took out, by function.
type Lifted map[string]*lifted

type lifted struct {
	markers map[int][]placement  // by block, in their first order
	defs    map[int][]definition // by tag: every definition of a marked register
}

// llc renumbers registers as it reads, so a definition tells the new number.
type definition struct {
	block, op int
	reg       mir.VReg
}

type placement struct {
	row   int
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
			lifted: &lifted{markers: map[int][]placement{}, defs: map[int][]definition{}}}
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
	added, tags := make([][]string, len(b.Instrs)), make([]int, len(b.Instrs))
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
			p := placement{row: row, value: *value}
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
			l.markers[b.Index], b.Instrs[i] = append(l.markers[b.Index], p), nil
			continue
		}
		if in.InBundle { // its header has all its operands
			continue
		}
		added[i] = l.step(in, i)
		if in.Op.Is(isa.Call) || in.WritesExec() {
			barrier = i
		}
		for op, o := range in.Ops {
			if o.Kind == mir.Virtual && o.Is(mir.Def) && l.marked[o.VReg()] {
				l.defs[tag(i)] = append(l.defs[tag(i)], definition{b.Index, op, o.VReg()})
				offset, width := l.Lanes(&o)
				for n := range width {
					lastDef[lane{o.VReg(), offset + n}] = i
				}
			}
		}
	}
	for i, in := range b.Instrs {
		if tags[i] != 0 {
			added[i] = append(added[i], tagName+" "+strconv.Itoa(tags[i]))
		}
		if len(added[i]) > 0 {
			b.Instrs[i] = in.WithText(added[i]...)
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
	regs, defs := map[mir.VReg]mir.VReg{}, 0
	ends := make([]map[int]int, len(f.Blocks)) // by tag: the index after the instruction or its bundle
	for _, b := range f.Blocks {
		ends[b.Index] = map[int]int{}
		tag := 0
		for i, in := range b.Instrs {
			if !in.InBundle {
				tag, _ = strconv.Atoi(in.Trailer(tagName))
				b.Instrs[i] = withoutTokens(f, in).WithoutTrailer(tagName)
				if len(l.defs[tag]) > 0 && revive(b, b.Instrs[i], l.defs[tag], regs) {
					defs++
				}
			}
			ends[b.Index][tag] = i + 1
		}
	}
	blocks := 0
	for _, b := range f.Blocks {
		if markers := l.markers[b.Index]; len(markers) > 0 && insertMarkers(f, b, markers, ends[b.Index], regs) {
			blocks++
		}
	}
	return defs == len(l.defs) && blocks == len(l.markers)
}

func withoutTokens(f *mir.Func, in *mir.Instr) *mir.Instr {
	for i := len(in.Ops) - 1; i >= 0; i-- {
		if isToken(f.Target, &in.Ops[i]) {
			in = in.Without(i)
		}
	}
	return in
}

// revive notes the new numbers of the registers that in defines, and clears the
// "dead" that llc gives to those that only a marker reads. It reports whether in
// is still what it was.
func revive(b *mir.Block, in *mir.Instr, defs []definition, regs map[mir.VReg]mir.VReg) bool {
	for _, def := range defs {
		if def.block != b.Index || def.op >= len(in.Ops) {
			return false
		}
		o := in.Ops[def.op]
		if known, ok := regs[def.reg]; o.Kind != mir.Virtual || !o.Is(mir.Def) || ok && known != o.VReg() {
			return false
		}
		if regs[def.reg] = o.VReg(); o.Is(mir.Dead) {
			o.Flags &^= mir.Dead
			in.SetReg(def.op, o)
		}
	}
	return true
}

func insertMarkers(f *mir.Func, b *mir.Block, markers []placement, ends map[int]int, regs map[mir.VReg]mir.VReg) bool {
	type insertion struct {
		at int
		in *mir.Instr
	}
	var insertions []insertion
	latest := map[lane]int{} // markers on one value keep their order
	for _, p := range markers {
		r, ok := regs[p.value.VReg()]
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
