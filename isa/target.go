package isa

import (
	_ "embed"
	"math"
	"strings"
)

var (
	//go:embed tables/opcodes-gfx90a.tsv
	gfx90aText string
	//go:embed tables/opcodes-gfx942.tsv
	gfx942Text string
	//go:embed tables/opcodes-gfx950.tsv
	gfx950Text string
	//go:embed tables/opcodes-gfx1250.tsv
	gfx1250Text string
	//go:embed tables/opcodes-tahiti.tsv
	tahitiText string
)

// A Target is one processor.
type Target struct {
	Name          string
	WaveSize      int           // threads in a wave
	MaxWaves      int           // waves on one SIMD
	VectorFile    int           // vector registers that those waves share
	VectorGranule int           // a wave takes a multiple of this many
	LDSBytes      int           // local memory that work groups share
	Regs          [NumBanks]int // addressable registers
	Unified       bool          // VGPRs and AGPRs come from one file
	AlignedTuples bool          // vector tuples start at even registers
	HasSwap       bool          // V_SWAP_B32 exists

	Generation        int  // 6 for gfx6, up to 12
	ScratchDescriptor bool // scratch is reached through a buffer descriptor in four SGPRs
	DualIssue         bool // two vector operations can issue as one v_dual
	WideMove          bool // V_MOV_B64 or V_PK_MOV_B32 copies an aligned VGPR pair at once
	AGPRMemory        bool // loads and stores can name AGPRs
	HighVGPRs         bool // VGPRs above v255 exist, and take an s_set_vgpr_msb to reach

	ScalarFile     int // SGPRs that the waves on a SIMD share; 0 if each has its own
	ScalarGranule  int // a wave takes a multiple of this many
	ScalarsPerWave int // the most that it can take, special ones included
	SpecialSGPRs   SpecialSGPRs

	scalarSteps []int // ScalarsAt for MaxWaves, MaxWaves-1, ...
	opcodes     table[Opcode]
}

// SpecialSGPRs counts the SGPRs that a wave needs beside its numbered ones.
// Each field includes those before it.
type SpecialSGPRs struct {
	Plain       int // VCC
	XNACK       int // unless the xnack feature is off
	FlatScratch int // in a kernel that sets up flat scratch
}

var targets = []*Target{
	{
		Name: "gfx90a", WaveSize: 64, MaxWaves: 8, VectorFile: 512, VectorGranule: 8, LDSBytes: 65536,
		ScalarFile: 800, ScalarGranule: 16, ScalarsPerWave: 112, SpecialSGPRs: SpecialSGPRs{2, 4, 6}, scalarSteps: []int{100},
		Regs: [NumBanks]int{102, 256, 256}, Unified: true, AlignedTuples: true, HasSwap: true,
		Generation: 9, ScratchDescriptor: true, WideMove: true, AGPRMemory: true,
		opcodes: table[Opcode]{text: gfx90aText},
	},
	{
		Name: "gfx1250", WaveSize: 32, MaxWaves: 16, VectorFile: 1024, VectorGranule: 16, LDSBytes: 327680,
		ScalarsPerWave: 108, SpecialSGPRs: SpecialSGPRs{2, 2, 2},
		Regs: [NumBanks]int{106, 1024, 0}, AlignedTuples: true, HasSwap: true,
		Generation: 12, DualIssue: true, WideMove: true, HighVGPRs: true,
		opcodes: table[Opcode]{text: gfx1250Text},
	},
	{
		Name: "gfx942", WaveSize: 64, MaxWaves: 8, VectorFile: 512, VectorGranule: 8, LDSBytes: 65536,
		ScalarFile: 800, ScalarGranule: 16, ScalarsPerWave: 112, SpecialSGPRs: SpecialSGPRs{6, 6, 6}, scalarSteps: []int{100},
		Regs: [NumBanks]int{102, 256, 256}, Unified: true, AlignedTuples: true, HasSwap: true,
		Generation: 9, WideMove: true, AGPRMemory: true,
		opcodes: table[Opcode]{text: gfx942Text},
	},
	{
		Name: "gfx950", WaveSize: 64, MaxWaves: 8, VectorFile: 512, VectorGranule: 8, LDSBytes: 163840,
		ScalarFile: 800, ScalarGranule: 16, ScalarsPerWave: 112, SpecialSGPRs: SpecialSGPRs{6, 6, 6}, scalarSteps: []int{100},
		Regs: [NumBanks]int{102, 256, 256}, Unified: true, AlignedTuples: true, HasSwap: true,
		Generation: 9, WideMove: true, AGPRMemory: true,
		opcodes: table[Opcode]{text: gfx950Text},
	},
	{
		Name: "tahiti", WaveSize: 64, MaxWaves: 10, VectorFile: 256, VectorGranule: 4, LDSBytes: 32768,
		ScalarFile: 512, ScalarGranule: 8, ScalarsPerWave: 104, SpecialSGPRs: SpecialSGPRs{2, 2, 2}, scalarSteps: []int{48, 56, 64, 72, 80},
		Regs:       [NumBanks]int{104, 256, 0},
		Generation: 6, ScratchDescriptor: true,
		opcodes: table[Opcode]{text: tahitiText},
	},
}

// ScalarsAt returns the most SGPRs, special ones included, with which llc
// reports an occupancy of so many waves.
func (t *Target) ScalarsAt(waves int) int {
	if step := t.MaxWaves - waves; step >= 0 && step < len(t.scalarSteps) {
		return t.scalarSteps[step]
	}
	return math.MaxInt32
}

// Lookup returns the target that -mcpu calls cpu.
func Lookup(cpu string) (*Target, bool) {
	if cpu == "gfx600" {
		cpu = "tahiti"
	}
	for _, t := range targets {
		if t.Name == cpu {
			return t, true
		}
	}
	return nil, false
}

// TargetNames lists the processors that mirra models.
func TargetNames() []string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.Name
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
