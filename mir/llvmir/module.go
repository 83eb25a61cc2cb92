// Package llvmir is a light reader and editor of textual LLVM IR, on its own or
// embedded in a MIR file.
//
// Parse reads the outline only: the triple, function headers, attributes and
// the places of globals. A function's body is scanned when Body asks for it.
// Edits are collected and applied by WriteTo, which keeps all other text as it
// is. The package does not validate IR; that is LLVM's job.
package llvmir

import (
	"slices"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/mir/diag"
)

// A Module is the outline of an IR module.
type Module struct {
	Triple string
	Funcs  []*Func // definitions and declarations, in input order

	src    diag.Source
	text   string // src.Text cut at the module's end, so offsets are the file's
	start  int
	tail   int    // where added lines go
	indent string // of the first line, which in YAML sets that of the block

	funcs   map[string]*Func
	globals []global
	groups  map[int][]Attr
	types   map[string]int // offset of each named type's definition

	moved       map[*Func]*Func // what is written in the place of each function
	added       []string        // lines of new globals
	globalNames map[string]bool

	indexLines sync.Once
	lineStarts []int

	scan      sync.Mutex // guards what is worked out on demand
	layouts   map[string]layout
	registers map[string]string
	usesKnown bool

	nodes      map[string]int // offset of each metadata node's definition
	nodeFields map[string]map[string]string
	nextNode   int
}

type span struct{ start, end int }

// A global is a variable or an alias. Its span starts at the name.
type global struct {
	name string
	span
}

// An Attr is a function attribute: "key"="value", "key", or a keyword such as
// nounwind or memory(none), whose value is what its parentheses hold.
type Attr struct {
	Key, Value string
	text       string
	offset     int
}

// A Func is a function definition or declaration.
type Func struct {
	Name        string
	CallConv    string // as written, such as "amdgpu_kernel"; "" for the default
	Linkage     string // as written, such as "internal"; "" for external
	Declaration bool

	module    *Module
	ref       span // the name, with its @
	linkage   span // empty, but in the right place, if none is written
	comdat    span
	attrSpan  span
	bodySpan  span
	attrs     []Attr // shared with the attribute group until edited
	groupRefs []int
	whole     span
	edits     []edit // to the body, in ascending order

	attrsEdited, skipped, deleted bool
	body                          *Body
	addressTaken                  bool
}

// Func returns the function with the given name, or nil. m may be nil.
func (m *Module) Func(name string) *Func {
	if m == nil {
		return nil
	}
	return m.funcs[name]
}

// At returns the position of an offset that this package reported.
// Lines are indexed on first use, so that many warnings take linear time.
func (m *Module) At(offset int) diag.Pos {
	m.indexLines.Do(func() {
		for at := 0; at <= len(m.text); at = lineEnd(m.text, at) + 1 {
			m.lineStarts = append(m.lineStarts, at)
		}
	})
	line, _ := slices.BinarySearch(m.lineStarts, offset+1)
	start := m.lineStarts[line-1]
	pos := diag.Source{Name: m.src.Name, Text: m.src.Text[start:]}.At(offset - start)
	pos.Line = line
	return pos
}

// Module returns the module that holds f.
func (f *Func) Module() *Module { return f.module }

// Pos returns the position of f's name. f may be nil.
func (f *Func) Pos() diag.Pos {
	if f == nil {
		return diag.Pos{}
	}
	return f.module.At(f.ref.start)
}

// Attr returns the value of a function attribute, edits included. f may be nil.
func (f *Func) Attr(key string) (value string, ok bool) {
	if a := f.attr(key); a != nil {
		return a.Value, true
	}
	return "", false
}

// AttrPos returns where an attribute is written, or else f's position.
func (f *Func) AttrPos(key string) diag.Pos {
	if a := f.attr(key); a != nil && a.offset > 0 {
		return f.module.At(a.offset)
	}
	return f.Pos()
}

func (f *Func) attr(key string) *Attr {
	if f == nil {
		return nil
	}
	for i := len(f.attrs) - 1; i >= 0; i-- { // the last of two wins, as in LLVM
		if f.attrs[i].Key == key {
			return &f.attrs[i]
		}
	}
	return nil
}

// Mentions reports whether the text of f's body holds s.
func (f *Func) Mentions(s string) bool {
	return strings.Contains(f.module.text[f.bodySpan.start:f.bodySpan.end], s)
}

// IsKernel reports whether f is a compute kernel. f may be nil.
func (f *Func) IsKernel() bool {
	return f != nil && (f.CallConv == "amdgpu_kernel" || f.CallConv == "spir_kernel")
}

// IsShader reports whether f is the entry point of a graphics stage. f may be nil.
func (f *Func) IsShader() bool {
	if f == nil {
		return false
	}
	switch f.CallConv {
	case "amdgpu_vs", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs", "amdgpu_hs", "amdgpu_ls", "amdgpu_es":
		return true
	}
	return false
}

// IsEntry reports whether the hardware starts f, rather than a caller. f may be nil.
func (f *Func) IsEntry() bool { return f.IsKernel() || f.IsShader() }

// IsLocal reports whether other modules cannot name f.
func (f *Func) IsLocal() bool { return f.Linkage == "internal" || f.Linkage == "private" }

// IsReplaceable reports whether the linker may swap f's body for one that
// behaves differently.
func (f *Func) IsReplaceable() bool {
	return f.Linkage == "weak" || f.Linkage == "linkonce" || f.Linkage == "extern_weak"
}
