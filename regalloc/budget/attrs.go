package budget

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// The attributes that split a unified file between VGPRs and AGPRs.
const (
	AGPRAlloc      = "amdgpu-agpr-alloc"
	accumOffsetKey = "amdgpu-accum-offset"
)

// An attr is one of the function attributes that bear on a budget.
type attr uint8

const (
	groupSize attr = iota
	wavesPerEU
	ldsSize
	numVGPR
	numSGPR
	agprAlloc
	accumOffset
	dynamicBlock
	attrCount
)

// attrSyntax gives each attribute's key and how many numbers it takes.
var attrSyntax = [attrCount]struct {
	key, form    string
	fewest, most int
}{
	groupSize:    {"amdgpu-flat-work-group-size", "MIN,MAX", 2, 2},
	wavesPerEU:   {"amdgpu-waves-per-eu", "MIN or MIN,MAX", 1, 2},
	ldsSize:      {"amdgpu-lds-size", "MIN or MIN,MAX", 1, 2},
	numVGPR:      {"amdgpu-num-vgpr", "N", 1, 1},
	numSGPR:      {"amdgpu-num-sgpr", "N", 1, 1},
	agprAlloc:    {AGPRAlloc, "MIN or MIN,MAX", 1, 2},
	accumOffset:  {accumOffsetKey, "N", 1, 1},
	dynamicBlock: {"amdgpu-dynamic-vgpr-block-size", "N", 1, 1},
}

// unbounded is above every register count, yet safe to double.
const unbounded = 1 << 29

// A value is the numbers in an attribute. The zero value is an absent attribute.
type value struct{ count, first, second int }

func one(n int) value    { return value{1, n, 0} }
func two(a, b int) value { return value{2, a, b} }

func (v value) present() bool { return v.count > 0 }

func (v value) secondOr(otherwise int) int {
	if v.count < 2 {
		return otherwise
	}
	return v.second
}

func (v value) String() string {
	if v.count < 2 {
		return strconv.Itoa(v.first)
	}
	return fmt.Sprintf("%d,%d", v.first, v.second)
}

// with writes the attribute as IR does.
func (a attr) with(v value) string { return `"` + attrSyntax[a].key + `"="` + v.String() + `"` }

// read returns f's value for a, or an error where llc would give one.
func (a attr) read(f *llvmir.Func) (value, error) {
	syntax := attrSyntax[a]
	text, ok := f.Attr(syntax.key)
	if !ok {
		return value{}, nil
	}
	first, second, _ := strings.Cut(text, ",")
	var v value
	var secondOK bool
	v.first, ok = number(first)
	if v.count = 1; strings.TrimSpace(second) != "" {
		v.second, secondOK = number(second)
		v.count, ok = 2, ok && secondOK
	}
	if !ok || v.count < syntax.fewest || v.count > syntax.most {
		return value{}, diag.Errorf(f.AttrPos(syntax.key), "%q of function %s must be %s, in whole numbers, but is %q", syntax.key, f.Name, syntax.form, text)
	}
	return v, nil
}

func number(text string) (int, bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 0, 32)
	return int(min(n, unbounded)), err == nil
}

func roundUp(n, step int) int   { return ceilDiv(n, step) * step }
func roundDown(n, step int) int { return n / step * step }
func ceilDiv(n, d int) int      { return (n + d - 1) / d }
