package regalloc

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// copies returns the written end of every copy and transfer, hottest first.
func (s *scan) copies() []*code.Ref {
	var list []*code.Ref
	for i := range s.c.Steps {
		if step := &s.c.Steps[i]; step.Hi > step.Lo && s.c.Refs[step.Lo].Partner != code.None {
			list = append(list, &s.c.Refs[step.Lo])
		}
	}
	list = append(list, s.c.Transfers()...)
	list = slices.DeleteFunc(list, func(r *code.Ref) bool {
		return s.value(r.Value).Role != code.Ordinary || s.value(s.c.Refs[r.Partner].Value).Role != code.Ordinary
	})
	slices.SortStableFunc(list, func(a, b *code.Ref) int { return cmp.Compare(s.c.FrequencyOf(b), s.c.FrequencyOf(a)) })
	return list
}

// wish returns where the value at one end of a copy would have to start to
// meet the other end.
func (s *scan) wish(r *code.Ref) (isa.Unit, bool) {
	home := s.c.HomeOf(&s.c.Refs[r.Partner])
	if r.Value == code.Fixed || home.Kind != code.Register || home.Unit.Index() < int(r.Lane) {
		return 0, false
	}
	base := home.Unit - isa.Unit(r.Lane)
	return base, s.allows(s.cheap, s.value(r.Value), base)
}

// placeBesideFixed gives first choice to the values that are copied to or from
// a fixed register, such as arguments. No other register is as good for them.
func (s *scan) placeBesideFixed() {
	for _, dst := range s.copies() {
		for _, r := range [...]*code.Ref{dst, &s.c.Refs[dst.Partner]} {
			if base, ok := s.wish(r); ok && s.value(r.Value).Home.Kind == code.Nowhere && s.c.Refs[r.Partner].Value == code.Fixed {
				s.try(r.Value, base, trace.CopyPartner)
			}
		}
	}
}

// savings is how many moves a value's place spares, weighted by how often they would run.
func (s *scan) savings(id code.ID) (total float32) {
	for _, ref := range s.copyRefs(id) {
		if r := &s.c.Refs[ref]; s.c.HomeOf(r) == s.c.HomeOf(&s.c.Refs[r.Partner]) {
			total += s.c.FrequencyOf(r) * float32(r.Width)
		}
	}
	return total
}

// recolor takes the copies that remain, hottest first, and tries to move one
// end to the other's register, shifting the values that are there. It keeps a
// change only if fewer moves run. The caller sets the limits.
func (s *scan) recolor() {
	s.allow(recolorEffort)
	for _, dst := range s.copies() {
		for _, r := range [...]*code.Ref{dst, &s.c.Refs[dst.Partner]} {
			base, ok := s.wish(r)
			if !ok || s.value(r.Value).Home.Unit == base || s.work > s.allowance {
				continue
			}
			s.trial(func() bool { return s.move(r.Value, base) && s.saved > 0 })
		}
	}
}

// move puts a value at base and finds new places for those that were there.
func (s *scan) move(id code.ID, base isa.Unit) bool {
	v, old := s.value(id), s.value(id).Home
	v.Home.Unit = base
	gain := s.savings(id)
	if v.Home = old; gain < s.savings(id) {
		return false
	}
	victims := s.victims(v, base)
	victims = slices.DeleteFunc(victims, func(victim code.ID) bool { return victim == id })
	if slices.ContainsFunc(victims, func(victim code.ID) bool { return victim == code.Fixed || s.value(victim).Role != code.Ordinary }) {
		return false
	}
	s.unassign(id)
	s.clear(victims, id)
	s.assign(id, base, trace.CopyPartner)
	s.anchor = id
	defer func() { s.anchor = code.Fixed }()
	const longestChain = 4
	return s.resettle(victims, longestChain)
}

// totalSavings is how many moves the current arrangement spares.
func (s *scan) totalSavings() (total float32) {
	for _, r := range s.copies() {
		if s.c.HomeOf(r) == s.c.HomeOf(&s.c.Refs[r.Partner]) {
			total += s.c.FrequencyOf(r) * float32(r.Width)
		}
	}
	return total
}
