// Package asm reads the figures that llc prints with its assembly.
package asm

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/isa"
)

// A File is what llc printed for one module.
type File struct {
	Target *isa.Target
	Funcs  map[string]Func

	symbols *symbols
}

// A Func is the text of one function.
type Func struct {
	Code    string
	summary string // the symbols and comments after it
}

// Read splits assembly into its functions.
func Read(text string, target *isa.Target) *File {
	file := &File{Target: target, Funcs: map[string]Func{}, symbols: newSymbols(text, target)}
	for _, part := range strings.Split(text, "; -- Begin function ")[1:] {
		name, rest, _ := strings.Cut(part, "\n")
		code, summary, _ := strings.Cut(rest, "; -- End function")
		file.Funcs[name] = Func{code, summary}
	}
	return file
}

// Evaluate returns the value of a number, or of an expression over the file's symbols.
func (file *File) Evaluate(text string) (int, error) { return file.symbols.evaluate(text) }

// Field returns one of the comments that follow a function, such as "NumVgprs".
func (f Func) Field(key string) (string, bool) {
	_, rest, ok := strings.Cut(f.summary, "\n; "+key+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value, ok
}

// definition returns the expression for one of a function's symbols, such as "num_vgpr".
func (f Func) definition(key string) string {
	for line := range strings.SplitSeq(f.summary, "\n") {
		name, expression, _ := strings.Cut(line, ", ")
		if strings.HasPrefix(name, "\t.set ") && strings.HasSuffix(strings.TrimSuffix(name, `"`), "."+key) {
			return expression
		}
	}
	return ""
}

// Resources are what a function takes, with its callees.
type Resources struct {
	Used         [isa.NumBanks]int // the highest register, plus one
	TotalSGPRs   int
	Occupancy    int // 0 unless it is a kernel
	ScratchBytes int
	FrameBytes   int // its own part of those
	BankSwitches int
	Callees      []string
	CallsUnknown bool
}

// calleeSymbol matches a function's count of VGPRs. A local one has a prefix.
var calleeSymbol = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:\.L)?([^"]+)\.num_vgpr"|(?:\.L)?([^\s(,"]+)\.num_vgpr`)
})

// Resources returns those of the function with some name.
func (file *File) Resources(name string) (r Resources, err error) {
	f, ok := file.Funcs[name]
	if !ok {
		return r, fmt.Errorf("the assembly has no figures for %s", name)
	}
	total, _ := f.Field("TotalNumSgprs")
	waves, _ := f.Field("Occupancy")
	scratch, _ := f.Field("ScratchSize")
	frame, _, _ := strings.Cut(f.definition("private_seg_size"), "+")
	r.FrameBytes, _ = strconv.Atoi(frame) // without a number it has only callees
	for _, figure := range []struct {
		value *int
		text  string
	}{
		{&r.Used[isa.VGPR], f.definition("num_vgpr")},
		{&r.Used[isa.AGPR], f.definition("num_agpr")},
		{&r.Used[isa.SGPR], f.definition("numbered_sgpr")},
		{&r.TotalSGPRs, total},
		{&r.Occupancy, cmp.Or(waves, "0")},
		{&r.ScratchBytes, scratch},
	} {
		if *figure.value, err = file.Evaluate(figure.text); err != nil {
			return r, err
		}
	}
	// A kernel's count also covers the registers that the hardware fills.
	if vgprs, ok := f.Field("NumVgprs"); ok {
		if r.Used[isa.VGPR], err = file.Evaluate(vgprs); err != nil {
			return r, err
		}
	}
	r.BankSwitches = strings.Count(f.Code, "\ts_set_vgpr_msb")
	r.CallsUnknown = strings.Contains(f.definition("num_vgpr"), "amdgpu.max_num_vgpr")
	for _, match := range calleeSymbol().FindAllStringSubmatch(f.definition("num_vgpr"), -1) {
		r.Callees = append(r.Callees, match[1]+match[2])
	}
	return r, nil
}
