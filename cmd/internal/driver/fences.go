package driver

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// A fence can be narrowed to LDS, so that global loads stay in flight across a
// barrier. llc prints that as "mmra !7", and cannot read it back. So a separate run
// of llc lowers each such fence by itself, and after allocation the instructions that
// it made take the fence's place. Until then the fence names its row in a table.

// The operands of ATOMIC_FENCE, and values for its scope.
const (
	scopeOperand = 1
	ownThread    = 0   // such a fence keeps its neighbours in order, and emits nothing
	firstRow     = 256 // LLVM's own scopes fit in a byte
)

// fenceAttrs are the attributes of a function that decide how its fences are lowered.
var fenceAttrs = []string{"target-cpu", "target-features", "amdgpu-flat-work-group-size"}

// tableFences gives a row to each narrowed fence of m, whose scopes must be repaired.
func (c *compiler) tableFences(m *mir.Module) {
	if m.IR == nil || !strings.Contains(m.Source.Text, " mmra !") {
		return
	}
	scopes := m.IR.Scopes()
	for _, f := range m.Funcs {
		for _, b := range f.Blocks {
			for i, in := range b.Instrs {
				definition, ok := spellNarrowed(f, in, scopes)
				if !ok {
					continue
				}
				row := slices.Index(c.fences, definition)
				if row < 0 {
					row = len(c.fences)
					c.fences = append(c.fences, definition)
				}
				b.Instrs[i] = in.WithOperandText(scopeOperand, strconv.Itoa(firstRow+row))
			}
		}
	}
}

// spellNarrowed returns the attributes and body of an IR function that has only the
// given fence, if that is a narrowed one.
func spellNarrowed(f *mir.Func, in *mir.Instr, scopes []string) (string, bool) {
	if in.Op.Name != "ATOMIC_FENCE" || in.Trailer("mmra") == "" {
		return "", false
	}
	ordering, scope, ok := in.FenceNames(scopes)
	var text strings.Builder
	for _, key := range fenceAttrs {
		if value, has := f.IR.Attr(key); has {
			text.WriteString(llvmir.Quote(key) + "=" + llvmir.Quote(value) + " ")
		}
	}
	tags := f.IR.Module().SpellTuple(in.Trailer("mmra"))
	fmt.Fprintf(&text, "{\n  fence syncscope(%s) %s, !mmra %s\n  ret void\n}\n", llvmir.Quote(scope), ordering, tags)
	return text.String(), ok
}

// lowerFences replaces each fence of m that names a row.
func (c *compiler) lowerFences(ctx context.Context, m *mir.Module) error {
	if len(c.fences) == 0 {
		return nil
	}
	lowered, err := c.lowerRows(ctx)
	if err != nil {
		return err
	}
	for _, f := range m.Funcs {
		for _, b := range f.Blocks {
			out := make([]*mir.Instr, 0, len(b.Instrs))
			for _, in := range b.Instrs {
				scope, _ := in.Imm(scopeOperand)
				if in.Op.Name != "ATOMIC_FENCE" || scope < firstRow {
					out = append(out, in)
					continue
				}
				out = append(out, in.WithOperandText(scopeOperand, strconv.Itoa(ownThread)))
				out = append(out, lowered[scope-firstRow]...)
			}
			b.Instrs = out
		}
	}
	return nil
}

// lowerRows returns the instructions for each row.
func (c *compiler) lowerRows(ctx context.Context) ([][]*mir.Instr, error) {
	var ir strings.Builder
	for row, definition := range c.fences {
		fmt.Fprintf(&ir, "define void @row%d() %s", row, definition)
	}
	args := append(c.args(true), "-o", "-", "-stop-after=si-memory-legalizer")
	text, _, err := c.Tools.Capture(ctx, llvm.Command{Tool: "llc", Args: args, Stdin: ir.String(), Origin: c.origin(false)})
	if err != nil {
		return nil, err
	}
	m, err := c.read(text)
	if err != nil {
		return nil, err
	}
	lowered := make([][]*mir.Instr, len(c.fences))
	for _, f := range m.Funcs {
		var row int
		if _, err := fmt.Sscanf(f.Name, "row%d", &row); err != nil || len(f.Blocks) != 1 {
			return nil, &diag.Internal{Pass: "fences", Cause: fmt.Errorf("llc made %s of a fence", f.Name)}
		}
		for _, in := range f.Blocks[0].Instrs {
			if !in.Op.Is(isa.Return | isa.Meta) {
				lowered[row] = append(lowered[row], in)
			}
		}
	}
	return lowered, nil
}
