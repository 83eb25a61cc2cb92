// Package pressure counts the registers that are live in each scheduling region.
// It follows the dwords of virtual and physical registers alike, so it takes SSA,
// code after PHI elimination, and allocated code.
package pressure

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// Options say what is counted. The zero value gives the true peak.
type Options struct {
	// NoPhysical counts virtual registers only.
	NoPhysical bool
	// PatchRules follows the LLVM patch that adds physical registers to the
	// trackers: it adds their peak to that of the virtual ones, counts VCC, and
	// leaves out those that are live into the block or never read.
	PatchRules bool
	// Upward lets a result take the place of an operand that dies in the same
	// instruction, as LLVM's upward tracker does.
	Upward bool
}

// A Report is the pressure in one function.
type Report struct {
	Name    string   `json:"name"`
	Regions []Region `json:"regions"`
}

// A Region is the pressure in one scheduling region.
type Region struct {
	Block     int `json:"block"` // as in bb.3
	FirstLine int `json:"first_line"`
	LastLine  int `json:"last_line"`
	Figures
	Peaks []Summit `json:"peaks"` // for each bank in use
}

// Figures are the peaks of a region.
type Figures struct {
	VGPRs int `json:"vgprs"`
	AGPRs int `json:"agprs"`
	SGPRs int `json:"sgprs"`
	// The summed widths of live tuples; for vectors, in the bank that has more.
	VectorTuples int `json:"lvgpr_wt"`
	ScalarTuples int `json:"lsgpr_wt"`
}

// A Summit is the first instruction of a region at which a bank is fullest.
type Summit struct {
	Bank string   `json:"bank"`
	Line int      `json:"line"`
	Live []string `json:"live"` // such as %5, %16.sub0_sub1 and $sgpr10
}

// Measure returns the pressure in each region of f, in the order of the text.
func Measure(f *mir.Func, opt Options) Report {
	report := Report{Name: f.Name, Regions: []Region{}}
	meter := tracker.Meter{NoPhysical: opt.NoPhysical, Upward: opt.Upward}
	for reading := range meter.Readings(tracker.Analyze(f, opt.PatchRules)) {
		region := Region{
			Block:     reading.Block,
			FirstLine: reading.FirstLine,
			LastLine:  reading.LastLine,
			Figures:   opt.figures(&reading.Peak),
			Peaks:     []Summit{},
		}
		for _, s := range reading.Summits {
			region.Peaks = append(region.Peaks, Summit{Bank: s.Bank.String(), Line: s.Line, Live: s.Live})
		}
		report.Regions = append(report.Regions, region)
	}
	return report
}

// figures picks from a peak the numbers that the options ask for.
func (o Options) figures(peak *tracker.Peak) Figures {
	p := peak.Both
	if o.NoPhysical || o.PatchRules {
		p = peak.Virtual
	}
	if !o.NoPhysical && o.PatchRules {
		for bank := range p.Regs {
			p.Regs[bank] += peak.Physical.Regs[bank]
			p.Tuples[bank] += peak.Physical.Tuples[bank]
		}
	}
	return Figures{
		VGPRs:        int(p.Regs[isa.VGPR]),
		AGPRs:        int(p.Regs[isa.AGPR]),
		SGPRs:        int(p.Regs[isa.SGPR]),
		VectorTuples: int(max(p.Tuples[isa.VGPR], p.Tuples[isa.AGPR])),
		ScalarTuples: int(p.Tuples[isa.SGPR]),
	}
}

// String uses the words of LLVM's debug output.
func (f Figures) String() string {
	return fmt.Sprintf("VGPRs: %d AGPRs: %d, SGPRs: %d, LVGPR WT: %d, LSGPR WT: %d",
		f.VGPRs, f.AGPRs, f.SGPRs, f.VectorTuples, f.ScalarTuples)
}

// String returns the report as lines of text.
func (r Report) String() string {
	b := fmt.Appendf(nil, "%s:\n", r.Name)
	if len(r.Regions) == 0 {
		b = append(b, "  no scheduling regions\n"...)
	}
	for _, region := range r.Regions {
		b = fmt.Appendf(b, "  bb.%d, lines %d-%d: %v\n", region.Block, region.FirstLine, region.LastLine, region.Figures)
		for _, peak := range region.Peaks {
			live := strings.Join(peak.Live, " ")
			b = fmt.Appendf(b, "    %ss peak at line %d: %s\n", strings.ToUpper(peak.Bank), peak.Line, live)
		}
	}
	return string(b)
}
