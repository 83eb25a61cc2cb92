package machine

import (
	"encoding/binary"
	"math/big"

	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// shownBytesPerWave is each wave's share of the shown space.
const shownBytesPerWave = 1 << 32

// show appends what the awake threads hold in some operands to the shown space,
// where a comparison finds it as it would a store.
func (w *wave) show(operands []*operand) {
	if w.exec() == 0 {
		return
	}
	var bytes [4]byte
	for _, o := range operands {
		for dword := range o.width {
			for t := range alu.Threads(w.exec()) {
				binary.LittleEndian.PutUint32(bytes[:], w.get(o, dword, t))
				w.store(location{w.shown, w.id*shownBytesPerWave + w.shownBytes + uint64(4*t)}, t, bytes[:])
			}
			w.shownBytes += rowBytes
		}
	}
}

// finish ends the wave, and notes its results.
func (w *wave) finish(results []*operand) {
	w.state = ended
	w.show(results)
	threads := product(w.Threads)
	for i, o := range results {
		if i == len(w.Results) {
			w.Results = append(w.Results, nil)
		}
		const bytesPerResult = 48
		w.charge(bytesPerResult * w.size)
		for len(w.Results[i]) < (w.number+1)*threads {
			w.Results[i] = append(w.Results[i], nil)
		}
		for t := range min(w.size, threads-w.first) {
			w.Results[i][w.number*threads+w.first+t] = w.wholeValue(o, t)
		}
	}
}

// wholeValue returns all the dwords of an operand in one thread, as one number.
func (w *wave) wholeValue(o *operand, thread int) *big.Int {
	var bytes []byte
	for dword := o.width - 1; dword >= 0; dword-- {
		bytes = binary.BigEndian.AppendUint32(bytes, w.get(o, dword, thread))
	}
	return new(big.Int).SetBytes(bytes)
}

// madeUpResults stands in for code that mirra cannot see. It reads the sources,
// and returns a function that writes results which depend on every one of them.
func (w *wave) madeUpResults(sources, results []*operand) (write func()) {
	var ofScalars uint64
	var ofVectors [alu.MaxThreads]uint64
	for _, o := range sources {
		for dword := range o.width {
			if o.kind != vector {
				ofScalars = memory.Hash(ofScalars, uint64(w.get(o, dword, 0)))
				continue
			}
			for t := range alu.Threads(w.exec()) {
				ofVectors[t] = memory.Hash(ofVectors[t], uint64(w.get(o, dword, t)))
			}
		}
	}
	return func() {
		for i, o := range results {
			w.generate(o, w.exec(), func(dword, thread int) uint32 {
				if o.kind != vector {
					return uint32(memory.Hash(ofScalars, uint64(i), uint64(dword)))
				}
				return uint32(memory.Hash(ofScalars, uint64(i), uint64(dword), ofVectors[thread], uint64(thread)))
			})
		}
	}
}
