package machine

import (
	"slices"

	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// A field is some bits of a dword. The zero field is all of it.
type field struct{ shift, size int }

var (
	lowHalf  = field{0, 16}
	highHalf = field{16, 16}
)

func (f field) mask() uint32 { return (1<<f.size - 1) << f.shift }

// A source is an operand of a vector operation, with its modifiers.
type source struct {
	*operand
	first      int // the dword at which it starts
	bits       int // of its type
	field      field
	signExtend bool
	abs, neg   bool
}

// What becomes of the bits of a result's dword outside its field.
type filler uint8

const (
	fillZeros filler = iota
	fillSign         // above the field; zeros below
	fillOld
)

// A result is where a vector operation writes.
type result struct {
	*operand          // nil for a comparison
	old      *operand // what stays where nothing is written
	first    int
	field    field
	filler   filler
}

// An operation is a decoded vector instruction, or half of a dual or packed one.
type operation struct {
	*alu.Op
	options  alu.Options
	sources  []source
	result   result
	maskIn   *operand
	masksOut []*operand
	dpp      *dpp
	uniform  bool // it has a scalar result, and ignores exec
}

// A workspace holds an operation's values between its reading and its writing.
type workspace struct {
	args    alu.Args
	sources [3][2]alu.Row
	results [2]alu.Row
	direct  bool // the operation wrote straight to its register
}

// action returns the quickest way to run an operation. Most integer instructions
// have no modifiers, and can go from registers straight to a register.
func (op *operation) action(m *machine) action {
	modified := func(s source) bool { return s.field != field{} || s.abs || s.neg }
	if op.OnRows == nil || op.dpp != nil || op.uniform || op.result.field != (field{}) ||
		op.result.kind != vector || slices.ContainsFunc(op.sources, modified) {
		return op.runAlone
	}
	in := [3]*operand{m.constant(0), m.constant(0), m.constant(0)}
	for i := range op.sources {
		in[i] = op.sources[i].operand
	}
	run, out := op.OnRows, op.result.operand
	return func(w *wave) {
		spare := &w.work[0].sources
		a, b, c := w.firstRow(in[0], &spare[0][0]), w.firstRow(in[1], &spare[1][0]), w.firstRow(in[2], &spare[2][0])
		to, awake := w.vectorAt(out.set, out.index), w.exec()
		if awake == w.allThreads {
			run(alu.NewRows(to, a, b, c))
			return
		}
		all := &w.work[0].results[0]
		run(alu.NewRows(all, a, b, c))
		w.merge(to, all, awake)
	}
}

func (op *operation) runAlone(w *wave) {
	op.compute(w, &w.work[0], true)
	op.commit(w, &w.work[0])
}

// together returns an action in which both operations read before either writes.
func together(first, second *operation) action {
	return func(w *wave) {
		first.compute(w, &w.work[0], false)
		second.compute(w, &w.work[1], false)
		first.commit(w, &w.work[0])
		second.commit(w, &w.work[1])
	}
}

func (op *operation) compute(w *wave, work *workspace, mayWrite bool) {
	x := &work.args
	x.Active = w.exec()
	if op.uniform {
		x.Active = 1
	}
	for i := range op.sources {
		x.Src[i] = op.sources[i].fetch(w, &work.sources[i])
	}
	for i := len(op.sources); i < len(x.Src); i++ {
		x.Src[i] = alu.Value{Lo: &w.zeros}
	}
	if op.dpp != nil {
		x.Active = op.dpp.shuffle(w, &x.Src[0], &work.sources[0])
	}
	if op.maskIn != nil {
		x.Mask = w.mask(op.maskIn)
	}
	x.Options = op.options
	x.Flush = w.flushesDenormals

	r := &op.result
	work.direct = mayWrite && x.Active == w.allThreads && r.operand != nil && r.field == field{}
	x.Dst = alu.Value{Lo: &work.results[0]}
	if work.direct {
		x.Dst.Lo = w.vector(r.operand, r.first)
	}
	if op.Dst.Bits == 64 {
		x.Dst.Hi = &work.results[1]
		if work.direct {
			x.Dst.Hi = w.vector(r.operand, r.first+1)
		}
	}
	op.Run(x)
}

func (op *operation) commit(w *wave, work *workspace) {
	x, r := &work.args, &op.result
	switch {
	case work.direct || r.operand == nil:
	case op.uniform:
		w.setUniform(r.operand, 0, x.Dst.Lo[0])
	default:
		r.write(w, r.first, x.Dst.Lo, x.Active)
		if x.Dst.Hi != nil {
			r.write(w, r.first+1, x.Dst.Hi, x.Active)
		}
	}
	for _, o := range op.masksOut {
		if op.uniform {
			w.setSCC(x.Mask&1 == 1)
		} else {
			w.setMask(o, x.Mask&x.Active)
		}
	}
}

func (s *source) fetch(w *wave, spare *[2]alu.Row) alu.Value {
	value := alu.Value{Lo: w.row(s.operand, s.first, &spare[0])}
	if s.bits == 64 {
		value.Hi = w.row(s.operand, s.first+1, &spare[1])
	}
	if s.field != (field{}) {
		value.Lo = s.extract(value.Lo, &spare[0])
	}
	switch {
	case !s.abs && !s.neg:
	case s.bits == 64:
		value.Hi = s.changeSign(value.Hi, &spare[1], 1<<31)
	default:
		value.Lo = s.changeSign(value.Lo, &spare[0], 1<<(s.bits-1))
	}
	return value
}

func (s *source) extract(from, to *alu.Row) *alu.Row {
	above, unused := (32-s.field.shift-s.field.size)&31, (32-s.field.size)&31
	for t := range to {
		if s.signExtend {
			to[t] = uint32(int32(from[t]<<above) >> unused)
		} else {
			to[t] = from[t] << above >> unused
		}
	}
	return to
}

func (s *source) changeSign(from, to *alu.Row, sign uint32) *alu.Row {
	var cleared, flipped uint32
	if s.abs {
		cleared = sign
	}
	if s.neg {
		flipped = sign
	}
	for t := range to {
		to[t] = from[t]&^cleared ^ flipped
	}
	return to
}

// write gives the threads in written a dword of the result. DPP may leave out
// some that are awake, which get the old value.
func (r *result) write(w *wave, dword int, values *alu.Row, written uint64) {
	to, old := w.vector(r.operand, dword), w.vector(r.old, dword)
	if to != old {
		w.merge(to, old, w.exec())
	}
	if r.field == (field{}) {
		w.merge(to, values, written)
		return
	}
	mask := r.field.mask()
	unused := 32 - r.field.size
	for t := range alu.Threads(written) {
		value := values[t] << r.field.shift & mask
		switch r.filler {
		case fillSign:
			value = uint32(int32(values[t]<<unused)>>unused) << r.field.shift
		case fillOld:
			value |= to[t] &^ mask
		}
		to[t] = value
	}
}
