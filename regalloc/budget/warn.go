package budget

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

// warnings returns what in the function's IR is at odds with its budget: inline
// asm that names reserved registers, attributes that llc ignores, and a missed
// amdgpu-waves-per-eu. It scans the function's body.
func (l Limits) warnings() []*diag.Diagnostic {
	f := l.in.fn
	if f == nil {
		return nil
	}
	var found []*diag.Diagnostic
	warn := func(pos diag.Pos, format string, args ...any) {
		found = append(found, diag.Warnf(pos, format, args...))
	}
	var used [3]int
	for _, asm := range f.Body().Asm {
		for _, c := range asm.Constraints {
			bank, end, ok := pinned(c)
			if !ok {
				continue
			}
			used[bank] = max(used[bank], end)
			if end > l.Max[bank] {
				warn(f.Module().At(asm.Offset), "inline asm in %s %s reserved register %s: the %s ceiling is %d, set by %s; %s",
					f.Name, [...]string{"reads", "writes", "clobbers"}[c.Role], strings.Trim(c.Code, "{}"),
					bank.Title(), l.Max[bank], l.SetBy[bank], l.Lift(bank, end))
			}
		}
	}
	r := &l.in
	if _, _, sized := r.groupSizes(); !sized && r.attrs[groupSize].present() {
		warn(f.AttrPos(attrSyntax[groupSize].key), "%s of %s is ignored: it must be a range within 1 to %d", r.written(groupSize), f.Name, largestGroup)
	}
	key, asked := attrSyntax[wavesPerEU].key, r.attrs[wavesPerEU]
	if asked.present() && !l.solved.waves.asked {
		warn(f.AttrPos(key), "%s of %s is ignored: %s", r.written(wavesPerEU), f.Name, l.whyIgnored())
	} else if got := l.Occupancy(used); got < asked.first {
		warn(f.AttrPos(key), "%s misses its %s target: desired occupancy is %d, but with the registers that its inline asm names the final occupancy is %d",
			f.Name, key, asked.first, got)
	}
	return found
}

func (l *Limits) whyIgnored() string {
	t, w, asked := l.in.target, l.solved.waves, l.in.attrs[wavesPerEU]
	_, largest, _ := l.in.groupSizes()
	switch most := asked.secondOr(t.MaxWaves); {
	case max(asked.first, most) > t.MaxWaves:
		return fmt.Sprintf("%s runs at most %d waves per SIMD", t.Name, t.MaxWaves)
	case asked.first > most:
		return "its minimum is above its maximum"
	case asked.first > w.possible:
		return fmt.Sprintf("its work-group size and LDS allow at most %s per SIMD", diag.Count(w.possible, "wave"))
	}
	return fmt.Sprintf("a work group of %d needs %s per SIMD (see %q)", largest, diag.Count(w.needed, "wave"), attrSyntax[groupSize].key)
}
