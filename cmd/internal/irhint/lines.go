package irhint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// Lines turns places in IR into places in the user's files. Debug locations
// lead there; IR that has none is itself the user's file, and gets locations
// that name its own lines and emit nothing.
type Lines struct {
	Origin diag.Source // what the user named
	// Generated says that the IR was compiled from Origin, so its own lines mean nothing.
	Generated bool
	Dir       string                   // where relative names start
	Read      func(path string) string // returns another source file, or ""
	// Variable is that of the Module whose hints were found with these Lines, if any.
	Variable func(row int) string

	ir        *llvmir.Module
	synthetic bool
	unit      string // the added DICompileUnit
	file      string

	mu    sync.Mutex
	texts map[string][]string
}

// Use makes ir the module whose places are asked for.
func (l *Lines) Use(ir *llvmir.Module) {
	l.ir, l.unit = ir, ""
	l.synthetic = !l.Generated && !strings.Contains(ir.String(), "!dbg ")
}

// OfInstr returns the position of an instruction of f.
func (l *Lines) OfInstr(f *llvmir.Func, in llvmir.Instr) diag.Pos {
	if pos, ok := l.resolve(locations(l.ir, in.Debug)); ok {
		return pos
	}
	if l.Generated {
		return l.OfFunc(f.Name)
	}
	return l.ir.At(in.Start)
}

// OfFunc returns the position of a function, or else just the file.
func (l *Lines) OfFunc(name string) diag.Pos {
	if f := l.ir.Func(name); f != nil {
		if pos, ok := l.resolve(locations(l.ir, f.Debug())); ok {
			return pos
		}
		if !l.Generated {
			return f.Pos()
		}
	}
	return diag.Pos{File: l.Origin.Name}
}

// OfLocation resolves a debug location in a later form of the module. Code that
// was inlined from a header counts as being where the user's file calls it.
func (l *Lines) OfLocation(ir *llvmir.Module, ref string) (diag.Pos, bool) {
	if ir == nil {
		return diag.Pos{}, false
	}
	chain := locations(ir, ref)
	own := slices.IndexFunc(chain, func(at llvmir.Location) bool { return l.name(at) == l.Origin.Name })
	return l.resolve(chain[max(own, 0):])
}

func (l *Lines) name(at llvmir.Location) string {
	isHere := at.Directory == "" || at.Directory == "." || at.Directory == l.Dir && !filepath.IsAbs(l.Origin.Name)
	if filepath.IsAbs(at.File) || isHere {
		return at.File
	}
	return filepath.Join(at.Directory, at.File)
}

// locations returns a place and the calls that it was inlined into. It leaves out
// the call from an OpenCL kernel to its twin, which the user did not write.
func locations(ir *llvmir.Module, ref string) []llvmir.Location {
	chain := ir.Locations(ref)
	if last := len(chain) - 1; last > 0 && chain[last].Func == chain[last-1].Func {
		return chain[:last]
	}
	return chain
}

// resolve returns the first place of a chain, with the calls that it was inlined into.
func (l *Lines) resolve(chain []llvmir.Location) (diag.Pos, bool) {
	if len(chain) == 0 || chain[0].Line <= 0 {
		return diag.Pos{}, false
	}
	pos := l.position(chain[0])
	if caller, ok := l.resolve(chain[1:]); ok {
		pos.Caller = &caller
	}
	return pos, true
}

func (l *Lines) position(at llvmir.Location) diag.Pos {
	pos := diag.Pos{File: l.name(at), Line: at.Line, Col: at.Col}
	l.mu.Lock()
	defer l.mu.Unlock()
	lines, ok := l.texts[pos.File]
	if !ok {
		text := l.Origin.Text
		if pos.File != l.Origin.Name || text == "" {
			text = l.Read(pos.File)
		}
		if lines = strings.Split(text, "\n"); l.texts == nil {
			l.texts = map[string][]string{}
		}
		l.texts[pos.File] = lines
	}
	if pos.Line <= len(lines) {
		pos.Source = strings.TrimSuffix(lines[pos.Line-1], "\r")
	}
	return pos
}

// addScope gives f a DISubprogram and returns it, if locations are to be added.
func (l *Lines) addScope(f *llvmir.Func) string {
	if !l.synthetic || f.Declaration {
		return ""
	}
	if l.unit == "" {
		hasVersion := strings.Contains(l.Origin.Text, `!"Debug Info Version"`)
		l.file = l.ir.AddNode(fmt.Sprintf(`!DIFile(filename: %s, directory: "")`, llvmir.Quote(l.Origin.Name)))
		l.unit = l.ir.AddNode(fmt.Sprintf("distinct !DICompileUnit(language: DW_LANG_C, file: %s, emissionKind: NoDebug)", l.file))
		l.ir.AddLine("!llvm.dbg.cu = !{" + l.unit + "}")
		if !hasVersion {
			l.ir.AddLine("!llvm.module.flags = !{" + l.ir.AddNode(`!{i32 2, !"Debug Info Version", i32 3}`) + "}")
		}
	}
	scope := l.ir.AddNode(fmt.Sprintf("distinct !DISubprogram(file: %s, line: %d, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: %s)",
		l.file, f.Pos().Line, l.unit))
	f.Attach("!dbg " + scope)
	return scope
}

func (l *Lines) spell(in llvmir.Instr, scope string) string {
	const maxColumn = 1<<16 - 1
	pos := l.ir.At(in.Start)
	return fmt.Sprintf("!DILocation(line: %d, column: %d, scope: %s)", pos.Line, min(pos.Col, maxColumn), scope)
}
