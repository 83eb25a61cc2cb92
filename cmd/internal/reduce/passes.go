package reduce

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A pass lists one kind of edit, in the order of the text.
type pass struct {
	name string
	list func(*version) []edit
}

// The passes that can remove the most come first, since a shorter file is quicker to test.
var passes = []pass{
	{"functions", functions},
	{"embedded IR", wholeIR},
	{"IR bodies", irBodies},
	{"unused IR", unusedIR},
	{"register tables", registerTables},
	{"instructions", instructions},
	{"blocks", blocks},
	{"header", headerKeys},
	{"IR attributes", irAttributes},
	{"operands", operands},
	{"block lists", blockLists},
	{"comments", comments},
}

func functions(v *version) (edits []edit) {
	for _, doc := range v.docs {
		edits = append(edits, deleting(doc.span))
	}
	return edits
}

// instructions removes a bundle whole.
func instructions(v *version) (edits []edit) {
	for _, doc := range v.docs {
		for _, b := range doc.Blocks {
			for i, in := range b.Instrs {
				if in.InBundle || in.Op == mir.Comment {
					continue
				}
				last := i
				for last+1 < len(b.Instrs) && b.Instrs[last+1].InBundle {
					last++
				}
				edits = append(edits, func(d *draft) {
					d.delete(span{lineOf(in), lineOf(b.Instrs[last]) + 1})
					d.toMend[doc.Func] = true
				})
			}
		}
	}
	return edits
}

// blocks removes a label, which joins what is left of its block to the one above.
func blocks(v *version) (edits []edit) {
	for _, doc := range v.docs {
		for _, b := range doc.Blocks[min(1, len(doc.Blocks)):] {
			edits = append(edits, func(d *draft) {
				d.lines[b.Line-1] = ""
				d.toMend[doc.Func] = true
			})
		}
	}
	return edits
}

// operands removes the implicit operands that an opcode does not demand, and memory operands.
func operands(v *version) (edits []edit) {
	for _, doc := range v.docs {
		for _, b := range doc.Blocks {
			for _, in := range b.Instrs {
				if in.Op != mir.Comment && !in.InBundle && !in.IsInlineAsm() && in.Op.Name != "BUNDLE" {
					edits = appendOperandEdits(edits, doc.Func, in)
				}
			}
		}
	}
	return edits
}

func appendOperandEdits(edits []edit, f *mir.Func, in *mir.Instr) []edit {
	demanded := in.NumExplicit() + len(in.Op.ImplicitDefs) + len(in.Op.ImplicitUses)
	isTied := func(o mir.Operand) bool {
		_, tied := o.TiedTo()
		return tied && o.Is(mir.Implicit)
	}
	// The implicit operands of an indexed move say which tuple it moves within.
	if strings.Contains(in.Op.Name, "MOVREL") || slices.ContainsFunc(in.Ops, isTied) {
		demanded = len(in.Ops)
	}
	// Edits are made from the last to the first, so this one comes after those that reprint the line.
	if in.Memory() != "" && !in.Op.Is(isa.Spill) { // llc crashes on a spill without one
		edits = append(edits, func(d *draft) {
			d.lines[lineOf(in)] = strings.Replace(d.lines[lineOf(in)], " "+in.Memory(), "", 1)
		})
	}
	for i := demanded; i < len(in.Ops); i++ {
		if in.Ops[i].Is(mir.Implicit) {
			edits = append(edits, func(d *draft) {
				d.change(f, in, d.current(in).Without(i))
				d.toMend[f] = true
			})
		}
	}
	return edits
}

// blockLists removes "successors:" and "liveins:" lines.
func blockLists(v *version) (edits []edit) {
	for _, doc := range v.docs {
		for _, b := range doc.Blocks {
			for _, line := range append(listLines(v.lines, b, "successors:"), listLines(v.lines, b, "liveins:")...) {
				edits = append(edits, func(d *draft) {
					d.lines[line] = ""
					d.toMend[doc.Func] = true
				})
			}
		}
	}
	return edits
}

// listLines returns the lines under a block's label that start with key.
func listLines(lines []string, b *mir.Block, key string) (found []int) {
	for i := b.Line; i < len(lines); i++ {
		switch code := strings.TrimSpace(lines[i]); {
		case strings.HasPrefix(code, key):
			found = append(found, i)
		case !isComment(code) && !strings.HasPrefix(code, "successors:") && !strings.HasPrefix(code, "liveins:"):
			return found
		}
	}
	return found
}

func isComment(line string) bool {
	code := strings.TrimSpace(line)
	return code == "" || code[0] == ';' || code[0] == '#'
}

// comments removes them and blank lines. The command may need some, such as RUN lines.
func comments(v *version) (edits []edit) {
	for i, line := range v.lines {
		if isComment(line) {
			edits = append(edits, deleting(span{i, i + 1}))
		}
	}
	return edits
}
