package inflight

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A queue is a kind of memory operation that a wait can count.
type queue int

const (
	vectorQueue queue = iota
	sampleQueue       // part of the vector queue before gfx12
	ldsQueue
	scalarQueue
	numQueues
)

// An event is a memory operation or a wait. Where there is doubt, an operation
// is not counted and a wait is not believed: results are then held for longer.
type event struct {
	queue queue

	isOrdered bool  // it finishes after the earlier operations of its queue
	results   []int // the operands that a load in inline assembly writes

	isWait bool
	left   int // a wait ends when at most so many operations are unfinished
}

// findEvents returns the events of each instruction, with an entry for all inline
// assembly that has any code. It returns nil unless f has both a load in inline
// assembly and a wait of its own.
func findEvents(f *mir.Func) map[*mir.Instr][]event {
	var events map[*mir.Instr][]event
	hasLoad, hasWait := false, false
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if !in.IsInlineAsm() {
				continue
			}
			if events == nil {
				events = map[*mir.Instr][]event{}
			}
			for _, line := range asmLines(in) {
				found := line.events(f.Target)
				events[in] = append(events[in], found...)
				hasLoad = hasLoad || slices.ContainsFunc(found, func(e event) bool { return e.results != nil })
				hasWait = hasWait || strings.HasPrefix(line.mnemonic, "s_wait")
			}
		}
	}
	if !hasLoad {
		return nil
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			switch op := in.Op; {
			case op.Is(isa.Load|isa.Store) && !in.IsInlineAsm():
				events[in] = operation(f.Target, strings.ToLower(op.Name), nil)
			case strings.HasPrefix(op.Name, "S_WAIT") && !strings.HasSuffix(op.Name, "_soft"): // llc may drop those
				count, _ := in.Imm(max(len(op.Operands)-1, 0))
				events[in] = waitByNumber(f.Target, strings.ToLower(op.Name), int(count))
				hasWait = true
			}
		}
	}
	if !hasWait {
		return nil
	}
	return events
}

// operation returns the events of a memory instruction that may write results.
func operation(t *isa.Target, mnemonic string, results []int) []event {
	family, name, _ := strings.Cut(mnemonic, "_")
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	if !has("load", "read", "atomic", "rtn", "permute", "swizzle", "sample", "gather", "memtime", "memrealtime") {
		results = nil
	}
	const firstWithStoreCounter = 10
	switch family {
	case "global", "scratch", "buffer", "tbuffer":
		isLoad := has("load") && !has("async")
		isStore := has("store", "atomic") && t.Generation < firstWithStoreCounter
		return []event{{queue: vectorQueue, isOrdered: isLoad || isStore, results: results}}
	case "flat": // the address decides which queue it joins
		return []event{{queue: vectorQueue, results: results}, {queue: ldsQueue, results: results}}
	case "image":
		if has("sample", "gather") {
			return []event{{queue: sampleQueue, isOrdered: true, results: results}}
		}
		return []event{{queue: vectorQueue, results: results}}
	case "ds":
		return []event{{queue: ldsQueue, isOrdered: !has("async"), results: results}}
	case "s":
		if has("load_", "atomic", "memtime", "memrealtime") {
			return []event{{queue: scalarQueue, results: results}}
		}
	}
	return nil
}

// queuesOf gives the queues that each counter covers.
var queuesOf = map[string][]queue{
	"vmcnt":     {vectorQueue, sampleQueue},
	"loadcnt":   {vectorQueue},
	"samplecnt": {sampleQueue},
	"lgkmcnt":   {ldsQueue, scalarQueue},
	"dscnt":     {ldsQueue},
	"kmcnt":     {scalarQueue},
	"idle":      {vectorQueue, sampleQueue, ldsQueue, scalarQueue},
}

func wait(counter string, left int) (events []event) {
	for _, q := range queuesOf[counter] {
		events = append(events, event{queue: q, isWait: true, left: left})
	}
	return events
}

// waitByNumber decodes a wait whose counts are packed in one integer.
func waitByNumber(t *isa.Target, mnemonic string, packed int) []event {
	field := func(lowest, bits int) int { return packed >> lowest & (1<<bits - 1) }
	switch mnemonic {
	case "s_wait_loadcnt_dscnt":
		return append(wait("loadcnt", field(8, 6)), wait("dscnt", field(0, 6))...)
	case "s_wait_storecnt_dscnt":
		return wait("dscnt", field(0, 6))
	case "s_waitcnt":
		vm := field(14, 2)<<4 | field(0, 4)
		lgkm := field(8, 6) // the top two bits are zero before gfx10
		if t.Generation >= 11 {
			vm, lgkm = field(10, 6), field(4, 6)
		}
		return append(wait("vmcnt", vm), wait("lgkmcnt", lgkm)...)
	}
	counter := mnemonic[strings.LastIndexByte(mnemonic, '_')+1:]
	return wait(counter, packed)
}
