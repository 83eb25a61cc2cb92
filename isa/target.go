package isa

import (
	_ "embed"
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

	opcodes table[Opcode]
}

var targets = []*Target{
	{Name: "gfx90a", WaveSize: 64, MaxWaves: 8, VectorFile: 512, VectorGranule: 8, LDSBytes: 65536,
		Regs: [NumBanks]int{102, 256, 256}, Unified: true, AlignedTuples: true, HasSwap: true, opcodes: table[Opcode]{text: gfx90aText}},
	{Name: "gfx1250", WaveSize: 32, MaxWaves: 16, VectorFile: 1024, VectorGranule: 16, LDSBytes: 327680,
		Regs: [NumBanks]int{106, 1024, 0}, AlignedTuples: true, HasSwap: true, opcodes: table[Opcode]{text: gfx1250Text}},
	{Name: "gfx942", WaveSize: 64, MaxWaves: 8, VectorFile: 512, VectorGranule: 8, LDSBytes: 65536,
		Regs: [NumBanks]int{102, 256, 256}, Unified: true, AlignedTuples: true, HasSwap: true, opcodes: table[Opcode]{text: gfx942Text}},
	{Name: "gfx950", WaveSize: 64, MaxWaves: 8, VectorFile: 512, VectorGranule: 8, LDSBytes: 163840,
		Regs: [NumBanks]int{102, 256, 256}, Unified: true, AlignedTuples: true, HasSwap: true, opcodes: table[Opcode]{text: gfx950Text}},
	{Name: "tahiti", WaveSize: 64, MaxWaves: 10, VectorFile: 256, VectorGranule: 4, LDSBytes: 32768,
		Regs: [NumBanks]int{104, 256, 0}, opcodes: table[Opcode]{text: gfx90aText}},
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
