package isa

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed tables/processors.tsv
	processorText string
	//go:embed tables/latencies.tsv
	latencyText string
	//go:embed tables/operand-classes.tsv
	operandClassText string
)

// The columns of processors.tsv, after the name. The figures are those of the
// processor's default features.
const (
	generationColumn = iota + 1
	waveSizeColumn
	maxWavesColumn
	simdsColumn
	barriersColumn
	ldsColumn
	vectorFileColumn
	vectorGranuleColumn
	vgprsColumn
	scalarFileColumn
	scalarGranuleColumn
	sgprsColumn
	scalarsPerWaveColumn
	featuresColumn
	opcodeFamilyColumn
	latencyFamilyColumn
	wave32ClassesColumn
	wave64ClassesColumn
)

// firstRDNA is the first generation whose waves may have 32 threads.
const firstRDNA = 10

// A featureSet holds the features that a function may turn on or off, and that
// bear on registers.
type featureSet struct{ wave64, cuMode, xnack, true16, flatScratch, vopd bool }

// set follows one item of a feature string, such as "-xnack".
func (s *featureSet) set(name string, on bool) {
	switch name {
	case "wavefrontsize64":
		s.wave64 = on
	case "wavefrontsize32":
		s.wave64 = s.wave64 && !on
	case "cumode":
		s.cuMode = on
	case "xnack":
		s.xnack = on
	case "real-true16":
		s.true16 = on
	case "enable-flat-scratch":
		s.flatScratch = on
	case "vopd":
		s.vopd = on
	}
}

// A processor is one row of processors.tsv.
type processor []string

func (p processor) number(column int) int { return number(p[column]) }

func (p processor) has(feature string) bool {
	return slices.Contains(items(p[featuresColumn], ","), feature)
}

func findProcessor(cpu string) (processor, bool) {
	row, ok := findRow(processorText, cpu)
	return strings.Split(row, "\t"), ok
}

// TargetNames lists the processors, which are those that llc knows.
func TargetNames() []string { return rowNames(processorText) }

// Lookup returns the processor that -mcpu calls cpu, with its default features.
func Lookup(cpu string) (*Target, bool) {
	p, ok := findProcessor(cpu)
	if !ok {
		return nil, false
	}
	return p.target(featureSet{
		wave64: p.number(waveSizeColumn) == 64,
		cuMode: p.has("cumode"),
		xnack:  true, // code must run in either mode unless told
		true16: p.has("real-true16"),
		vopd:   true,
	}), true
}

// With returns the target that a list such as "+wavefrontsize64,-xnack" makes of
// t. The last word on a feature holds. A feature changes nothing if the processor
// cannot have it, or if it has no bearing on registers.
func (t *Target) With(features string) *Target {
	set := t.features
	for item := range strings.SplitSeq(features, ",") {
		name := strings.TrimLeft(item, "+-")
		set.set(name, !strings.HasPrefix(item, "-"))
	}
	if set == t.features {
		return t
	}
	p, _ := findProcessor(t.Name)
	return p.target(set)
}

// possible returns the nearest features that the processor can have.
func (p processor) possible(s featureSet) featureSet {
	hasModes := p.number(generationColumn) >= firstRDNA && !p.has("gfx1250-insts")
	if !hasModes {
		s.wave64 = p.number(waveSizeColumn) == 64
		s.cuMode = p.has("cumode")
	}
	s.xnack = s.xnack && p.has("xnack-support")
	s.true16 = s.true16 && p.number(generationColumn) > firstRDNA
	s.flatScratch = s.flatScratch && p.has("flat-scratch-insts") || p.has("architected-flat-scratch")
	s.vopd = s.vopd && p.has("vopd")
	return s
}

type targetKey struct {
	cpu      string
	features featureSet
}

var targets sync.Map // targetKey → *Target

func (p processor) target(features featureSet) *Target {
	key := targetKey{p[0], p.possible(features)}
	t, ok := targets.Load(key)
	if !ok {
		t, _ = targets.LoadOrStore(key, p.decode(key.features))
	}
	return t.(*Target)
}

func (p processor) decode(features featureSet) *Target {
	t := &Target{
		Name:       p[0],
		Generation: p.number(generationColumn),

		WaveSize:      p.number(waveSizeColumn),
		Regs:          [NumBanks]int{SGPR: p.number(sgprsColumn), VGPR: p.number(vgprsColumn)},
		Unified:       p.has("gfx90a-insts"),
		AlignedTuples: p.has("vgpr-align2"),
		HighVGPRs:     p.number(vgprsColumn) > 256,
		True16:        features.true16,

		HasSwap:    p.number(generationColumn) >= 9,
		DualIssue:  features.vopd && !features.wave64,
		WideMove:   p.has("gfx90a-insts") || p.has("gfx1250-insts"),
		AGPRMemory: p.has("gfx90a-insts"),

		ScratchDescriptor: !features.flatScratch,
		FlatAddresses:     p.has("flat-address-space"),
		XNACK:             features.xnack,

		SIMDs:         p.number(simdsColumn),
		MaxWaves:      p.number(maxWavesColumn),
		Barriers:      p.number(barriersColumn),
		LDSBytes:      p.number(ldsColumn),
		VectorFile:    p.number(vectorFileColumn),
		VectorGranule: p.number(vectorGranuleColumn),

		ScalarsPerWave: p.number(scalarsPerWaveColumn),
		SGPRInitBug:    p.has("sgpr-init-bug"),

		opcodes:        table[Opcode]{text: opcodeText},
		family:         strings.TrimPrefix(p[opcodeFamilyColumn], "gfx"),
		latencies:      familyList(latencyText, p[latencyFamilyColumn]),
		operandClasses: familyList(operandClassText, p[wave32ClassesColumn]),
		features:       features,
		presetScratch:  p.has("architected-flat-scratch"),
	}
	if p.has("mai-insts") {
		t.Regs[AGPR] = 256
	}
	if t.Generation < firstRDNA {
		t.ScalarFile = p.number(scalarFileColumn)
		t.ScalarGranule = p.number(scalarGranuleColumn)
	}
	if t.SGPRInitBug {
		t.ScalarsPerWave = t.Regs[SGPR]
	}
	if features.wave64 && t.WaveSize == 32 { // each register takes two of wave32's
		t.WaveSize = 64
		t.VectorFile /= 2
		t.VectorGranule /= 2
		t.operandClasses = familyList(operandClassText, p[wave64ClassesColumn])
	}
	if features.cuMode && !p.has("cumode") { // a work group gets one of two compute units
		t.SIMDs /= 2
		t.Barriers /= 2
		t.LDSBytes /= 2
	}
	return t
}

// familyList returns what a table of families lists for one of them.
func familyList(text, family string) []string {
	row, _ := findRow(text, family)
	return strings.Fields(row)[1:]
}
