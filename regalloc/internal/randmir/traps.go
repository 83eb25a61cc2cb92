package randmir

import "github.com/mirra-project/mirra/isa"

// The statements here are code as llc prints it, in which the flags, ties and
// classes do not tell an allocator all that it must know.

// trap writes one of them.
func (g *generator) trap() {
	pick(g, g.lateUndef, g.indexedRead, g.indexedRead, g.indexedWrite, g.divScale, g.scalarTwice,
		g.rotation, g.fp6Conversion, g.narrowWMMA, g.asmLoad, g.asmLoad)()
}

// lateUndef builds a pair whose undef flag stands on the later write, where llc's scheduler can leave it.
func (g *generator) lateUndef() {
	if g.SSA || g.widest < 2 {
		return
	}
	pair := g.newReg(kind{vgpr, 2})
	flag := pick(g, "", "undef ")
	if flag == "" {
		g.emit("%s = IMPLICIT_DEF", pair) // llc prints none, and then its own verifier objects
	}
	g.emit(`INLINEASM &"; fixed", 1, 10, implicit-def $vgpr1`)
	g.emit("%s%s = COPY $vgpr1", flag, pair.part(1, 1))
	for range g.IntN(3) {
		g.arithmetic()
	}
	g.emit("undef %s = COPY %s", pair.part(0, 1), g.operand(oneVGPR))
	g.declare(pair)
}

// Indexed moves work on a tuple of four, from its second dword.
const (
	indexedWidth = 4
	indexBase    = 1
	llvmSub1     = 11 // LLVM's number for that subregister
)

// index returns a scalar that is 0 or 1.
func (g *generator) index() value {
	return g.define(oneSGPR, "S_AND_B32 %s, 1, implicit-def dead $scc", g.operand(oneSGPR))
}

// usesIndexMode reports whether vector registers are indexed by a mode, and not by V_MOVREL.
func (g *generator) usesIndexMode(bank isa.BankSet) bool {
	return bank == vgpr && g.Target.Generation == 9
}

// indexedRead reads a tuple at an index. The explicit source only names the base, and may be undef.
func (g *generator) indexedRead() {
	if g.widest < indexedWidth {
		return
	}
	bank := pick(g, sgpr, vgpr)
	whole, element := kind{bank, indexedWidth}, kind{bank, 1}
	if g.usesIndexMode(bank) {
		const format = "V_INDIRECT_REG_READ_GPR_IDX_B32_V4 %s, %s, %d, implicit-def $m0, implicit undef $m0, implicit $exec"
		g.assign(element, format, g.fresh(whole), g.index(), llvmSub1)
		return
	}
	tuple, flag := g.fresh(whole), ""
	if g.SSA || g.oneIn(2) {
		g.emit("$m0 = COPY %s", g.index())
	} else {
		source := tuple
		tuple, flag = g.newReg(whole), "undef "
		g.emit("undef %s = COPY %s", tuple.part(2, 2), source.part(0, 2))
		g.emit("$m0 = S_ADD_I32 %s, 1, implicit-def dead $scc", g.index())
	}
	format := "S_MOVRELS_B32 %s%s, implicit $m0, implicit %s"
	if bank == vgpr {
		format = "V_MOVRELS_B32_e32 %s%s, implicit $m0, implicit $exec, implicit %s"
	}
	g.assign(element, format, flag, tuple.part(indexBase, 1), tuple)
}

// indexedWrite replaces the dword of a tuple at an index.
func (g *generator) indexedWrite() {
	if g.widest < indexedWidth {
		return
	}
	bank := pick(g, sgpr, vgpr)
	whole := kind{bank, indexedWidth}
	tuple, element, index := g.fresh(whole), g.operand(kind{bank, 1}), g.index()
	const head = "%[1]s = %[3]s %[2]s, %[4]s, "
	switch {
	case g.usesIndexMode(bank):
		tuple = g.updateValue(tuple, head+"%[5]s, %[6]d, implicit-def $m0, implicit undef $m0, implicit $exec",
			"V_INDIRECT_REG_WRITE_GPR_IDX_B32_V4", element, index, llvmSub1)
	case bank == vgpr:
		g.emit("$m0 = COPY %s", index)
		tuple = g.updateValue(tuple, head+"%[5]d, implicit $m0, implicit $exec",
			"V_INDIRECT_REG_WRITE_MOVREL_B32_V4", element, llvmSub1)
	default:
		g.emit("$m0 = COPY %s", index)
		tuple = g.updateValue(tuple, head+"%[5]d, implicit $m0", "S_INDIRECT_REG_WRITE_MOVREL_B32_V4", element, llvmSub1)
	}
	g.declare(tuple)
}

// divScale writes the step of a division whose first source must repeat another.
func (g *generator) divScale() {
	denominator, numerator := g.operand(oneVGPR), g.operand(oneVGPR)
	scaled, done := g.result(oneVGPR)
	g.emit("%s, dead %s = nofpexcept V_DIV_SCALE_F32_e64 0, %s, 0, %s, 0, %s, 0, 0, implicit $mode, implicit $exec",
		scaled, g.newMask(), pick(g, denominator, numerator), denominator, numerator)
	done()
}

// scalarTwice reads one scalar twice, which the constant bus allows only from one register.
func (g *generator) scalarTwice() {
	s := g.operand(oneSGPR)
	g.assign(oneVGPR, "V_MUL_LO_U32_e64 %s, %s, implicit $exec", s, s)
}

// rotation is t = x; x = y; t = asm(t); y = t, whose copies llc would merge into a swap.
func (g *generator) rotation() {
	if g.SSA {
		return
	}
	x, y := g.fresh(oneVGPR), g.fresh(oneVGPR)
	g.show(x)
	g.emit("$vgpr0 = COPY %s", x)
	g.emit("%s = COPY %s", x, y)
	g.emit(`INLINEASM &"; fixed update", 1, 10, implicit-def $vgpr0, 2147483657, $vgpr0(tied-def 3)`)
	g.emit("%s = COPY $vgpr0", y)
	g.require(x, y, value{kind: oneVGPR})
	g.scope = append(g.scope, x, y)
}

// fp6Conversion writes a result early, although it has no early-clobber flag.
func (g *generator) fp6Conversion() {
	source := kind{vgpr, 16}
	if !g.hasFP6 || g.opt.Runnable || g.widest < source.width {
		return
	}
	packed := g.newReg(kind{vgpr, 6})
	g.emit("%s = nofpexcept V_CVT_SCALEF32_2XPK16_%s_F32_e64 %s, %s, %s, implicit $mode, implicit $exec",
		packed, pick(g, "FP6", "BF6"), g.operand(source), g.operand(source), g.operand(oneVGPR))
	g.declare(packed)
}

// narrowWMMA has a result that cannot take its accumulator's registers, which it goes on reading.
func (g *generator) narrowWMMA() {
	source := kind{vgpr, 8}
	if !g.Target.HighVGPRs || g.widest < source.width {
		return
	}
	product := g.newReg(kind{vgpr, 4})
	g.emit("early-clobber %s = V_WMMA_BF16F32_16X16X32_BF16_w32_twoaddr 8, %s, 8, %s, 8, %s"+wmmaTail,
		product, g.operand(source), g.operand(source), g.fresh(source))
	g.declare(product)
}

// asmLoad issues loads in inline assembly, works on, and waits for one after the other.
func (g *generator) asmLoad() {
	if g.opt.Runnable {
		return
	}
	load, wait := "ds_read_b%d $0, $1", "s_waitcnt lgkmcnt(%d)"
	if g.Target.Generation >= 12 {
		load, wait = "ds_load_b%d $0, $1", "s_wait_dscnt %d"
	}
	address := g.operand(oneVGPR)
	var pending []value
	for range 1 + g.IntN(2) {
		v := g.newReg(kind{vgpr, min(g.widest, pick(g, 1, 2, 4))})
		g.emit(`INLINEASM &"`+load+`", 25, 10, def %s, 9, %s`, 32*v.width, v, address)
		pending = append(pending, v)
	}
	for range g.IntN(4) {
		g.assign(oneVGPR, "V_XOR_B32_e32 %s, %s, implicit $exec", g.operand(oneVGPR), g.operand(oneVGPR))
	}
	three := value{kind: kind{vgpr, 3}} // for that work
	g.require(append(pending, three)...)
	for i := range pending {
		g.emit(`INLINEASM &"`+wait+`", 25`, len(pending)-1-i)
	}
	g.scope = append(g.scope, pending...)
}
