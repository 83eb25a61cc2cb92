package irhint

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// A valueType is a scalar, or a vector of them.
type valueType struct {
	lanes   int // 0 for a scalar
	bits    int // of one element
	pointer bool
	suffix  string // as in an intrinsic's name: v4f32
}

func parseType(text string) (t valueType, ok bool) {
	element := squeeze(text)
	if inner, isVector := strings.CutPrefix(element, "<"); isVector {
		var count string
		count, element, _ = strings.Cut(strings.TrimSuffix(inner, ">"), "x")
		n, err := strconv.ParseUint(count, 10, 16)
		if err != nil || n == 0 {
			return t, false
		}
		t.lanes, t.suffix = int(n), "v"+count
	}
	name := element
	switch space := strings.TrimSuffix(strings.TrimPrefix(element, "ptraddrspace("), ")"); {
	case element == "half":
		t.bits, name = 16, "f16"
	case element == "bfloat":
		t.bits, name = 16, "bf16"
	case element == "float":
		t.bits, name = 32, "f32"
	case element == "double":
		t.bits, name = 64, "f64"
	case element == "fp128":
		t.bits, name = 128, "f128"
	case element == "ptr":
		t.bits, t.pointer, name = 64, true, "p0"
	case strings.HasPrefix(element, "ptraddrspace("):
		// Fat buffer pointers are not in the table: llc splits them before selection.
		t.bits = map[string]int{"0": 64, "1": 64, "2": 32, "3": 32, "4": 64, "5": 32, "6": 32, "8": 128}[space]
		t.pointer, name = true, "p"+space
	case strings.HasPrefix(element, "i"):
		n, _ := strconv.ParseUint(element[1:], 10, 15)
		t.bits = int(n)
	}
	t.suffix += name
	return t, t.bits > 0
}

func (t valueType) size() int { return max(t.lanes, 1) * t.bits }

// width returns the registers in the narrowest tuple that holds t, or 0.
func (t valueType) width() int {
	for n := (t.size() + 31) / 32; n <= isa.MaxWidth; n++ {
		if isa.IsTupleWidth(n) {
			return n
		}
	}
	return 0
}

func integers(lanes, bits int) string {
	if lanes == 0 {
		return fmt.Sprintf("i%d", bits)
	}
	return fmt.Sprintf("<%d x i%d>", lanes, bits)
}

// A conversion is an instruction, as a format that takes the operand.
type conversion struct{ there, back string }

// toDwords returns the steps that bring a value to a type that inline assembly
// accepts in every bank, and that type.
func (t valueType) toDwords(from string) (steps []conversion, carried string) {
	cast := func(there, back, to string) {
		if squeeze(from) != squeeze(to) {
			steps = append(steps, conversion{there + " " + from + " %s to " + to, back + " " + to + " %s to " + from})
			from = to
		}
	}
	if t.pointer {
		// It stays a pointer, which keeps its address space known. llc cannot pass a
		// buffer resource to inline assembly.
		if t.lanes == 0 && t.bits <= 64 {
			return nil, from
		}
		cast("ptrtoint", "inttoptr", integers(t.lanes, t.bits))
	}
	size, padded := t.size(), 32*t.width()
	piece := min(size&-size, 32)
	switch {
	case size == padded:
	case piece >= 8: // padding with undef, unlike zext, takes no instruction
		cast("bitcast", "bitcast", integers(size/piece, piece))
		wide := integers(padded/piece, piece)
		steps = append(steps, conversion{shuffle(from, size/piece, padded/piece), shuffle(wide, size/piece, size/piece)})
		from = wide
	default:
		cast("bitcast", "bitcast", integers(0, size))
		cast("zext", "trunc", integers(0, padded))
	}
	if padded == 32 {
		cast("bitcast", "bitcast", "i32")
	} else {
		cast("bitcast", "bitcast", integers(padded/32, 32))
	}
	return steps, from
}

// shuffle keeps the first lanes of a vector, and fills up with undef. Poison
// would spread to the rest of its dword.
func shuffle(vector string, keep, lanes int) string {
	mask := make([]string, lanes)
	for i := range mask {
		mask[i] = "i32 " + strconv.Itoa(min(i, keep))
	}
	return fmt.Sprintf("shufflevector %s %%s, %[1]s undef, <%d x i32> <%s>", vector, lanes, strings.Join(mask, ", "))
}
