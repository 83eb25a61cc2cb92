package main

import (
	"regexp"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// A wave issues instructions in order, and keeps the time.
type wave struct {
	target   *isa.Target
	latency  latencies
	now      int
	pipeFree int              // when the matrix pipe is
	ready    map[register]int // when each result is
	pending  map[string][]int // by counter: when each access ends, oldest first
}

const (
	// From gfx10 on, a wave issues every cycle and waits for its operands. Before that it
	// issues every fourth, by which time they are ready.
	firstInterlocked = 10
	slowIssue        = 4
	// From gfx12 on, each kind of memory has a counter and a wait of its own.
	firstSplitCounters = 12
	// Such a wait for two counters packs them in two bytes.
	counterBits = 8
)

var countedWait = regexp.MustCompile(`(vmcnt|lgkmcnt)\((\d+)\)`)

func newWave(target *isa.Target, latency latencies) *wave {
	return &wave{target: target, latency: latency, ready: map[register]int{}, pending: map[string][]int{}}
}

// issue returns the cycles that pass.
func (w *wave) issue(in instruction) int {
	start := w.now
	op := in.halves[0]
	interlocked := w.target.Generation >= firstInterlocked
	switch {
	case op.is("v_wmma", "v_swmmac", "v_mfma", "v_smfmac"):
		w.now = max(w.now, w.pipeFree)
		w.pipeFree = w.now + w.matrixCycles(op)
	case op.name == "s_waitcnt":
		for _, m := range countedWait.FindAllStringSubmatch(op.operands, -1) {
			w.wait(m[1], number(m[2]))
		}
	case op.is("s_wait_") && strings.HasSuffix(op.name, "cnt"):
		w.waitByName(op)
	case op.is("global_", "buffer_", "flat_", "scratch_", "image_", "tbuffer_"):
		counter := w.counter("loadcnt", "vmcnt")
		if interlocked && strings.Contains(op.name, "store") {
			counter = "storecnt"
		}
		w.access(counter, w.latency.vectorMemory)
		w.access("xcnt", w.latency.address)
	case op.is("ds_"):
		w.access(w.counter("dscnt", "lgkmcnt"), w.latency.lds)
	case op.is("s_load", "s_buffer_load"):
		w.access(w.counter("kmcnt", "lgkmcnt"), w.latency.scalarMemory)
		w.access("xcnt", w.latency.address)
	case interlocked && op.slots() > 0:
		w.compute(in)
	}
	if interlocked {
		w.now += op.slots()
	} else {
		w.now += op.slots() * slowIssue
	}
	return w.now - start
}

// matrixCycles is how long op holds the matrix pipe, by its shape alone.
func (w *wave) matrixCycles(op operation) int {
	const smallest = 8
	cycles := smallest
	switch {
	case op.is("v_wmma", "v_swmmac"):
		return cycles
	case strings.Contains(op.name, "32x32"):
		cycles *= 4
	case strings.Contains(op.name, "16x16"):
		cycles *= 2
	}
	if w.target.Name == "gfx908" || w.target.Name == "gfx90a" { // their pipe is half as wide
		cycles *= 2
	}
	return cycles
}

func (w *wave) counter(split, joint string) string {
	if w.target.Generation >= firstSplitCounters {
		return split
	}
	return joint
}

func (w *wave) access(counter string, latency int) {
	w.pending[counter] = append(w.pending[counter], w.now+latency)
}

// wait stalls until a counter has so few accesses left.
func (w *wave) wait(counter string, left int) {
	queue := w.pending[counter]
	done := max(0, len(queue)-left)
	for _, end := range queue[:done] {
		w.now = max(w.now, end)
	}
	w.pending[counter] = queue[done:]
}

// waitByName does s_wait_loadcnt, s_wait_loadcnt_dscnt and their kin.
func (w *wave) waitByName(op operation) {
	first, second, isPair := strings.Cut(strings.TrimPrefix(op.name, "s_wait_"), "_")
	if !isPair {
		w.wait(first, op.immediate())
		return
	}
	w.wait(first, op.immediate()>>counterBits)
	w.wait(second, op.immediate()%(1<<counterBits))
}

// compute waits for the operands of arithmetic, and notes when its results are ready.
func (w *wave) compute(in instruction) {
	var results []register
	for _, op := range in.halves {
		result, sources, _ := strings.Cut(op.operands, ",")
		hasResult := !op.is("s_cmp", "v_cmpx", "s_bitcmp")
		if !hasResult || strings.Contains(op.name, "mac") {
			sources = op.operands
		}
		for _, r := range registersIn(sources) {
			w.now = max(w.now, w.ready[r])
		}
		if hasResult {
			results = append(results, registersIn(result)...)
		}
	}
	latency := w.latency.vector
	switch op := in.halves[0]; {
	case op.is("s"):
		latency = w.latency.scalar
	case op.is("v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_", "v_tanh_"):
		latency = w.latency.transcendental
	}
	for _, r := range results {
		w.ready[r] = w.now + latency
	}
}
