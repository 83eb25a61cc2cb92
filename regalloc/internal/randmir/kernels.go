package randmir

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// The statements here are those of real kernels that give an allocator a choice:
// of a bank, of a form, or of loading a value again.

const (
	mfmaTail = ", 0, 0, 0, implicit $mode, implicit $exec"
	wmmaTail = ", 0, 0, 0, 0, implicit $exec"
)

// accumulatorForm picks the bank of an MFMA's accumulator, and the part of the opcode that says so.
func (g *generator) accumulatorForm() (isa.BankSet, string) {
	if g.oneIn(2) {
		return vgpr, "_vgprcd"
	}
	return agpr, ""
}

// matrix writes one MFMA or WMMA.
func (g *generator) matrix() {
	banks, form := g.accumulatorForm()
	factor := func() value { return g.operand(kind{pick(g, vgpr, agpr, either), 2}) }
	switch wide := (kind{banks, 16}); {
	case g.Target.HighVGPRs && g.widest >= 8:
		g.wmma()
	case !g.Target.Unified || g.widest < 4:
	case g.widest < 16 || g.oneIn(3):
		narrow := kind{banks, 4}
		g.assign(narrow, "V_MFMA_F32_4X4X4F16%s_e64 %s, %s, %s"+mfmaTail, form, factor(), factor(), g.operand(narrow))
	case g.oneIn(2):
		g.update(wide, "%[1]s = V_MFMA_F32_32X32X8F16_mac"+form+"_e64 %[3]s, %[4]s, %[2]s"+mfmaTail,
			g.fresh(kind{vgpr, 2}), g.fresh(kind{either, 2}))
	default:
		v := g.newReg(wide)
		g.emit("early-clobber %s = V_MFMA_F32_32X32X8F16%s_e64 %s, %s, %s"+mfmaTail,
			v, form, factor(), factor(), g.operand(wide))
		g.declare(v)
	}
}

const tiedWMMA = "early-clobber %[1]s = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, %[3]s, 8, %[4]s, 8, %[2]s" + wmmaTail

func (g *generator) wmma() {
	eight := kind{vgpr, 8}
	if g.oneIn(2) {
		g.update(eight, tiedWMMA, g.fresh(eight), g.fresh(eight)) // its result may overlap no source but the tied one
		return
	}
	v := g.newReg(eight)
	g.emit("early-clobber %s = V_WMMA_F32_16X16X32_F16_w32_threeaddr 8, %s, 8, %s, 8, %s"+wmmaTail,
		v, g.operand(eight), g.operand(eight), g.operand(eight))
	g.declare(v)
}

// matrixLoop is the main loop of a GEMM: it loads factors, and adds their products to several accumulators.
func (g *generator) matrixLoop() {
	accumulator, factor, format := g.chainStep()
	if format == "" {
		return
	}
	var chains []int // indexes into the scope
	for range 1 + g.IntN(4) {
		chains = append(chains, len(g.scope))
		g.declare(g.fresh(accumulator))
	}
	header, back := g.openLoop(chains...)
	outer := len(g.scope)
	for range 1 + g.IntN(2) {
		a, b := g.load(factor), g.load(factor)
		for _, i := range chains {
			g.scope[i] = g.updateValue(g.scope[i], format, a, b)
		}
	}
	if g.oneIn(3) {
		g.body()
	}
	back(g.uniformBranch(header))
	g.next()
	g.scope = g.scope[:outer]
	for _, i := range chains {
		g.store(g.scope[i])
	}
}

// chainStep picks a matrix instruction, as a format for updateValue; or "" if none suits.
func (g *generator) chainStep() (accumulator, factor kind, format string) {
	banks, form := g.accumulatorForm()
	const operands = "_e64 %[3]s, %[4]s, %[2]s" + mfmaTail
	switch {
	case g.Target.HighVGPRs && g.widest >= 8:
		return kind{vgpr, 8}, kind{vgpr, 8}, tiedWMMA
	case !g.Target.Unified || g.widest < 4:
		return kind{}, kind{}, ""
	case g.widest == isa.MaxWidth && g.oneIn(2):
		return kind{banks, isa.MaxWidth}, oneVGPR, "%[1]s = V_MFMA_F32_32X32X1F32_mac" + form + operands
	case g.widest >= 16 && g.oneIn(2):
		return kind{banks, 16}, kind{vgpr, 2}, "%[1]s = V_MFMA_F32_32X32X8F16_mac" + form + operands
	}
	return kind{banks, 4}, kind{pick(g, vgpr, either), 2}, "%[1]s = V_MFMA_F32_4X4X4F16" + form + operands
}

// widestAccess is the most dwords that one vector load or store moves.
const widestAccess = 4

func accessSuffix(width int) string {
	if width == 1 {
		return "DWORD"
	}
	return fmt.Sprintf("DWORDX%d", width)
}

// load returns a new value from global memory. A wide one takes several loads.
func (g *generator) load(k kind) value {
	address := g.operand(kind{vgpr, 2})
	width := min(k.width, widestAccess)
	format := "GLOBAL_LOAD_" + accessSuffix(width) + " %s, %d, 0, implicit $exec"
	if k.width == width {
		return g.define(k, format, address, 0)
	}
	v := g.newReg(k)
	var parts []string
	for at := 0; at < k.width; at += width {
		switch to := v.part(at, width); {
		case g.SSA:
			parts = append(parts, fmt.Sprintf("%s, %%subreg.%s", g.define(to.kind, format, address, 4*at), to.sub))
		case at == 0:
			g.emit("undef %s = "+format, to, address, 4*at)
		default:
			g.emit("%s = "+format, to, address, 4*at)
		}
	}
	if g.SSA {
		g.emit("%s = REG_SEQUENCE %s", v, strings.Join(parts, ", "))
	}
	g.require(v, address)
	return v
}

// store writes an accumulator to global memory.
func (g *generator) store(v value) {
	address := g.operand(kind{vgpr, 2})
	for at := 0; at < v.width; at += widestAccess {
		g.emit("GLOBAL_STORE_DWORDX4 %s, %s, %d, 0, implicit $exec", address, v.part(at, widestAccess), 4*at)
	}
}

// wideLoad fills a whole tuple from memory.
func (g *generator) wideLoad() {
	if g.Target.Generation >= 9 && g.widest >= 8 {
		g.declare(g.load(kind{vgpr, min(g.widest, pick(g, 8, 16, isa.MaxWidth))}))
	}
}

// invariantLoad reads kernel arguments, which an allocator may read again instead of keeping them.
func (g *generator) invariantLoad() {
	address := g.operand(kind{sgpr, 2})
	for range 1 + g.IntN(3) {
		v := g.newReg(kind{sgpr, min(g.widest, pick(g, 1, 2, 4, 8, 16))})
		flag, form := "", ""
		if g.Target.XNACK && v.width > 1 {
			flag, form = "early-clobber ", "_ec"
		}
		g.emit("%s%s = S_LOAD_%s_IMM%s %s, %d, 0 :: (dereferenceable invariant load (s%d), align 4, addrspace 4)",
			flag, v, accessSuffix(v.width), form, address, 4*g.IntN(16), 32*v.width)
		g.declare(v)
	}
}

// customMask returns the mask of a call to a function whose clobbers are known.
func (g *generator) customMask() string {
	const arguments, returnAddress = 8, 30
	kept := namesWithin(isa.SGPR, 0, 4)                   // the scratch descriptor
	kept = append(kept, namesWithin(isa.SGPR, 32, 35)...) // the stack registers
	for bank := range isa.Bank(isa.NumBanks) {
		first := arguments + g.IntN(pick(g, 1, 8))
		end := min(first+g.IntN(16), returnAddress, g.Target.Regs[bank])
		kept = append(kept, namesWithin(bank, first, end)...)
	}
	return "CustomRegMask(" + strings.Join(kept, ",") + ")"
}

// namesWithin spells every register, half and tuple in a range. To llc, a mask
// clobbers each name that it does not list.
func namesWithin(bank isa.Bank, first, end int) (names []string) {
	for n := first; n < end; n++ {
		for _, half := range [...]isa.Half{isa.Lo16, isa.Hi16} {
			names = append(names, isa.Reg{Base: bank.Unit(n), Width: 1, Half: half}.MIR())
		}
		for width := 1; n+width <= end; width++ {
			const scalarAlignment = 4
			aligned := bank != isa.SGPR || width == 1 || n%scalarAlignment == 0 || width == 2 && n%2 == 0
			if isa.IsTupleWidth(width) && aligned {
				names = append(names, isa.Reg{Base: bank.Unit(n), Width: uint8(width)}.MIR())
			}
		}
	}
	return names
}
