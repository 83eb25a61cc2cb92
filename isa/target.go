package isa

import (
	"math"
	"strings"
)

// A Target is a processor together with the features that one function turns on
// or off. Equal targets are the same pointer. Code asks it for facts, and uses
// Name only in messages.
type Target struct {
	Name       string
	Generation int // 6 for gfx6, up to 12

	WaveSize      int           // threads in a wave
	Regs          [NumBanks]int // addressable registers
	Unified       bool          // VGPRs and AGPRs come from one file
	AlignedTuples bool          // vector tuples start at even registers
	HighVGPRs     bool          // VGPRs above v255 exist, and take an s_set_vgpr_msb to reach
	True16        bool          // llc gives a 16-bit value half of a VGPR

	HasSwap    bool // V_SWAP_B32 exists
	DualIssue  bool // two vector operations can issue as one v_dual
	WideMove   bool // V_MOV_B64 or V_PK_MOV_B32 copies an aligned VGPR pair at once
	AGPRMemory bool // loads and stores can name AGPRs, and one AGPR can be copied to another

	ScratchDescriptor bool // scratch is reached through a buffer descriptor in four SGPRs
	FlatAddresses     bool // flat instructions exist
	XNACK             bool // a memory instruction may be replayed after a page fault

	// What the waves on a compute unit share.
	SIMDs         int
	MaxWaves      int // on one SIMD
	Barriers      int // a work group of more than one wave needs one
	LDSBytes      int
	VectorFile    int // vector registers on one SIMD
	VectorGranule int // a wave takes a multiple of this many

	ScalarFile     int  // SGPRs on one SIMD; 0 if each wave has its own
	ScalarGranule  int  // a wave takes a multiple of this many
	ScalarsPerWave int  // the most that it can take, special ones included
	SGPRInitBug    bool // every wave must take exactly ScalarsPerWave

	opcodes        table[Opcode]
	family         string   // as the last column of opcodes.tsv names it
	latencies      []string // by scheduling class
	operandClasses []string // by the N of an operand's @N
	features       featureSet
	presetScratch  bool // the hardware sets up flat scratch, not the kernel
}

// The most SGPRs that leave room for 10, 9, 8, ... waves, in the files of 512 and
// of 800 registers.
var scalarSteps = map[int][]int{512: {48, 56, 64, 72, 80}, 800: {80, 88, 100}}

// ScalarsAt returns the most SGPRs, special ones included, with which llc
// reports an occupancy of so many waves.
func (t *Target) ScalarsAt(waves int) int {
	const firstStep = 10
	steps := scalarSteps[t.ScalarFile]
	step := firstStep - waves
	if waves > t.MaxWaves || step < 0 || step >= len(steps) {
		return math.MaxInt32
	}
	return steps[step]
}

// SpecialSGPRs counts the SGPRs beyond its numbered ones that a wave takes for
// flat scratch and the XNACK mask. Before gfx10 the pairs of VCC, the mask and
// flat scratch follow the numbered SGPRs in that order, and a wave takes all up to
// the last that it needs.
func (t *Target) SpecialSGPRs(flatScratch, xnack bool) int {
	const pair = 2
	flatScratch = flatScratch || t.presetScratch
	switch {
	case t.Generation >= firstRDNA:
		return 0
	case flatScratch && t.Generation >= 8: // gfx7 has no XNACK mask
		return 3 * pair
	case flatScratch || xnack:
		return 2 * pair
	}
	return 0
}

// Names are the words that a target's MIR may use, for suggestions.
type Names struct {
	Opcodes, Classes, SpecialRegs, RegMasks []string
}

// Names lists them. It reads the whole of each table.
func (t *Target) Names() Names {
	names := Names{Opcodes: t.opcodeNames(), Classes: rowNames(classText), RegMasks: rowNames(regMaskText)}
	for _, s := range specials {
		names.SpecialRegs = append(names.SpecialRegs, s.name)
	}
	return names
}

// CPUOfTriple returns the processor that a triple such as
// amdgpu9.0a-amd-amdhsa names, or "" if it names none.
func CPUOfTriple(triple string) string {
	arch, _, _ := strings.Cut(triple, "-")
	version, ok := strings.CutPrefix(arch, "amdgpu")
	if !ok || !strings.Contains(version, ".") {
		return ""
	}
	return "gfx" + strings.Replace(version, ".", "", 1)
}
