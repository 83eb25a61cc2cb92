package pipeline

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// A listing is the MIR of one function in the making, in the form that it has
// after llc's coalescer. Its methods name registers %0, %1 and so on.
type listing struct {
	target      *isa.Target
	isCallee    bool
	hasCalls    bool
	isFrameless bool
	regs        int
	blocks      int
	body        strings.Builder

	address, offset, arguments string // a VGPR pair, a VGPR, and an SGPR pair
}

// quad is the most dwords that one vector load or store moves.
const quad = 4

func newListing(target *isa.Target) *listing {
	l := &listing{target: target}
	l.startBlock()
	l.emit("liveins: $vgpr0_vgpr1, $vgpr2, $sgpr4_sgpr5")
	l.address = l.define(l.vgprs(2), "COPY $vgpr0_vgpr1")
	l.offset = l.define(l.vgprs(1), "COPY $vgpr2")
	l.arguments = l.define("sgpr_64", "COPY $sgpr4_sgpr5")
	return l
}

// text returns the whole file.
func (l *listing) text() string {
	const format = `--- |
  define %[1]s void @f() #0 { ret void }
  attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
...
---
name: f
tracksRegLiveness: true
frameInfo: { adjustsStack: %[2]v, hasCalls: %[2]v }
machineFunctionInfo: { isEntryFunction: %[3]v%[6]s }
body: |
%[4]s    %[5]s
...
`
	convention, end := "amdgpu_kernel", "S_ENDPGM 0"
	if l.isCallee {
		convention, end = "ccc", "SI_RETURN"
	}
	return fmt.Sprintf(format, convention, l.hasCalls, !l.isCallee, l.body.String(), end, l.frame())
}

// frame returns the fields of the header that name the registers of a stack frame.
func (l *listing) frame() string {
	if l.isFrameless {
		return ""
	}
	width := l.target.WaveSize / 32
	top := min(l.target.Regs[isa.SGPR], l.target.ScalarsPerWave-2) // a wave's SGPRs include VCC
	execCopy := isa.Reg{Base: isa.SGPR.Unit(top - width), Width: uint8(width)}
	fields := fmt.Sprintf(", stackPtrOffsetReg: '$sgpr32', sgprForEXECCopy: '%s'", execCopy.MIR())
	if l.isCallee {
		fields += ", frameOffsetReg: '$sgpr33'"
	}
	if l.target.ScratchDescriptor {
		fields += ", scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'"
	}
	return fields
}

func (l *listing) emit(format string, args ...any) {
	fmt.Fprintf(&l.body, "    "+format+"\n", args...)
}

func (l *listing) startBlock() int {
	fmt.Fprintf(&l.body, "  bb.%d:\n", l.blocks)
	l.blocks++
	return l.blocks - 1
}

// loop repeats what body writes, for as many turns as an argument says.
func (l *listing) loop(body func()) {
	turns := l.define("sreg_32_xm0_xexec", "S_LOAD_DWORD_IMM %s, 0, 0", l.arguments)
	header := l.startBlock()
	body()
	l.emit("%[1]s = S_ADD_I32 %[1]s, -1, implicit-def dead $scc", turns)
	l.emit("S_CMP_LG_U32 %s, 0, implicit-def $scc", turns)
	l.emit("S_CBRANCH_SCC1 %%bb.%d, implicit killed $scc", header)
	l.startBlock()
}

func (l *listing) newReg() string {
	l.regs++
	return fmt.Sprintf("%%%d", l.regs-1)
}

// define writes an instruction whose result is a new register.
func (l *listing) define(class, format string, args ...any) string {
	reg := l.newReg()
	l.emit("%s:%s = %s", reg, class, fmt.Sprintf(format, args...))
	return reg
}

// build makes a new tuple of pieces of equal width. piece returns what writes the one at a dword.
func (l *listing) build(class string, width, pieceWidth int, piece func(at int) string) string {
	if width == pieceWidth {
		return l.define(class, "%s", piece(0))
	}
	reg := l.newReg()
	l.emit("undef %s:%s = %s", part(reg, 0, pieceWidth), class, piece(0))
	for at := pieceWidth; at < width; at += pieceWidth {
		l.emit("%s = %s", part(reg, at, pieceWidth), piece(at))
	}
	return reg
}

// load returns a new vector value from global memory.
func (l *listing) load(width int) string {
	step := min(width, quad)
	return l.build(l.vgprs(width), width, step, func(at int) string {
		return fmt.Sprintf("GLOBAL_LOAD_%s %s, %d, 0, implicit $exec", dwords(step), l.address, 4*at)
	})
}

// store writes a vector value to global memory.
func (l *listing) store(reg string, width int) {
	step := min(width, quad)
	for at := 0; at < width; at += step {
		data := slice(reg, width, at, step)
		l.emit("GLOBAL_STORE_%s %s, %s, %d, 0, implicit $exec", dwords(step), l.address, data, 4*at)
	}
}

// mix adds a dword to a VGPR.
func (l *listing) mix(into, dword string) {
	l.emit("%[1]s = V_XOR_B32_e32 %[2]s, %[1]s, implicit $exec", into, dword)
}

// vgprs returns the class of so many VGPRs.
func (l *listing) vgprs(width int) string {
	switch {
	case width == 1:
		return "vgpr_32"
	case l.target.Unified || l.target.HighVGPRs:
		return fmt.Sprintf("vreg_%d_align2", 32*width)
	}
	return fmt.Sprintf("vreg_%d", 32*width)
}

// slice names some dwords of a register that has a given width.
func slice(reg string, regWidth, at, width int) string {
	if width == regWidth {
		return reg
	}
	return part(reg, at, width)
}

// part names some dwords of a wider register.
func part(reg string, at, width int) string {
	var names []string
	for n := range width {
		names = append(names, fmt.Sprintf("sub%d", at+n))
	}
	return reg + "." + strings.Join(names, "_")
}

// dwords spells a width as the opcodes of loads and stores do.
func dwords(width int) string {
	if width == 1 {
		return "DWORD"
	}
	return fmt.Sprintf("DWORDX%d", width)
}

func repeat(n int, one func() string) (regs []string) {
	for range n {
		regs = append(regs, one())
	}
	return regs
}
