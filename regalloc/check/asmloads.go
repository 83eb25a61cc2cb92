package check

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc waits for its own loads, but knows nothing of one in inline assembly. A
// kernel may issue the load in one statement and wait in a later one. Until
// then the result's registers hold nothing to copy, and the data overwrites
// whatever is put there.

// A queue is a kind of memory operation that the hardware counts.
type queue uint8

const (
	vectorQueue queue = iota
	ldsQueue
	scalarQueue // the only one that returns data out of order
)

// A memoryEvent is an operation that joins a queue, or a wait for a queue.
type memoryEvent struct {
	queue   queue
	isWait  bool
	left    int   // a wait ends when at most this many operations are left
	results []int // the operands that a load in inline assembly writes
}

// waitsFor returns a wait on the counter that assembly calls by this name.
func waitsFor(counter string, left int) (waits []memoryEvent) {
	var queues []queue
	switch counter {
	case "vmcnt", "loadcnt", "samplecnt", "bvhcnt":
		queues = []queue{vectorQueue}
	case "lgkmcnt":
		queues = []queue{ldsQueue, scalarQueue}
	case "dscnt":
		queues = []queue{ldsQueue}
	case "kmcnt":
		queues = []queue{scalarQueue}
	case "idle":
		queues = []queue{vectorQueue, ldsQueue, scalarQueue}
	}
	for _, q := range queues {
		waits = append(waits, memoryEvent{queue: q, isWait: true, left: left})
	}
	return waits
}

// waitsOf decodes a wait instruction whose operand is a number.
func (c *checker) waitsOf(mnemonic string, bits int) []memoryEvent {
	field := func(low, width int) int { return bits >> low & (1<<width - 1) }
	switch generation := c.after.Target.Generation; {
	case mnemonic == "s_wait_loadcnt_dscnt":
		return slices.Concat(waitsFor("loadcnt", field(8, 6)), waitsFor("dscnt", field(0, 6)))
	case mnemonic == "s_wait_storecnt_dscnt":
		return waitsFor("dscnt", field(0, 6))
	case mnemonic != "s_waitcnt":
		return waitsFor(mnemonic[strings.LastIndexByte(mnemonic, '_')+1:], bits)
	case generation >= 11:
		return slices.Concat(waitsFor("vmcnt", field(10, 6)), waitsFor("lgkmcnt", field(4, 6)))
	case generation == 10:
		return slices.Concat(waitsFor("vmcnt", field(14, 2)<<4|field(0, 4)), waitsFor("lgkmcnt", field(8, 6)))
	}
	return slices.Concat(waitsFor("vmcnt", field(14, 2)<<4|field(0, 4)), waitsFor("lgkmcnt", field(8, 4)))
}

// eventsOf returns what one of AFTER's instructions does about memory.
func (c *checker) eventsOf(in *mir.Instr) []memoryEvent {
	switch op := in.Op; {
	case in.IsInlineAsm():
		return c.statementOf(in).events
	case op.Is(isa.Call): // a function starts by waiting for everything
		return waitsFor("idle", 0)
	case strings.HasPrefix(op.Name, "S_WAIT") && !strings.HasSuffix(op.Name, "_soft"): // llc may drop a soft wait
		bits, _ := in.Imm(max(len(op.Operands)-1, 0))
		return c.waitsOf(strings.ToLower(op.Name), int(bits))
	case op.Is(isa.DS):
		return []memoryEvent{{queue: ldsQueue}}
	case op.Is(isa.Flat | isa.Buffer | isa.Image):
		return []memoryEvent{{queue: vectorQueue}}
	}
	return nil
}

// An asmLoad is one result of a load in inline assembly.
type asmLoad struct {
	in    *mir.Instr
	reg   isa.Reg
	queue queue
}

// checkAsmLoads checks that the result of each load in inline assembly is left alone until its wait.
func (c *checker) checkAsmLoads() {
	if !c.after.hasAsm || !c.waitsForItself() {
		return
	}
	for _, b := range c.after.Blocks {
		for i, in := range b.Instrs {
			if !in.IsInlineAsm() || !c.reachable[b.Index] {
				continue
			}
			events := c.eventsOf(in)
			for k, event := range events {
				for _, operand := range event.results {
					load := asmLoad{in, in.Ops[operand].Phys, event.queue}
					if younger, pending := load.after(events[k+1:], 0); pending {
						c.follow(b, i+1, younger, c.watchAsmLoad(load))
					}
				}
			}
		}
	}
}

// waitsForItself reports whether the function has a wait of its own. If not, its
// author does not care when the loads arrive, or waits in a way that the checker cannot read.
func (c *checker) waitsForItself() bool {
	isWait := func(e memoryEvent) bool { return e.isWait }
	for _, b := range c.after.Blocks {
		for _, in := range b.Instrs {
			mayWait := in.IsInlineAsm() && strings.Contains(strings.ToLower(in.Text), "s_wait") ||
				strings.HasPrefix(in.Op.Name, "S_WAIT")
			if mayWait && slices.ContainsFunc(c.eventsOf(in), isWait) {
				return true
			}
		}
	}
	return false
}

// after counts the operations behind the load in its queue, and reports whether it is still pending.
func (l asmLoad) after(events []memoryEvent, younger int) (int, bool) {
	for _, e := range events {
		switch {
		case e.queue != l.queue:
		case e.isWait && e.left <= younger:
			return younger, false
		case !e.isWait && l.queue != scalarQueue:
			younger++
		}
	}
	return younger, true
}

func (c *checker) watchAsmLoad(load asmLoad) watcher {
	return func(in *mir.Instr, younger int) (int, bool) {
		events := c.eventsOf(in)
		younger, pending := load.after(events, younger)
		if !pending || c.emitsNothing(in) {
			return younger, pending
		}
		read := operandIn(in, load.reg, 0)
		written := operandIn(in, load.reg, mir.Def)
		switch {
		case read >= 0 && c.roleOf(&c.after, in) == anchor:
			return younger, false // the program itself takes the data to have arrived
		case read >= 0:
			c.failAsmLoad(load, in, read, "reads")
		case written >= 0 && !load.precedes(events, written):
			c.failAsmLoad(load, in, written, "writes")
		}
		return younger, read < 0 && written < 0
	}
}

// precedes reports whether the load is sure to arrive before one among the events writes an operand.
func (l asmLoad) precedes(events []memoryEvent, operand int) bool {
	return l.queue != scalarQueue && slices.ContainsFunc(events, func(e memoryEvent) bool {
		return e.queue == l.queue && slices.Contains(e.results, operand)
	})
}

// emitsNothing reports whether one of AFTER's instructions leaves no machine code.
func (c *checker) emitsNothing(in *mir.Instr) bool {
	switch {
	case in.IsInlineAsm():
		return !c.statementOf(in).hasCode
	case in.Op.Name == "COPY":
		return in.Ops[0].Phys == in.Ops[1].Phys
	}
	return in.Op.Is(isa.Meta|isa.Debug) || in.Op.Name == "BUNDLE"
}

// operandIn returns the index of a source (def is 0) or a result (def is mir.Def) that overlaps r, or -1.
func operandIn(in *mir.Instr, r isa.Reg, def mir.Flags) int {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Flags&mir.Def == def && overlap(o.Phys, r) && (def != 0 || !o.Is(mir.Undef)) {
			return i
		}
	}
	return -1
}

func (c *checker) failAsmLoad(load asmLoad, in *mir.Instr, operand int, verb string) {
	const format = "this %s %s %s before the wait for the load that the inline assembly at line %d issues into %s"
	d := c.after.errorAt(in, operand, format, in.Op.Name, verb, in.Ops[operand].Phys, load.in.Line, load.reg)
	c.fail(d.Notef(c.after.position(load.in, -1), "the load"))
}
