package main

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// A pace is the modelled speed of one function. Each instruction counts loopWeight
// times for every loop around it.
type pace struct {
	waves    int // 0 for a function that is not a kernel
	slots    int // issue slots
	overhead int // those that an allocator can cause
	time     int // cycles of issue and of the matrix pipe, plus stalls over waves
}

// calleeWaves stands in for the occupancy of a callee, which is that of its kernel.
const calleeWaves = 4

// latencies are rough figures, in cycles. None is measured.
type latencies struct {
	vectorMemory, scalarMemory, lds int
	address                         int // until a memory access no longer needs its address
	vector, transcendental, scalar  int
}

var typical = latencies{
	vectorMemory: 320, scalarMemory: 40, lds: 40, address: 20, vector: 5, transcendental: 8, scalar: 2,
}

// measurePace runs code on a lone wave and on one that never stalls. Other waves fill
// the difference.
func measurePace(code string, target *isa.Target, waves int) pace {
	p := pace{waves: waves}
	if waves == 0 {
		waves = calleeWaves
	}
	alone := newWave(target, typical)
	unstalled := newWave(target, latencies{})
	time := 0.0
	for in := range instructions(code) {
		elapsed := alone.issue(in)
		busy := unstalled.issue(in)
		time += float64(in.weight) * (float64(busy) + float64(elapsed-busy)/float64(waves))
		slots := in.weight * in.halves[0].slots()
		p.slots += slots
		if in.isOverhead() {
			p.overhead += slots
		}
	}
	p.time = int(math.Round(time))
	return p
}

// immediate reads the operand of an s_nop or a wait.
func (op operation) immediate() int {
	n, _ := strconv.ParseInt(op.operands, 0, 32) // llc prints a number there
	return int(n)
}

func (op operation) slots() int {
	switch op.name {
	case "s_nop":
		return op.immediate() + 1
	case "s_delay_alu", "s_clause":
		return 0
	}
	return 1
}

var overheadPatterns = regexp.MustCompile("^(?:" + strings.Join([]string{
	`v_(dual_|pk_)?mov_b(16|32|64)(_e32|_e64)? \S+ v`, `v_swap`, `v_accvgpr_\w+ \S+ [va]`, // vector copies
	`s_mov_b(32|64) (s|vcc)\S* (s|vcc)`,                                            // scalar copies
	`scratch_`, `buffer_(load|store)\w+ \S+ off, s\[\d+:\d+\], \S+( offset:\d+)?$`, // spills
	`v_(read|write)lane_b32 \S+ \S+ \d`, // spills of SGPRs
	`[sv]_nop`, `s_set_vgpr_msb`,
}, "|") + ")")

func (in instruction) isOverhead() bool {
	for _, op := range in.halves {
		if !overheadPatterns.MatchString(op.name + " " + op.operands) {
			return false
		}
	}
	return true
}
