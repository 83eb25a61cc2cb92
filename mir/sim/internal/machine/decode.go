package machine

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An action is what an instruction does to a wave.
type action = func(*wave)

func nothing(*wave) {}

// A decoder turns one instruction into its action.
type decoder struct {
	*machine
	*instr
	// name is the opcode without its lower-case words, which are in variants:
	// V_ADD_F16_t16_e64 is V_ADD_F16, with t16 and e64.
	name     string
	variants []string
}

func (m *machine) decode(in *instr) {
	d := m.newDecoder(in, in.Op.Name)
	run := d.action()
	if run == nil {
		fail("mirra cannot run %s: it has no semantics for that opcode", in.Op.Name)
	}
	if m.Noise != 0 {
		run = d.scramblingKills(run)
	}
	if in.wholeWave {
		run = inWholeWave(run)
	}
	if m.Trace != nil {
		run = d.traced(run)
	}
	in.run = run
}

func (m *machine) newDecoder(in *instr, opcode string) *decoder {
	d := &decoder{machine: m, instr: in}
	var words []string
	for word := range strings.SplitSeq(opcode, "_") {
		if word != "" && word[0] >= 'a' {
			d.variants = append(d.variants, word)
		} else {
			words = append(words, word)
		}
	}
	d.name = strings.Join(words, "_")
	return d
}

// action asks each family of instructions in turn, and returns nil if none knows the opcode.
func (d *decoder) action() action {
	families := []func() action{
		d.move, d.spill, d.control, d.callOrReturn, d.structuredControl, d.inlineAsm, d.indexedMove,
		d.crossThread, d.memoryAccess, d.matrix, d.scalarALU, d.vectorALU,
	}
	for _, family := range families {
		if run := family(); run != nil {
			return run
		}
	}
	return nil
}

func (d *decoder) has(variant string) bool { return slices.Contains(d.variants, variant) }

// hasWord reports whether a word stands between the underscores of the name.
func (d *decoder) hasWord(word string) bool { return strings.Contains("_"+d.name+"_", "_"+word+"_") }

func (d *decoder) target() *isa.Target { return d.function.Target }

func (d *decoder) at(i int) *mir.Operand {
	if i < 0 || i >= len(d.Ops) {
		fail("%s has too few operands", d.Op.Name)
	}
	return &d.Ops[i]
}

// imm returns an operand that must be a number.
func (d *decoder) imm(i int) int64 {
	d.at(i)
	n, ok := d.Imm(i)
	if !ok {
		fail("expected a number in the place of %s", d.OperandText(i))
	}
	return n
}

// isValue reports whether the opcode takes a register at an index, rather than a field of its encoding.
func (d *decoder) isValue(i int) bool {
	return i < len(d.Op.Operands) && (d.Op.Operands[i].Class != nil || d.Ops[i].IsReg())
}

func (d *decoder) operand(i int) *operand {
	switch o := d.at(i); o.Kind {
	case mir.Virtual:
		return d.function.virtualOperand(o)
	case mir.Physical:
		return d.physical(o.Phys)
	case mir.Immediate:
		return d.constant(uint64(d.imm(i)))
	case mir.StackRef:
		return &operand{kind: frameAddress, width: 1, value: uint64(d.function.objects[o.StackID()].offset)}
	}
	return d.symbolic(i)
}

// implicit returns the instruction's implicit results, or its implicit sources.
// It leaves out exec and the mode, which nearly every instruction has.
func (d *decoder) implicit(results bool) []*operand {
	var list []*operand
	for i := range d.Ops {
		o := &d.Ops[i]
		if o.Is(mir.Implicit) && o.Is(mir.Def) == results && o.IsReg() && !isAmbient(o) {
			list = append(list, d.operand(i))
		}
	}
	return list
}

func isAmbient(o *mir.Operand) bool {
	return o.Kind == mir.Physical && o.Is(mir.Implicit) && (o.Phys.IsExec() || o.Phys.Base == isa.Mode)
}

func (d *decoder) physical(r isa.Reg) *operand {
	if r.Base.General() && !r.Base.IsVCC() {
		d.function.checkCeiling(r)
		return physicalOperand(r)
	}
	name, high := strings.CutSuffix(r.String(), "_hi")
	var value uint64
	switch strings.TrimSuffix(name, "_lo") {
	case "sgpr_null", "sgpr_null64", "sgpr_null128", "sgpr_null256":
	case "src_shared_base":
		value = sharedAperture
	case "src_private_base", "src_flat_scratch_base":
		value = privateAperture
	case "src_scc":
		return physicalOperand(isa.Reg{Base: isa.SCC, Width: 1})
	case "src_shared_limit", "src_private_limit", "src_execz", "src_vccz", "lds_direct":
		fail("mirra does not model %s", r.MIR())
	default:
		return physicalOperand(r)
	}
	if high {
		value >>= 32
	}
	o := d.constant(value)
	o.width = int(r.Width)
	return o
}

func vcc() *operand { return physicalOperand(isa.Reg{Base: isa.VCCLo, Width: 2}) }

func execRegister() *operand { return physicalOperand(isa.Reg{Base: isa.ExecLo, Width: 2}) }

// blockStart returns where in the function's code the block that an operand names starts.
func (d *decoder) blockStart(i int) int {
	if d.at(i).Kind != mir.BlockRef {
		fail("expected a block in the place of %s", d.OperandText(i))
	}
	return d.function.starts[d.Ops[i].Block()]
}

// tiedSource returns the operand that is tied to the first result, or else that result.
// Before allocation the two may differ, and what the instruction leaves alone comes from the source.
func (d *decoder) tiedSource() *operand {
	for i := range d.Ops {
		if def, tied := d.Ops[i].TiedTo(); tied && def == 0 {
			return d.operand(i)
		}
	}
	return d.operand(0)
}

// sequence runs actions one after another.
func sequence(actions ...action) action {
	return func(w *wave) {
		for _, run := range actions {
			run(w)
		}
	}
}
