package machine

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// This file gives a wave what hardware and the runtime would, as LLVM's AMDGPU
// user guide describes it for code object version 5 and later.

func (m *machine) dimensions() uint16 {
	dimensions := uint16(1)
	for axis := range m.Threads {
		if m.Threads[axis]*m.Groups[axis] > 1 {
			dimensions = uint16(axis + 1)
		}
	}
	return dimensions
}

// addKernargs lays out the explicit arguments, and the implicit ones after them.
func (m *machine) addKernargs() {
	var explicit []byte
	for _, p := range m.parameters {
		explicit = append(explicit, make([]byte, roundUp(len(explicit), p.Align)-len(explicit))...)
		explicit = append(explicit, p.value...)
	}
	explicit = append(explicit, make([]byte, roundUp(len(explicit), 8)-len(explicit))...)

	const implicitBytes, groupSizesAt, dimensionsAt, aperturesAt, queueAt = 256, 12, 64, 192, 200
	implicit := make([]byte, implicitBytes)
	for axis := range m.Threads {
		binary.LittleEndian.PutUint32(implicit[4*axis:], uint32(m.Groups[axis]))
		binary.LittleEndian.PutUint16(implicit[groupSizesAt+2*axis:], uint16(m.Threads[axis]))
	}
	binary.LittleEndian.PutUint16(implicit[dimensionsAt:], m.dimensions())
	binary.LittleEndian.PutUint32(implicit[aperturesAt:], privateAperture>>32)
	binary.LittleEndian.PutUint32(implicit[aperturesAt+4:], sharedAperture>>32)
	binary.LittleEndian.PutUint64(implicit[queueAt:], queueAddress)

	m.kernargs = append(m.legacyPrefix(), explicit...)
	m.implicitOffset = len(m.kernargs)
	m.kernargs = append(m.kernargs, implicit...)
	m.addReadOnly("the kernel's arguments", kernargAddress, m.kernargs)
}

// legacyPrefix returns the nine sizes that come before the arguments, if the triple names no system.
func (m *machine) legacyPrefix() []byte {
	if m.Module.IR == nil || m.Module.IR.Triple == "" {
		return nil
	}
	for _, system := range []string{"amdhsa", "amdpal", "mesa3d"} {
		if strings.Contains(m.Module.IR.Triple, system) {
			return nil
		}
	}
	prefix := make([]byte, 36)
	for axis := range m.Threads {
		binary.LittleEndian.PutUint32(prefix[4*axis:], uint32(m.Groups[axis]))
		binary.LittleEndian.PutUint32(prefix[12+4*axis:], uint32(m.Groups[axis]*m.Threads[axis]))
		binary.LittleEndian.PutUint32(prefix[24+4*axis:], uint32(m.Threads[axis]))
	}
	return prefix
}

func (m *machine) addPackets() {
	const dimensionsAt, groupSizesAt, gridSizesAt, kernargsAt = 2, 4, 12, 40
	dispatch := make([]byte, 64)
	binary.LittleEndian.PutUint16(dispatch[dimensionsAt:], m.dimensions())
	for axis := range m.Threads {
		binary.LittleEndian.PutUint16(dispatch[groupSizesAt+2*axis:], uint16(m.Threads[axis]))
		binary.LittleEndian.PutUint32(dispatch[gridSizesAt+4*axis:], uint32(m.Groups[axis]*m.Threads[axis]))
	}
	binary.LittleEndian.PutUint64(dispatch[kernargsAt:], kernargAddress)
	m.addReadOnly("the dispatch packet", dispatchAddress, dispatch)

	const aperturesAt = 64
	queue := make([]byte, 128)
	binary.LittleEndian.PutUint32(queue[aperturesAt:], sharedAperture>>32)
	binary.LittleEndian.PutUint32(queue[aperturesAt+4:], privateAperture>>32)
	m.addReadOnly("the queue", queueAddress, queue)
}

// newWave returns the wave that starts with a thread of the group, ready to run.
func (g *group) newWave(first int) *wave {
	g.running = nil
	g.spend(startSteps)
	fn := g.load(g.Func)
	size := fn.Target.WaveSize
	threads := product(g.Threads)
	w := &wave{group: g, first: first, size: size, allThreads: 1<<size - 1}
	w.id = uint64(g.number*roundUp(threads, size)+first) / uint64(size)
	w.registers[physical] = w.newRegisters(int(isa.VGPR.Unit(0)), isa.NumUnits)
	for unit := range w.registers[physical].scalars {
		*w.special(isa.Unit(unit)) = w.firstValue(unit, 0)
	}
	w.setSCC(*w.special(isa.SCC)&1 == 1)
	w.setExec(1<<min(threads-first, size) - 1)
	keepsDenormals, stated := fn.info.Mode["fp32-output-denormals"]
	w.flushesDenormals = stated && !keepsDenormals

	w.passThreadIDs(fn)
	w.passUniforms(fn)
	f := &frame{returnAddress: codeAddress}
	if fn.IR != nil && !fn.IR.IsKernel() {
		w.passParameters(f)
	}
	w.enter(fn, f, 0)
	return w
}

func (w *wave) passThreadIDs(fn *function) {
	v0 := w.vectorAt(physical, int(isa.VGPR.Unit(0)))
	for t := range w.size {
		v0[t] = uint32(w.first + t)
	}
	cleared := map[int]bool{}
	for axis, name := range []string{"workItemIDX", "workItemIDY", "workItemIDZ"} {
		info := fn.info.ArgumentInfo[name]
		o := parseRegister(info.Reg)
		if o == nil {
			continue
		}
		row := w.vector(o, 0)
		if !cleared[o.index] {
			cleared[o.index] = true
			clear(row[:])
		}
		for t := range w.size {
			row[t] |= uint32(coordinates(w.first+t, w.Threads)[axis]) << (bits.TrailingZeros32(info.Mask) % 32)
		}
	}
}

func (w *wave) setRegister(name string, dwords ...uint32) {
	if o := parseRegister(name); o != nil {
		for i := range min(o.width, len(dwords)) {
			w.setUniform(o, i, dwords[i])
		}
	}
}

func (w *wave) passUniforms(fn *function) {
	pair := func(value uint64) []uint32 { return []uint32{uint32(value), uint32(value >> 32)} }
	at := coordinates(w.number, w.Groups)
	values := map[string][]uint32{
		"privateSegmentBuffer": scratchDescriptor[:], "privateSegmentWaveByteOffset": {0}, "flatScratchInit": pair(0),
		"dispatchPtr": pair(dispatchAddress), "queuePtr": pair(queueAddress), "dispatchID": pair(0),
		"kernargSegmentPtr": pair(kernargAddress), "implicitArgPtr": pair(kernargAddress + uint64(w.implicitOffset)),
		"workGroupIDX": {uint32(at[0])}, "workGroupIDY": {uint32(at[1])}, "workGroupIDZ": {uint32(at[2])},
		"LDSKernelId": {0},
	}
	if !fn.lowered && fn.stackScale > 1 { // the prologue would fill it
		w.setRegister(fn.info.ScratchRSrcReg, scratchDescriptor[:]...)
	}
	if fn.info.ArgumentInfo == nil && len(w.parameters) > 0 {
		w.setRegister("$sgpr4_sgpr5", values["kernargSegmentPtr"]...)
	}
	for name, info := range fn.info.ArgumentInfo {
		w.setRegister(info.Reg, values[name]...)
	}
	if first := parseRegister(fn.info.ArgumentInfo["firstKernArgPreloadReg"].Reg); first != nil {
		for i := range min(fn.info.PreloadedSGPRs, int(isa.VCCLo)-first.index, len(w.kernargs)/4) {
			*w.special(isa.Unit(first.index + i)) = binary.LittleEndian.Uint32(w.kernargs[4*i:])
		}
	}
	// gfx12 has the group's place and the wave's number in the trap handler's registers.
	const waveShift = 25
	w.setRegister("$ttmp6", 0)
	w.setRegister("$ttmp7", uint32(at[1]|at[2]<<16))
	w.setRegister("$ttmp8", uint32(w.first/w.size)<<waveShift)
	w.setRegister("$ttmp9", uint32(at[0]))
}

// passParameters calls a function that is no kernel: each dword goes in a register of its own.
func (w *wave) passParameters(f *frame) {
	const argumentVGPRs, firstSGPR, endSGPR = 31, 16, 30
	*w.special(stackPointer) = 0
	w.setRegister("$sgpr30_sgpr31", uint32(f.returnAddress), uint32(f.returnAddress>>32))
	nextVGPR, nextSGPR := 0, firstSGPR
	for _, p := range w.parameters {
		for at := 0; at < len(p.value); at += 4 {
			var dword [4]byte
			copy(dword[:], p.value[at:])
			value := binary.LittleEndian.Uint32(dword[:])
			switch {
			case p.InReg && nextSGPR < endSGPR:
				*w.special(isa.SGPR.Unit(nextSGPR)) = value
				nextSGPR++
			case nextVGPR < argumentVGPRs:
				broadcast(w.vectorAt(physical, int(isa.VGPR.Unit(nextVGPR))), value)
				nextVGPR++
			case w.Args != nil:
				fail("mirra cannot pass arguments on the stack; call the function from a kernel")
			}
		}
	}
}
