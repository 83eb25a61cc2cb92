package randmir

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// statements writes a few statements.
func (g *generator) statements() {
	for n := g.IntN(6); n >= 0 && g.fuel > 0; n-- {
		g.fuel--
		switch {
		case g.depth < 4 && g.oneIn(5):
			g.depth++
			pick(g, g.divergentIf, g.divergentIf, g.divergentIfElse, g.divergentLoop, g.uniformIf, g.uniformLoop, g.irreducibleLoop)()
			g.depth--
		case g.opt.Hints && g.oneIn(5):
			g.hint()
		case g.oneIn(5):
			pick(g, g.trap, g.trap, g.trap, g.wideLoad, g.invariantLoad)()
		case g.depth < 4 && g.oneIn(25):
			g.depth++
			g.matrixLoop()
			g.depth--
		case g.oneIn(8):
			pick(g, g.call, g.call, g.waterfall, g.wholeWaveRegion, g.bundle, g.matrix, g.matrix, g.undefined)()
		default:
			pick(g, g.produce, g.arithmetic, g.arithmetic, g.tied, g.assembly, g.constant, g.copy, g.swap, g.tuple, g.insert, g.observe)()
		}
		if g.debug && g.oneIn(3) {
			g.here.add(fmt.Sprintf("DBG_VALUE %s, $noreg, !4, !DIExpression(), debug-location !6", pick(g, g.scope...)))
		}
	}
}

func (g *generator) produce() { g.declare(g.fresh(g.anyKind())) }

// undefined declares a variable that only some paths will assign.
func (g *generator) undefined() {
	v := g.define(g.anyKind(), "IMPLICIT_DEF")
	v.defined = 0
	g.declare(v)
}

func (g *generator) observe() { g.show(pick(g, g.scope...)) }

// show makes a value visible to whoever compares two runs.
func (g *generator) show(v value) { g.emit(`INLINEASM &"; show", 1, 9, %s`, v) }

// observeSome shows most of the variables from an index on.
func (g *generator) observeSome(from int) {
	for _, v := range g.scope[from:] {
		if !g.oneIn(4) {
			g.show(v)
		}
	}
}

func (g *generator) arithmetic() {
	v, s := kind{vgpr, 1}, kind{sgpr, 1}
	switch g.IntN(7) {
	case 0:
		g.assign(s, "S_ADD_I32 %s, %s, implicit-def dead $scc", g.operand(s), g.operand(s))
	case 1:
		g.assign(v, "V_XOR_B32_e32 %s, %s, implicit $exec", g.operand(pick(g, s, v)), g.operand(v))
	case 2:
		g.assign(s, "V_READFIRSTLANE_B32 %s, implicit $exec", g.operand(v))
	case 3:
		g.assign(v, "V_CNDMASK_B32_e64 0, %s, 0, %s, %s, implicit $exec", g.operand(v), g.operand(v), g.condition())
	case 4: // VCC is taken for a while
		a, b := g.operand(v), g.operand(v)
		g.emit("V_CMP_LT_U32_e32 %s, %s, implicit-def $vcc, implicit $exec", a, b)
		g.assign(v, "V_CNDMASK_B32_e32 %s, %s, implicit $vcc, implicit $exec", b, a)
	case 5:
		k := kind{sgpr, pick(g, 2, 4, 8, 16)}
		if k.width <= g.widest {
			g.assign(k, "S_LOAD_DWORDX%d_IMM %s, 0, 0", k.width, g.operand(kind{sgpr, 2}))
		}
	case 6:
		if k := g.anyKind(); k.banks != sgpr {
			g.assign(k, "COPY %s, implicit $exec", g.operand(kind{pick(g, vgpr, k.banks), k.width}))
		}
	}
}

// condition returns a mask that differs between threads.
func (g *generator) condition() value {
	a, b, mask := g.operand(kind{vgpr, 1}), g.operand(kind{vgpr, 1}), g.newMask()
	g.emit("%s = V_CMP_LT_U32_e64 %s, %s, implicit $exec", mask, a, b)
	return mask
}

// update writes an instruction whose result is tied to a source. The format
// has the result as argument 1 and that source as 2.
func (g *generator) update(k kind, format string, args ...any) {
	old := g.operand(k)
	if g.SSA {
		v, done := g.result(k)
		g.emitTied(v, old, format, args)
		done()
		return
	}
	g.emitTied(old, old, format, args)
}

// updateValue is update for a given source, and returns the result.
func (g *generator) updateValue(old value, format string, args ...any) value {
	v := old
	if g.SSA {
		v = g.newReg(old.kind)
	}
	g.emitTied(v, old, format, args)
	return v
}

func (g *generator) emitTied(v, old value, format string, args []any) {
	g.emit(format, append([]any{v, old}, args...)...)
	if v.reg != old.reg {
		inPlace := fmt.Sprintf(format, append([]any{v, v}, args...)...)
		g.here.code[len(g.here.code)-1].plain = fmt.Sprintf("%s = COPY %s\n    %s", v, old, inPlace)
	}
}

func (g *generator) tied() {
	if v := (kind{vgpr, 1}); g.oneIn(2) {
		opcode := "V_FMAC_F32_e32"
		if g.Target.Generation < 9 {
			opcode = "V_MAC_F32_e32"
		}
		g.update(v, "%[1]s = "+opcode+" %[3]s, %[4]s, %[2]s, implicit $mode, implicit $exec", g.operand(v), g.operand(v))
		return
	}
	k := g.anyKind()
	g.update(k, `INLINEASM &"; update", 0, 10, def %[1]s, 2147483657, %[2]s(tied-def 3), 9, %[3]s`, g.operand(kind{k.banks, g.anyWidth(k.width)}))
}

// assembly writes an instruction with operands of any width.
func (g *generator) assembly() {
	k, other := g.anyKind(), g.anyKind()
	if k.banks == sgpr {
		other.banks = sgpr
	}
	if other.banks == sgpr {
		other.width = min(other.width, 16)
	}
	source := g.operand(other)
	switch g.IntN(3) {
	case 0:
		v, done := g.result(k)
		g.emit(`INLINEASM &"; plain", 0, 10, def %s, 9, %s`, v, source)
		done()
	case 1:
		v := g.newReg(k)
		g.emit(`INLINEASM &"; early", 0, 11, def early-clobber %s, 9, %s`, v, source)
		g.declare(v)
	case 2:
		v, w := g.newReg(k), g.newReg(kind{k.banks, 1})
		g.emit(`INLINEASM &"; two", 0, 10, def %s, 10, def %s, 9, %s, 12, implicit-def dead early-clobber $vgpr0`, v, w, source)
		g.require(v, w, source, value{kind: kind{vgpr, 2}})
		g.scope = append(g.scope, v, w)
	}
}

func (g *generator) constant() {
	n := pick(g, 0, 1, -1, 64, 1065353216, 12345)
	switch g.IntN(5) {
	case 0:
		g.assign(kind{sgpr, 1}, "S_MOV_B32 %d", n)
	case 1:
		g.assign(kind{sgpr, 2}, "S_MOV_B64_IMM_PSEUDO %d", n<<pick(g, 0, 20))
	case 2:
		g.assign(kind{vgpr, 2}, "V_MOV_B64_PSEUDO %d, implicit $exec", n<<pick(g, 0, 20))
	case 3:
		if g.Target.Unified {
			g.assign(kind{agpr, 1}, "V_ACCVGPR_WRITE_B32_e64 %d, implicit $exec", n%16)
			return
		}
		fallthrough
	default:
		g.assign(kind{vgpr, 1}, "V_MOV_B32_e32 %d, implicit $exec", n)
	}
}

// source returns something that can be copied to a register of this kind.
func (g *generator) source(k kind) value {
	if from := g.anyKind().banks; k.banks != sgpr && (from != sgpr || k.width <= 16) {
		k.banks = from
	}
	return g.operand(k)
}

func (g *generator) copy() {
	k := g.anyKind()
	g.assign(k, "COPY %s", g.source(k))
}

// swap exchanges two variables, which in a loop makes PHIs read each other.
func (g *generator) swap() {
	i := g.IntN(len(g.scope))
	a := g.scope[i]
	k := g.find(func(v value) bool { return v.kind == a.kind && v.reg != a.reg && v.defined == a.defined })
	switch {
	case k < 0 || a.defined != lanes(0, a.width):
	case g.SSA:
		g.scope[i], g.scope[k] = g.scope[k], a
	default:
		spare := g.define(a.kind, "COPY %s", a)
		g.emit("%s = COPY %s", a, g.scope[k])
		g.emit("%s = COPY %s", g.scope[k], spare)
	}
}

// tuple builds a register from parts, and may leave holes.
func (g *generator) tuple() {
	k := g.anyKind()
	if k.width == 1 {
		return
	}
	v := g.newReg(k)
	v.defined = 0
	var parts []string
	for at := 0; at < k.width; {
		width := g.anyWidth(min(4, k.width-at, k.width-1))
		if at%g.Target.Alignment(k.banks.First(), width) != 0 {
			width = 1
		}
		if to := v.part(at, width); at == 0 || !g.oneIn(8) {
			switch from := g.source(to.kind); {
			case g.SSA:
				parts = append(parts, fmt.Sprintf("%s, %%subreg.%s", from, to.sub))
			case at == 0:
				g.emit("undef %s = COPY %s", to, from)
			default:
				g.emit("%s = COPY %s", to, from)
			}
			v.defined |= lanes(at, width)
		}
		at += width
	}
	if g.SSA {
		g.emit("%s = REG_SEQUENCE %s", v, strings.Join(parts, ", "))
	}
	g.declare(v)
}

// insert overwrites part of a variable.
func (g *generator) insert() {
	i := g.find(func(v value) bool { return v.width > 1 })
	if i < 0 {
		return
	}
	old := g.scope[i]
	width := g.anyWidth(min(4, old.width-1))
	at := g.anyOffset(old.kind, width)
	to := old.part(at, width)
	switch from := g.operand(to.kind); {
	case g.SSA:
		g.scope[i].reg = g.define(old.kind, "INSERT_SUBREG %s, %s, %%subreg.%s", old, from, to.sub).reg
	case g.oneIn(2):
		g.emit("%s = COPY %s", to, from)
	default:
		g.emit(`INLINEASM &"; part", 0, 10, def %s, 9, %s`, to, from)
	}
	g.scope[i].defined |= lanes(at, width)
}

func (g *generator) bundle() {
	if g.SSA {
		return // the header defines its members' results again
	}
	v := kind{vgpr, 1}
	x, y, first, second := g.operand(v), g.operand(v), g.newReg(v), g.newReg(v)
	g.emit("BUNDLE implicit-def %s, implicit-def %s, implicit %s, implicit %s, implicit $exec {", first, second, x, y)
	g.emit("  %s = V_NOT_B32_e32 %s, implicit $exec", first, x)
	g.emit("  %s = V_XOR_B32_e32 internal %s, %s, implicit $exec", second, first, y)
	g.emit("}")
	g.scope = append(g.scope, first, second)
}

func (g *generator) call() {
	if !g.calls {
		return
	}
	mask, address := "csr_amdgpu", g.operand(kind{sgpr, 2})
	if g.Target.Unified {
		mask = "csr_amdgpu_gfx90ainsts"
	}
	if g.oneIn(2) {
		mask = g.customMask()
	}
	a, b := g.operand(oneVGPR), g.operand(oneVGPR)
	c := g.operand(oneSGPR)
	const frame = " 0, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32"
	g.emit("ADJCALLSTACKUP" + frame)
	g.emit("$vgpr0 = COPY %s", a)
	g.emit("$vgpr1 = COPY %s", b)
	g.emit("$sgpr4 = COPY %s", c)
	g.emit("dead $sgpr30_sgpr31 = SI_CALL %s, 0, %s, implicit $vgpr0, implicit $vgpr1, implicit $sgpr4, implicit-def $vgpr0", address, mask)
	g.emit("ADJCALLSTACKDOWN" + frame)
	g.assign(kind{vgpr, 1}, "COPY $vgpr0")
}

// wholeWaveRegion computes in every thread, as a wave reduction does.
func (g *generator) wholeWaveRegion() {
	v := kind{vgpr, 1}
	x, saved := g.operand(v), g.newMask()
	g.emit("%s = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec", saved)
	// llc prints the mask as undef, although it is read.
	filled := g.define(v, "V_SET_INACTIVE_B32 0, %s, 0, 0, undef %s, implicit $exec", x, saved)
	mixed := g.define(v, "V_NOT_B32_e32 %s, implicit $exec", filled)
	sum := g.define(v, "V_XOR_B32_e32 %s, %s, implicit $exec", filled, mixed)
	g.emit("$exec%s = EXIT_STRICT_WWM %s", g.execHalf(), saved)
	g.assign(v, "V_MOV_B32_e32 %s, implicit $exec", sum)
	g.wholeWave = 3
}

func (g *generator) hint() {
	k := g.anyKind()
	source := g.source(k)
	v, done := g.result(k)
	g.emitHint(v, source)
	done()
}

func (g *generator) emitHint(v, source value) *Hint {
	h := &Hint{Bank: v.banks.First(), Width: v.width, Register: g.IntN(pick(g, 8, 24, 64, 300))}
	if v.banks == either && g.oneIn(2) {
		h.Bank = isa.AGPR
	}
	if !g.oneIn(8) {
		h.Register -= h.Register % g.Target.Alignment(h.Bank, h.Width)
	}
	g.emit("%s = %c_SCHEDULE_%s_B%d %s", v, h.Bank.Title()[0], h.Bank.Title(), 32*h.Width, source)
	last := &g.here.code[len(g.here.code)-1]
	last.hint, last.plain = h, fmt.Sprintf("%s = COPY %s", v, source)
	return h
}

// collide hints two values that stay live over some more code. That code has no
// calls, so each hint could hold alone.
func (g *generator) collide() {
	defer func(calls bool) { g.calls = calls }(g.calls)
	g.calls = false
	k := g.anyKind()
	k.banks = k.banks.First().Set()
	a, b := g.newReg(k), g.newReg(k)
	for _, v := range [...]value{a, b} {
		g.emitHint(v, g.fresh(k)).Rival = true
		g.fuel = 3
		g.statements()
	}
	g.show(a)
	g.show(b)
}
