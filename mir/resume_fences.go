package mir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/llvmir"
)

// In "ATOMIC_FENCE 5, 3" the 3 is the fence's scope, such as a work-group. Each run
// of llc numbers the scopes in the order in which it meets them. If a pass has
// deleted or moved the first mention of one, a resumed llc reads 3 as another scope.

// The operands of ATOMIC_FENCE.
const (
	fenceOrdering = 0
	fenceScope    = 1
)

const (
	systemScope = 1   // the widest; it and scope 0 have these numbers in every run
	maxScope    = 255 // LLVM holds a scope in a byte
)

var orderingNames = map[int64]string{4: "acquire", 5: "release", 6: "acq_rel", 7: "seq_cst"}

// FenceNames returns the ordering and the scope of an ATOMIC_FENCE as the IR spells
// them, given the module's Scopes. It holds after RepairForResume.
func (in *Instr) FenceNames(scopes []string) (ordering, scope string, ok bool) {
	number, _ := in.Imm(fenceOrdering)
	ordering, ok = orderingNames[number]
	index, _ := in.Imm(fenceScope)
	if !ok || index < 0 || index >= int64(len(scopes)) {
		return "", "", false
	}
	return ordering, scopes[index], true
}

func isFence(in *Instr) bool { return in.Op.Name == "ATOMIC_FENCE" }

// hasMovableScope reports whether in is a fence whose scope may change its number.
func hasMovableScope(in *Instr) bool {
	if !isFence(in) {
		return false
	}
	scope, _ := in.Imm(fenceScope)
	return scope > systemScope && scope <= maxScope
}

// hasLaterScope reports whether in is a fence whose scope is not the first that llc met.
func hasLaterScope(in *Instr) bool {
	scope, _ := in.Imm(fenceScope)
	return isFence(in) && scope > systemScope+1
}

// renumberScopes gives each fence the number that a resumed llc has for its scope.
// The fences in the IR tell what the old numbers meant. Where they do not, the
// fence gets the widest scope, which is always right.
func (m *Module) renumberScopes() {
	fenced := slices.DeleteFunc(slices.Clone(m.Funcs), func(f *Func) bool { return !f.has(hasMovableScope) })
	usesLaterScope := func(f *Func) bool { return f.has(hasLaterScope) }
	if len(fenced) == 0 || !slices.ContainsFunc(fenced, usesLaterScope) && m.IR.HasOneScope() {
		return // the usual case, in which the IR need not be read
	}
	names := map[int64][]string{} // the scopes that each old number was seen to mean
	fenced = slices.DeleteFunc(fenced, func(f *Func) bool { return !f.matchFences(names) })
	if len(fenced) == 0 {
		return
	}
	scopes := m.IR.Scopes()
	for _, f := range fenced {
		for _, b := range f.Blocks {
			for i, in := range b.Instrs {
				if !hasMovableScope(in) {
					continue
				}
				old, _ := in.Imm(fenceScope)
				scope := systemScope
				if len(names[old]) == 1 {
					scope = slices.Index(scopes, names[old][0])
				}
				b.Instrs[i] = in.WithOperandText(fenceScope, strconv.Itoa(scope))
			}
		}
	}
}

func (f *Func) has(match func(*Instr) bool) bool {
	return slices.ContainsFunc(f.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Instrs, match) })
}

// matchFences pairs the fences of f with those of its IR, block by block, and adds
// what they show to names. It returns false if the IR has none, as in hand-written
// MIR, whose numbers are then meant for the IR as it stands.
func (f *Func) matchFences(names map[int64][]string) bool {
	sources := map[string][]llvmir.Fence{}
	var scopes []string
	for _, fence := range f.IR.Fences() {
		sources[fence.Block] = append(sources[fence.Block], fence)
		scopes = append(scopes, fence.Scope)
	}
	if len(sources) == 0 {
		return false
	}
	learn := func(in *Instr, name string) {
		number, _ := in.Imm(fenceScope)
		if !slices.Contains(names[number], name) {
			names[number] = append(names[number], name)
		}
	}
	sameOrdering := func(in *Instr, source llvmir.Fence) bool {
		ordering, _ := in.Imm(fenceOrdering)
		return orderingNames[ordering] == source.Ordering
	}
	hasOneScope := len(slices.Compact(scopes)) == 1
	for block, fences := range f.fencesByIRBlock() {
		// A block that llc has merged with another has more fences than its IR.
		matches := slices.EqualFunc(fences, sources[block], sameOrdering)
		for i, in := range fences {
			switch {
			case matches:
				learn(in, sources[block][i].Scope)
			case hasOneScope:
				learn(in, scopes[0])
			}
		}
	}
	return true
}

// fencesByIRBlock groups the fences by the label of the IR block that they came from.
func (f *Func) fencesByIRBlock() map[string][]*Instr {
	fences := map[string][]*Instr{}
	entry, _ := f.Blocks[0].irBlock()
	current := ""
	for _, b := range f.Blocks {
		// A block that names none was split from the one before it.
		if label, ok := b.irBlock(); ok {
			current = label
		}
		if current == entry {
			current = ""
		}
		for _, in := range b.Instrs {
			if isFence(in) {
				fences[current] = append(fences[current], in)
			}
		}
	}
	return fences
}

// irBlock reads the IR block in a label: "bb.3.loop:" or "bb.3 (%ir-block.7):".
func (b *Block) irBlock() (string, bool) {
	label, _, _ := strings.Cut(strings.TrimSpace(b.head), "\n")
	name, ok := strings.CutPrefix(label, "bb."+strconv.Itoa(b.Number)+".")
	if !ok {
		_, name, ok = strings.Cut(label, "%ir-block.")
	}
	end := strings.IndexAny(name, " :,)")
	if end >= 0 {
		name = name[:end]
	}
	return name, ok
}
