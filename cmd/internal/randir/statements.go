package randir

import "slices"

// statements writes at most count of them. Variables declared among them stay in scope.
func (g *generator) statements(count int) {
	for ; count > 0 && g.fuel > 0; count-- {
		g.fuel--
		pick(g, g.choices()...)()
	}
}

// choices lists the statements that may stand here. The commoner ones are there several times.
func (g *generator) choices() []func() {
	choices := []func(){
		g.arithmetic, g.arithmetic, g.arithmetic, g.floats, g.choose, g.hintVariable, g.hintVariable, g.pin,
		g.indexVector, g.indexPartialVector, g.privateArrays, g.fixedRegisters, g.callDirectly,
	}
	const maxDepth = 3
	if g.depth < maxDepth {
		choices = append(choices, g.ifElse, g.ifElse, g.loop)
	}
	if !g.isKernel {
		return choices
	}
	choices = append(choices, g.declare, g.declareUniforms, g.outputVariable, g.atomic, g.callIndirectly,
		g.rotateOverCall)
	if g.hasDPP() {
		choices = append(choices, g.wholeWave)
	}
	if g.depth == 0 { // every thread is awake
		choices = append(choices, g.exchange, g.crossThreads)
	}
	if g.depth == 0 && g.hasMFMA() {
		choices = append(choices, g.matrix)
	}
	return choices
}

// declare loads a new variable.
func (g *generator) declare() {
	k := pick(g, i32, i32, i32, i16, i16, i16, i64, i16.times(2), i32.times(2), i32.times(3), i32.times(4),
		i32.times(8))
	address := g.element(4, "%in", g.below(g.binary("add", g.thread, g.dword()), inputDwords/2))
	g.variables = append(g.variables, g.define(k, "load %s, %s, align 4", k, address))
}

func (g *generator) declareUniforms() {
	k := i32.times(pick(g, 2, 4, 8, 16))
	address := g.element(4, "%in", g.below(g.uniform(), inputDwords/2))
	loaded := g.define(k, "load %s, %s, align 4", k, address)
	for i := range k.count {
		u := g.extract(loaded, number32(i))
		if g.hinted && g.oneIn(8) {
			u = g.hint(u, "sgpr", 4+g.IntN(40), false)
		}
		g.uniforms = append(g.uniforms, u)
	}
}

func (g *generator) outputVariable() { g.output(pick(g, g.variables...)) }

// output stores a value's digest in one of the thread's slots. Once each has been used, it adds to one.
func (g *generator) output(v value) {
	address := g.element(1, "%out", g.binary("add", g.row, number32(g.outputs%slots)))
	digest := g.digest(v)
	if g.outputs >= slots {
		digest = g.binary("add", digest, g.define(i32, "load i32, %s", address))
	}
	g.outputs++
	g.emit("store %s, %s", digest, address)
}

func (g *generator) arithmetic() {
	i := g.IntN(len(g.variables))
	a := g.variables[i]
	k := a.kind
	b := g.operand(k)
	var result value
	switch g.IntN(7) {
	case 0, 1:
		result = g.binary(pick(g, "add", "sub", "mul", "and", "or"), a, b)
	case 2:
		result = g.binary(pick(g, "shl", "lshr", "ashr"), a, g.below(b, k.bits))
	case 3:
		name := pick(g, "smin", "umax", "uadd.sat", "ssub.sat")
		result = g.call(k, "llvm."+name+"."+k.suffix(), a, b)
	case 4:
		result = g.binary("add", g.binary("mul", a, b), g.operand(k))
	case 5:
		result = g.binary("mul", a, constant(k, 3+g.IntN(200)))
	default:
		g.mix(g.dwordArithmetic())
		return
	}
	// Adding the old value keeps a variable from decaying to zero.
	g.variables[i] = g.binary(pick(g, "add", "xor"), g.maybeHint(result), g.binary("lshr", a, constant(k, 1)))
}

func (g *generator) dwordArithmetic() value {
	a, b := g.dword(), g.dword()
	switch g.IntN(4) {
	case 0:
		return g.binary(pick(g, "udiv", "urem"), a, g.binary("or", b, number32(1)))
	case 1:
		return g.call(i32, pick(g, "llvm.ctpop.i32", "llvm.bitreverse.i32", "llvm.bswap.i32"), a)
	case 2:
		return g.call(i32, pick(g, "llvm.ctlz.i32", "llvm.cttz.i32"), a, value{i1, "false"})
	}
	return g.call(i32, "llvm.fshr.i32", a, b, g.dword())
}

// floats works on small whole numbers, so that no result is a NaN or too large for an integer.
func (g *generator) floats() {
	k := pick(g, half, half, f32, f32, f64)
	small := func() value {
		return g.maybeHint(g.cast("uitofp", g.binary("add", g.below(g.dword(), 16), number32(1)), k))
	}
	a, b := small(), small()
	result := g.binary(pick(g, "fadd", "fsub", "fmul", "fdiv"), a, b)
	result = g.call(k, "llvm.fma."+k.suffix(), g.maybeHint(result), small(), a)
	if g.oneIn(2) {
		result = g.call(k, pick(g, "llvm.minnum.", "llvm.maxnum.")+k.suffix(), g.define(k, "fneg %s", result), b)
	}
	g.mix(g.cast("fptosi", result, i32))
}

func (g *generator) condition() value {
	switch g.IntN(4) {
	case 0:
		return g.define(i1, "icmp ult %s, %d", g.below(g.uniform(), 8), 1+g.IntN(7))
	case 1:
		a := g.operand(pick(g, i16, i32, i64))
		return g.define(i1, "icmp %s %s, %s", pick(g, "slt", "uge"), a, g.operand(a.kind).name)
	}
	return g.define(i1, "icmp ne %s, 0", g.binary("and", g.dword(), number32(1<<g.IntN(5))))
}

// choose selects a new value for a variable, or makes two change places.
func (g *generator) choose() {
	i := g.IntN(len(g.variables))
	a := g.variables[i]
	j := slices.IndexFunc(g.variables, func(v value) bool { return v.kind == a.kind })
	if j != i {
		g.variables[i], g.variables[j] = g.variables[j], a
		return
	}
	g.variables[i] = g.define(a.kind, "select %s, %s, %s", g.condition(), a, g.operand(a.kind))
}

// index returns one for a vector. llc reads a uniform index from M0, and loops over the values of another.
func (g *generator) index(powerOfTwo int) value {
	if g.oneIn(4) {
		return g.below(g.dword(), powerOfTwo)
	}
	return g.below(g.uniform(), powerOfTwo)
}

func (g *generator) indexVector() {
	vector := g.maybeHint(g.operand(i32.times(pick(g, 8, 16))))
	if g.oneIn(2) {
		vector = g.insert(vector, g.dword(), g.index(vector.kind.count))
	}
	g.mix(g.extract(vector, g.index(vector.kind.count)))
}

// indexPartialVector reads only from the part of a vector that is defined. llc
// names the element that the index counts from, which may be one that is not.
func (g *generator) indexPartialVector() {
	const size, reached = 16, 4
	base, skipped := g.IntN(4), 1+g.IntN(4)
	vector := value{i32.times(size), "poison"}
	for i := range size {
		if i != base && (g.oneIn(2) || i >= base+skipped && i < base+skipped+reached) {
			vector = g.insert(vector, g.opaque(g.dword()), number32(i))
		}
	}
	// llc cannot see through the assembly, so it folds only the base.
	index := g.binary("add", g.below(g.uniform(), reached), number32(skipped))
	index = g.define(i32, `call i32 asm "; index", "=s,0"(%s)`, g.call(i32, "llvm.amdgcn.readfirstlane.i32", index))
	g.mix(g.extract(vector, g.binary("add nsw", g.below(index, size), number32(base))))
}

// opaque returns a value that llc knows nothing of, in a VGPR.
func (g *generator) opaque(v value) value {
	return g.define(v.kind, `call %s asm sideeffect "; opaque", "=v,0"(%s)`, v.kind, v)
}
