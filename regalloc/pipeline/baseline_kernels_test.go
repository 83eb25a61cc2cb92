package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A kernel is a family of functions. Its fields choose one.
type kernel interface{ write(*listing) }

// gemm keeps a tile of rows by cols accumulators over a loop of MFMAs or WMMAs.
type gemm struct {
	rows, cols int
	inAGPRs    bool // the MFMAs come in their AGPR form
	rescales   int  // accumulators that each turn multiplies, as attention does
	carried    int  // further quads that each turn stores and loads anew
}

func (k gemm) write(l *listing) {
	const scale = "V_MUL_F32_e32 %s, %s, implicit $mode, implicit $exec"
	width, factorWidth := 16, 2
	format := "%[1]s = V_MFMA_F32_32X32X8F16_mac_vgprcd_e64 %[2]s, %[3]s, %[1]s, 0, 0, 0, " +
		"implicit $mode, implicit $exec"
	if l.target.HighVGPRs {
		width, factorWidth = 8, 8
		format = "early-clobber %[1]s = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, %[2]s, 8, %[3]s, 8, %[1]s, " +
			"0, 0, 0, 0, implicit $exec"
	}
	class, zero := l.vgprs(width), "V_MOV_B32_e32 0, implicit $exec"
	if k.inAGPRs {
		class, zero = strings.Replace(class, "vreg", "areg", 1), "V_ACCVGPR_WRITE_B32_e64 0, implicit $exec"
		format = strings.Replace(format, "_vgprcd", "", 1)
	}
	rescale := func(dword string) {
		if !k.inAGPRs {
			l.emit("%s = "+scale, dword, l.offset, dword)
			return
		}
		product := l.define("vgpr_32", scale, l.offset, l.define("vgpr_32", "COPY %s", dword))
		l.emit("%s = COPY %s", dword, product)
	}

	tile := repeat(k.rows*k.cols, func() string { return l.build(class, width, 1, func(int) string { return zero }) })
	carried := repeat(k.carried, func() string { return l.load(quad) })
	l.loop(func() {
		columns := repeat(k.cols, func() string { return l.load(factorWidth) })
		for row := range k.rows {
			factor := l.load(factorWidth)
			for col, other := range columns {
				l.emit(format, tile[row*k.cols+col], factor, other)
			}
		}
		for _, sum := range tile[:k.rescales] {
			for n := range width {
				rescale(part(sum, n, 1))
			}
		}
		for _, reg := range carried {
			l.mix(part(reg, 0, 1), part(reg, 1, 1))
			l.store(reg, quad)
		}
	})
	for _, sum := range tile {
		l.store(sum, width)
	}
}

// stencil keeps windows of a tuple's width, and slides each by one dword in every turn.
type stencil struct{ windows, width int }

func (k stencil) write(l *listing) {
	windows := repeat(k.windows, func() string { return l.load(k.width) })
	l.loop(func() {
		for _, window := range windows {
			newest := l.load(1)
			slid := l.build(l.vgprs(k.width), k.width, 1, func(at int) string {
				if at == k.width-1 {
					return "COPY " + newest
				}
				return "COPY " + part(window, at+1, 1)
			})
			l.store(slid, k.width)
			l.emit("%s = COPY %s", window, slid)
		}
	})
}

// arguments loads many kernel arguments at once, and has a loop for each group of them.
type arguments struct{ loops, loads, width int }

func (k arguments) write(l *listing) {
	const format = "S_LOAD_%s_IMM %s, %d, 0 :: (dereferenceable invariant load (s%d), align 4, addrspace 4)"
	var loaded []string
	for n := range k.loops * k.loads {
		bits := 32 * k.width
		reg := l.define(fmt.Sprint("sgpr_", bits), format, dwords(k.width), l.arguments, 4*k.width*n, bits)
		loaded = append(loaded, reg)
	}
	sum := l.load(1)
	for n := range k.loops {
		l.loop(func() {
			for _, reg := range loaded[n*k.loads:][:k.loads] {
				for at := range k.width {
					l.mix(sum, part(reg, at, 1))
				}
			}
		})
	}
	l.store(sum, 1)
}

// fields loads structures in a loop and reads one field of each. It also stores
// scalars and constants, which have to be in VGPRs for that.
type fields struct{ structures, scalars, constants int }

func (k fields) write(l *listing) {
	const firstLiteral = 1000
	sum := l.load(1)
	scalars := repeat(k.scalars, func() string { return l.define("sgpr_32", "S_GETREG_B32 0, implicit $mode") })
	constants := repeat(k.constants, func() string {
		return l.define("vgpr_32", "V_MOV_B32_e32 %d, implicit $exec", firstLiteral+l.regs)
	})
	l.loop(func() {
		for _, structure := range repeat(k.structures, func() string { return l.load(quad) }) {
			l.mix(sum, part(structure, 1, 1))
		}
		for _, scalar := range scalars {
			l.store(l.define("vgpr_32", "COPY %s", scalar), 1)
		}
		for _, constant := range constants {
			l.store(constant, 1)
		}
	})
	l.store(sum, 1)
}

// caller makes a call in a loop, and keeps values across it.
type caller struct {
	values, width int
	isCallee      bool
}

func (k caller) write(l *listing) {
	const stack = "0, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32"
	l.hasCalls, l.isCallee = true, k.isCallee
	values := repeat(k.values, func() string { return l.load(k.width) })
	l.loop(func() {
		l.emit("ADJCALLSTACKUP " + stack)
		l.emit("$vgpr0 = COPY %s", l.offset)
		l.emit("dead $sgpr30_sgpr31 = SI_CALL %s, 0, csr_amdgpu, implicit $vgpr0, implicit-def $vgpr0", l.arguments)
		l.emit("ADJCALLSTACKDOWN " + stack)
		result := l.define("vgpr_32", "COPY $vgpr0")
		for _, value := range values {
			l.mix(slice(value, k.width, 0, 1), result)
		}
	})
	for _, value := range values {
		l.store(value, k.width)
	}
}

// churn keeps values of mixed widths, and replaces them in a random order by
// loads, by arithmetic and by dwords of the others. It does so before a loop and in it.
type churn struct {
	seed                  uint64
	values, steps, widest int
	isCallee              bool
}

func (k churn) write(l *listing) {
	type value struct {
		reg   string
		width int
	}
	l.isCallee = k.isCallee
	random := rand.New(rand.NewPCG(k.seed, 0))
	anyWidth := func() int { return min(1<<random.IntN(5), 1<<random.IntN(5), k.widest) }
	var live []value
	for range k.values {
		width := anyWidth()
		live = append(live, value{l.load(width), width})
	}
	anyDword := func() string {
		v := live[random.IntN(len(live))]
		return slice(v.reg, v.width, random.IntN(v.width), 1)
	}
	product := func(int) string {
		return fmt.Sprintf("V_MUL_F32_e32 %s, %s, implicit $mode, implicit $exec", anyDword(), anyDword())
	}
	copied := func(int) string { return "COPY " + anyDword() }
	replace := func(v *value, width int) {
		old := *v
		switch random.IntN(4) {
		case 0:
			*v = value{l.build(l.vgprs(width), width, 1, product), width}
		case 1:
			*v = value{l.build(l.vgprs(width), width, 1, copied), width}
		default:
			l.store(old.reg, old.width)
			*v = value{l.load(width), width}
		}
	}

	for range k.steps {
		replace(&live[random.IntN(len(live))], anyWidth())
	}
	carried := append([]value(nil), live...)
	l.loop(func() {
		for range k.steps {
			v := &live[random.IntN(len(live))]
			replace(v, v.width)
		}
		for i, v := range live {
			if v != carried[i] {
				l.emit("%s = COPY %s", carried[i].reg, v.reg)
			}
		}
	})
	for _, v := range carried {
		l.store(v.reg, v.width)
	}
}

// idler keeps one copy of an SGPR, which either bank could hold, while so many other values are live.
type idler struct{ during, after int }

func (k idler) write(l *listing) {
	crowd := func(values int) {
		for _, value := range repeat(values, func() string { return l.load(1) }) {
			l.store(value, 1)
		}
	}
	kept := l.define("av_32", "COPY %s", l.define("sgpr_32", "S_GETREG_B32 0, implicit $mode"))
	crowd(k.during)
	l.emit("S_NOP 0, implicit %s", kept)
	crowd(k.after)
}

// advised asks for registers for values that lie idle during a loop which needs them all.
type advised struct{ idle, busy int }

func (k advised) write(l *listing) {
	var idle []string
	for register := range k.idle {
		idle = append(idle, l.define("vgpr_32", "V_SCHEDULE_VGPR_B32 %s, %d, 0", l.load(1), quad+register))
	}
	l.loop(func() {
		for _, value := range repeat(k.busy, func() string { return l.load(1) }) {
			l.store(value, 1)
		}
	})
	for _, value := range idle {
		l.store(value, 1)
	}
}

// eager makes all its products before it adds the first, though another order would need few registers.
type eager struct{ products int }

func (k eager) write(l *listing) {
	sum := l.load(1)
	products := repeat(k.products, func() string {
		return l.define("vgpr_32", "V_MUL_U32_U24_e32 %d, %s, implicit $exec", l.regs, l.offset)
	})
	for _, product := range products {
		l.mix(sum, product)
	}
	l.store(sum, 1)
}

// frameless is a kernel whose header, as if typed by hand, names no registers for a stack frame.
type frameless struct{ kernel }

func (k frameless) write(l *listing) {
	l.isFrameless = true
	k.kernel.write(l)
}

// hash keeps many words, and stirs them into a small state, as SHA-512 does.
type hash struct{ words, state int }

func (k hash) write(l *listing) {
	const stirsPerWord = 3
	random := rand.New(rand.NewPCG(0, 0))
	state := repeat(k.state, func() string { return l.load(1) })
	words := repeat(k.words, func() string { return l.load(1) })
	anyOf := func(regs []string) string { return regs[random.IntN(len(regs))] }
	for range k.words {
		for range stirsPerWord {
			stirred := l.define("vgpr_32", "V_XOR_B32_e32 %s, %s, implicit $exec", anyOf(state), anyOf(state))
			state[random.IntN(k.state)] = stirred
		}
		l.mix(anyOf(state), anyOf(words))
		l.mix(anyOf(words), anyOf(state))
	}
	for _, reg := range slices.Concat(state, words) {
		l.store(reg, 1)
	}
}
