package randmir

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mirra-project/mirra/isa"
)

// The sets of banks that a class may have.
const (
	sgpr   = isa.Scalar
	vgpr   = isa.BankSet(1 << isa.VGPR)
	agpr   = isa.BankSet(1 << isa.AGPR)
	either = isa.Vector
)

// A kind is the type of a variable.
type kind struct {
	banks isa.BankSet
	width int
}

// The commonest kinds.
var (
	oneSGPR = kind{sgpr, 1}
	oneVGPR = kind{vgpr, 1}
)

// A value is a virtual register, or part of one.
type value struct {
	kind
	reg     int
	sub     isa.SubReg
	defined uint64 // lanes that hold something on every path
}

func (v value) String() string {
	if v.sub.Width == 0 {
		return "%" + strconv.Itoa(v.reg)
	}
	return fmt.Sprintf("%%%d.%s", v.reg, v.sub)
}

func lanes(offset, width int) uint64 { return (1<<width - 1) << offset }

// part narrows a whole register.
func (v value) part(offset, width int) value {
	if width < v.width {
		v.sub = isa.SubReg{Offset: uint8(offset), Width: uint8(width)}
	}
	v.width, v.defined = width, v.defined>>offset&lanes(0, width)
	return v
}

func (g *generator) class(k kind) string {
	switch {
	case k.banks == either && k.width == 1:
		return "av_32"
	case k.banks == either:
		return "av" + g.Target.ClassFor(isa.VGPR, k.width).Name[len("vreg"):]
	}
	return g.Target.ClassFor(k.banks.First(), k.width).Name
}

func (g *generator) newReg(k kind) value { return g.newRegIn(k, g.class(k)) }

func (g *generator) newRegIn(k kind, class string) value {
	g.classes = append(g.classes, class)
	return value{kind: k, reg: len(g.classes) - 1, defined: lanes(0, k.width)}
}

// newMask returns a register with a bit for each thread. It may be VCC.
func (g *generator) newMask() value {
	if g.Target.WaveSize == 32 {
		return g.newRegIn(kind{sgpr, 1}, "sreg_32_xm0_xexec")
	}
	return g.newRegIn(kind{sgpr, 2}, "sreg_64_xexec")
}

// define writes an instruction with one result, in a new register.
func (g *generator) define(k kind, format string, args ...any) value {
	v := g.newReg(k)
	g.emit("%s = "+format, append([]any{v}, args...)...)
	return v
}

func (g *generator) declare(v value) { g.scope = append(g.scope, v) }

// result returns the register for a value about to be computed, and the
// function that then gives it to a variable, old or new.
func (g *generator) result(k kind) (value, func()) {
	i := g.find(func(v value) bool { return v.kind == k })
	switch {
	case i < 0 || g.oneIn(2):
		v := g.newReg(k)
		return v, func() { g.declare(v) }
	case g.SSA:
		v := g.newReg(k)
		return v, func() { g.scope[i] = v }
	}
	return g.scope[i], func() { g.scope[i].defined = lanes(0, k.width) }
}

// assign writes an instruction with one result, and gives that to a variable.
func (g *generator) assign(k kind, format string, args ...any) {
	v, done := g.result(k)
	g.emit("%s = "+format, append([]any{v}, args...)...)
	done()
}

// find returns the index of a random variable that is wanted, or -1.
func (g *generator) find(wanted func(value) bool) int {
	start := g.IntN(len(g.scope))
	for n := range g.scope {
		if i := (start + n) % len(g.scope); wanted(g.scope[i]) {
			return i
		}
	}
	return -1
}

func (g *generator) anyWidth(most int) int {
	widths := []int{1, 1, 1, 1, 2, 2, 2, 3, 4, 4, 4, 5, 6, 7, 8, 8, 9, 10, 11, 12, 16, 16, 32, 32}
	return pick(g, slices.DeleteFunc(widths, func(w int) bool { return w > most })...)
}

func (g *generator) anyKind() kind {
	k := kind{pick(g, sgpr, vgpr, vgpr), g.anyWidth(g.widest)}
	if k.banks == sgpr {
		k.width = min(k.width, 16)
	} else if g.Target.Unified && g.oneIn(3) {
		k.banks = pick(g, agpr, either)
	}
	return k
}

// anyOffset returns where a part may start within a register.
func (g *generator) anyOffset(whole kind, width int) int {
	step := g.Target.Alignment(whole.banks.First(), width)
	if width > 4 {
		return 0 // LLVM names few such parts
	}
	return g.IntN((whole.width-width)/step+1) * step
}

// operand returns something defined of this kind: part of a variable, or else
// a new value.
func (g *generator) operand(k kind) value {
	for range 3 {
		i := g.find(func(v value) bool {
			return v.banks == k.banks && v.width >= k.width && (k.width <= 6 || k.width == 8 || v.width == k.width)
		})
		if i < 0 {
			break
		}
		if v := g.scope[i].part(g.anyOffset(g.scope[i].kind, k.width), k.width); v.defined == lanes(0, k.width) {
			return v
		}
	}
	return g.fresh(k)
}

// fresh returns a value that equals no other.
func (g *generator) fresh(k kind) value {
	v := g.newReg(k)
	g.emit(`INLINEASM &"; make %d", 1, 10, def %s`, v.reg, v)
	return v
}

// require raises the ceilings to hold some values at once.
func (g *generator) require(values ...value) {
	var need [isa.NumBanks]int
	for _, v := range values {
		bank := v.banks.First()
		step := g.Target.Alignment(bank, v.width)
		need[bank] += (v.width + step - 1) / step * step
	}
	for bank, n := range need {
		g.need[bank] = max(g.need[bank], n)
	}
}

func valuesIn(args []any) (values []value) {
	for _, arg := range args {
		if v, ok := arg.(value); ok {
			values = append(values, v)
		}
	}
	return values
}
