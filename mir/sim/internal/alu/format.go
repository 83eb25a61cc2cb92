package alu

import (
	"encoding/binary"
	"math"
	"strconv"
)

// String returns a name such as "f32".
func (t Type) String() string { return [...]string{"u", "i", "f", "bf"}[t.Kind] + strconv.Itoa(t.Bits) }

// Bytes returns the size of a number.
func (t Type) Bytes() int { return t.Bits / 8 }

// Load returns the bits of the number at the start of some memory.
func (t Type) Load(data []byte) uint64 {
	var bytes [8]byte
	copy(bytes[:t.Bytes()], data)
	return binary.LittleEndian.Uint64(bytes[:])
}

// Format spells a number in decimal.
func (t Type) Format(x uint64) string {
	switch t.Kind {
	case Unsigned:
		return strconv.FormatUint(x&t.Mask(), 10)
	case Signed:
		return strconv.FormatInt(t.Int(x), 10)
	}
	const longestPlain = 1e15
	f, style := t.Float(x), byte('g')
	if f == math.Trunc(f) && math.Abs(f) < longestPlain {
		style = 'f'
	}
	return strconv.FormatFloat(f, style, -1, max(t.Bits, 32))
}
