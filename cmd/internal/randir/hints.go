package randir

import "fmt"

// Strict hints each get VGPRs of their own, from firstPin to below every ceiling.
const (
	firstPin = 8
	endPin   = 20
)

func (g *generator) hint(v value, bank string, register int, strict bool) value {
	flag := number32(0)
	if strict {
		flag = number32(1)
	}
	name := fmt.Sprintf("llvm.amdgcn.sched.%s.%s", bank, v.kind.suffix())
	declaration := fmt.Sprintf("declare %s @%s(%[1]s, i32, i32)\n", v.kind, name)
	if !g.declared[declaration] {
		g.declared[declaration] = true
		g.module.WriteString(declaration)
	}
	return g.call(v.kind, name, v, number32(register), flag)
}

func (g *generator) maybeHint(v value) value {
	if g.hinted && g.oneIn(4) {
		return g.advise(v)
	}
	return v
}

// advise asks for any register, which others may want too.
func (g *generator) advise(v value) value {
	if g.target.AGPRMemory && v.kind.dwords() <= 8 && g.oneIn(5) {
		return g.hint(v, "agpr", g.IntN(4)*2, false)
	}
	return g.hint(v, "vgpr", g.IntN(g.maxVGPRs-v.kind.dwords())&^1, false)
}

func (g *generator) hintVariable() {
	if g.hinted {
		v := &g.variables[g.IntN(len(g.variables))]
		*v = g.advise(*v)
	}
}

// pin passes a value through a strict hint. It is read at once, since no
// call may destroy its register in between.
func (g *generator) pin() {
	v := g.operand(pick(g, i32, i64, i32.times(4)))
	if !g.hinted || g.nextPin+v.kind.dwords() > endPin {
		return
	}
	pinned := g.hint(v, "vgpr", g.nextPin, true)
	g.nextPin += (v.kind.dwords() + 1) &^ 1
	g.mix(g.digest(g.opaque(pinned)))
}

// fixedRegisters has assembly that names its registers. The simulator gives it
// made-up results, and scrambles what it clobbers.
func (g *generator) fixedRegisters() {
	result, source := g.IntN(firstPin), g.IntN(firstPin)
	if g.oneIn(3) {
		g.emit(`call void asm sideeffect "; clobber", "~{v%d},~{v%d},~{s%d}"()`, result, source, 16+g.IntN(14))
		return
	}
	// llc's scheduler moves the copy from the fixed register above the other half of the pair.
	first := g.uniform()
	if g.isKernel {
		first = g.define(i32, "load i32, %s", g.element(4, "%in", number32(g.IntN(inputDwords))))
	}
	second := g.define(i32, `call i32 asm "; fixed", "={v%d},{v%d}"(%s)`, result, source,
		pick(g, number32(7), g.dword()))
	pair := g.insert(g.insert(value{i32.times(2), "poison"}, first, number32(0)), second, number32(1))
	g.mix(g.digest(g.opaque(pair)))
}

// rotateOverCall passes three values round three registers while one of them is a
// call's argument and result. To llc, the copies look like a swap.
func (g *generator) rotateOverCall() {
	if !g.hinted || g.maxVGPRs < roomyCeiling {
		return
	}
	const argument, saved, alsoSaved = 0, 40, 41
	x := g.hint(g.opaque(g.dword()), "vgpr", saved, false)
	y := g.hint(g.opaque(g.dword()), "vgpr", alsoSaved, false)
	g.emit(`call void asm sideeffect "; before", "v,v"(%s, %s)`, x, y)
	x = g.hint(x, "vgpr", argument, false)
	y = g.hint(y, "vgpr", saved, false)
	result := g.hint(g.call(i32, "leaf", x), "vgpr", alsoSaved, false)
	g.emit(`call void asm sideeffect "; after", "v,v"(%s, %s)`, y, result)
	g.mix(y)
	g.mix(result)
}
