package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A maskSet is a set of BEFORE's scalar registers, each by its first loc.
type maskSet map[loc]bool

func (m maskSet) has(s *side, in *mir.Instr, o *mir.Operand) bool {
	if len(m) == 0 || !o.IsReg() {
		return false
	}
	first := s.placeOf(in, o).first
	return m[first]
}

// savedMasks returns the registers that hold a copy of exec.
func (c *checker) savedMasks() maskSet {
	saved := maskSet{}
	for _, b := range c.before.Blocks {
		for _, in := range b.Instrs {
			if len(in.Ops) < 2 || !isStorageWrite(in) {
				continue
			}
			name := in.Op.Name
			copies := name == "COPY" || name == "PHI" || strings.HasPrefix(name, "S_MOV_B") || in.Op.Is(isa.Hint)
			if strings.Contains(name, "SAVEEXEC") || copies && (readsExec(in) || saved.has(&c.before, in, &in.Ops[1])) {
				first := c.before.placeOf(in, &in.Ops[0]).first
				saved[first] = true
			}
		}
	}
	return saved
}

// noteMask tracks the masks that cannot hold a parked thread, because they were
// made from exec after it was parked. Restoring such a mask ends an inner region.
func (f *zoneFinder) noteMask(in *mir.Instr) {
	if !isStorageWrite(in) {
		return
	}
	first := f.before.placeOf(in, &in.Ops[0]).first
	if f.isPerThread(first) {
		return
	}
	name := in.Op.Name
	fromActiveThreads := strings.HasPrefix(name, "V_CMP") || strings.Contains(name, "SAVEEXEC") || name == "SI_IF"
	if !fromActiveThreads && !f.sourcesAreInner(in) {
		delete(f.inner, first)
		return
	}
	if f.inner == nil {
		f.inner = maskSet{}
	}
	f.inner[first] = true
}

// sourcesAreInner reports whether a parked thread's bit is clear in what in makes of its sources.
func (f *zoneFinder) sourcesAreInner(in *mir.Instr) bool {
	all, some := true, false
	for i := in.Op.Defs; i < len(in.Ops) && !in.Ops[i].Is(mir.Implicit); i++ {
		o := &in.Ops[i]
		if o.Kind == mir.BlockRef {
			continue
		}
		bits, isNumber := in.Imm(i)
		inner := isNumber && bits == 0 || o.Kind == mir.Physical && o.Phys.IsExec() || f.inner.has(&f.before, in, o)
		all = all && inner
		some = some || inner
	}
	return some && (all || strings.HasPrefix(in.Op.Name, "S_AND_B") || in.Op.Name == "PHI")
}
