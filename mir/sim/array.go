package sim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// An Array is a kernel's argument, or what a buffer holds after a run.
type Array struct {
	Type   string // i8 to i64, u8 to u64, f16, bf16, f32 or f64
	Data   []byte // little-endian
	Scalar bool   // one number, passed by value
}

// maxArrayBytes leaves room for a run's copy of a buffer.
const maxArrayBytes = maxMemory / 4

// ParseArgs reads arguments such as i32:5, f32[64]:iota and u8[3]:1,2,3. A buffer
// is filled with one number, a list, iota, random or @FILE. The seed chooses the
// random numbers, and read, which may be nil, returns a file's list.
func ParseArgs(specs []string, seed uint64, read func(name string) (string, error)) ([]Array, error) {
	syntax := regexp.MustCompile(`(?s)^(\w+)(?:\[(\d+)\])?:(.+)$`)
	var args []Array
	total := 0
	for i, spec := range specs {
		parts := syntax.FindStringSubmatch(spec)
		if parts == nil {
			return nil, fmt.Errorf("bad argument %.60q: expected TYPE:NUMBER or TYPE[N]:FILL", spec)
		}
		a := Array{Type: parts[1], Scalar: parts[2] == ""}
		err := a.allocate(parts[2], maxArrayBytes-total)
		if err == nil {
			err = a.fill(parts[3], memory.Hash(seed, uint64(i)), read)
		}
		if err != nil {
			return nil, fmt.Errorf("bad argument %.60q: %w", spec, err)
		}
		args = append(args, a)
		total += len(a.Data)
	}
	return args, nil
}

func (a Array) elementType() (alu.Type, error) {
	t, ok := alu.ParseType(strings.ToUpper(a.Type))
	if !ok || t.String() != a.Type {
		return t, fmt.Errorf("the type %q is not one of i8 to i64, u8 to u64, f16, bf16, f32 and f64", a.Type)
	}
	return t, nil
}

func (a *Array) allocate(length string, room int) error {
	t, err := a.elementType()
	if err != nil {
		return err
	}
	count := 1
	if !a.Scalar {
		count, _ = strconv.Atoi(length) // saturates
	}
	if count > room/t.Bytes() {
		return fmt.Errorf("the buffers are larger than the limit of %d MiB", maxArrayBytes>>20)
	}
	a.Data = make([]byte, count*t.Bytes())
	return nil
}

func (a *Array) fill(how string, seed uint64, read func(name string) (string, error)) error {
	t, _ := a.elementType()
	count := len(a.Data) / t.Bytes()
	var element func(i int) uint64
	switch {
	case how == "iota" && t.IsFloat():
		element = func(i int) uint64 { return t.Round(float64(i)) }
	case how == "iota":
		element = func(i int) uint64 { return uint64(i) }
	case how == "random" && t.IsFloat(): // from -1 to 1
		element = func(i int) uint64 { return t.Round(math.Ldexp(float64(int64(memory.Hash(seed, uint64(i)))), -63)) }
	case how == "random":
		element = func(i int) uint64 { return memory.Hash(seed, uint64(i)) }
	default:
		list, err := parseList(t, how, read)
		if err != nil {
			return err
		}
		if len(list) != 1 && len(list) != count {
			return fmt.Errorf("expected one number or %d, but there are %d", count, len(list))
		}
		element = func(i int) uint64 { return list[i%len(list)] }
	}
	var bytes [8]byte
	for i := range count {
		binary.LittleEndian.PutUint64(bytes[:], element(i))
		copy(a.Data[i*t.Bytes():], bytes[:t.Bytes()])
	}
	return nil
}

func parseList(t alu.Type, text string, read func(name string) (string, error)) ([]uint64, error) {
	if name, isFile := strings.CutPrefix(text, "@"); isFile {
		if read == nil {
			return nil, errors.New("files cannot be read here")
		}
		var err error
		if text, err = read(name); err != nil {
			return nil, err
		}
	}
	var list []uint64
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",[]\uFEFF", r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		bits, err := parseNumber(t, word)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a number that fits %s", word, t)
		}
		list = append(list, bits)
	}
	return list, nil
}

// parseNumber takes an integer with either sign, so long as its bits fit.
func parseNumber(t alu.Type, word string) (uint64, error) {
	if t.IsFloat() {
		f, err := strconv.ParseFloat(word, 64)
		return t.Round(f), err
	}
	base := 10
	if strings.Contains(word, "0x") {
		base = 0
	}
	if strings.HasPrefix(word, "-") {
		n, err := strconv.ParseInt(word, base, t.Bits)
		return uint64(n), err
	}
	return strconv.ParseUint(word, base, t.Bits)
}

// join spells each element, between separators.
func (a Array) join(separator string, spell func(t alu.Type, bits uint64) string) string {
	t, err := a.elementType()
	if err != nil {
		return ""
	}
	var text strings.Builder
	for at := 0; at+t.Bytes() <= len(a.Data); at += t.Bytes() {
		if at > 0 {
			text.WriteString(separator)
		}
		text.WriteString(spell(t, t.Load(a.Data[at:])))
	}
	return text.String()
}

// String gives the type, the length and the numbers: "i32[3] 1 2 3".
func (a Array) String() string {
	t, _ := a.elementType()
	head := fmt.Sprintf("%s[%d] ", a.Type, len(a.Data)/max(t.Bytes(), 1))
	return strings.TrimSpace(head + a.join(" ", alu.Type.Format))
}

// MarshalJSON writes a list of numbers. Floats are exact. JSON has no NaN or infinity, so those are strings.
func (a Array) MarshalJSON() ([]byte, error) {
	list := a.join(",", func(t alu.Type, bits uint64) string {
		switch f := t.Float(bits); {
		case !t.IsFloat():
			return t.Format(bits)
		case math.IsNaN(f) || math.IsInf(f, 0):
			return strconv.Quote(t.Format(bits))
		default:
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
	})
	return []byte("[" + list + "]"), nil
}
