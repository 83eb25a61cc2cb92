package pipeline

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/trace"
)

var update = flag.Bool("update", false, "make TestBaseline write "+baselinePath+" anew")

const baselinePath = "testdata/baseline.tsv"

// A baselineCase is a kernel, and how to allocate it.
type baselineCase struct {
	name, cpu  string
	kernel     kernel
	max        ceilings
	reschedule bool
	random     *randmir.Case // in place of cpu, kernel and max
}

type ceilings = map[isa.Bank]int

// columns names the figures. Less is better, except for the occupancy.
var columns = [...]string{"occupancy", "cycles", "sgprs", "vgprs", "agprs", "spills", "remats", "copies", "switches"}

type figures [len(columns)]int

func figuresOf(s trace.Summary) figures {
	return figures{
		s.Occupancy, int(math.Round(s.Cycles)), s.Used[isa.SGPR], s.Used[isa.VGPR], s.Used[isa.AGPR],
		s.Spills(), s.Remats, s.Copies, s.BankSwitches,
	}
}

// losses describes each figure that is worse than it was.
func (f figures) losses(was figures) (losses []string) {
	for i, column := range columns {
		isWorse := f[i] > was[i]
		if column == "occupancy" {
			isWorse = f[i] < was[i]
		}
		if isWorse {
			losses = append(losses, fmt.Sprintf("%s from %d to %d", column, was[i], f[i]))
		}
	}
	return losses
}

func (c baselineCase) text(t *testing.T) string {
	t.Helper()
	if c.random != nil {
		return c.random.Text()
	}
	target, known := isa.Lookup(c.cpu)
	require.True(t, known)
	l := newListing(target)
	c.kernel.write(l)
	return l.text()
}

func (c baselineCase) allocate(t *testing.T) (*trace.Function, error) {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: c.name, Text: c.text(t)}, mir.Options{CPU: c.cpu})
	require.NoError(t, err)
	opt := Options{Thorough: true, Reschedule: c.reschedule}
	opt.Budget.Max = c.max
	if c.random != nil {
		opt.Budget.Max = c.random.Max
	}
	reports, err := Allocate(m, opt)
	return reports[0], err
}

// A change that trades one figure for another fails too. Run with -update, and
// judge the trade from the difference in the file.
func TestBaseline(t *testing.T) {
	if *update {
		writeBaseline(t)
	}
	baseline := readBaseline(t)
	assert.Len(t, baseline, len(baselineCases), "run with -update")
	for _, c := range baselineCases {
		t.Run(c.name, func(t *testing.T) {
			require.Contains(t, baseline, c.name, "run with -update")
			report, err := c.allocate(t)
			require.NoError(t, err)
			now, was := figuresOf(report.Summary), baseline[c.name]
			assert.Empty(t, now.losses(was), "%v\nwere %v\nare  %v\n-update accepts this", columns, was, now)
		})
	}
}

func writeBaseline(t *testing.T) {
	t.Helper()
	text := "case\t" + strings.Join(columns[:], "\t") + "\n"
	for _, c := range baselineCases {
		report, err := c.allocate(t)
		require.NoError(t, err, c.name)
		text += c.name
		for _, figure := range figuresOf(report.Summary) {
			text += "\t" + strconv.Itoa(figure)
		}
		text += "\n"
	}
	require.NoError(t, os.WriteFile(baselinePath, []byte(text), 0o600))
}

func readBaseline(t *testing.T) map[string]figures {
	t.Helper()
	text, err := os.ReadFile(baselinePath)
	require.NoError(t, err)
	_, rows, _ := strings.Cut(string(text), "\n")
	baseline := map[string]figures{}
	for row := range strings.Lines(rows) {
		cells := strings.Fields(row)
		require.Len(t, cells, 1+len(columns))
		var f figures
		for i := range f {
			f[i], err = strconv.Atoi(cells[1+i])
			require.NoError(t, err)
		}
		baseline[cells[0]] = f
	}
	return baseline
}
