package pipeline

import (
	"errors"
	"fmt"
	"sort"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/regalloc"
)

// offerCeiling adds to a shortage a ceiling that works, which it finds by
// allocating under it.
func (j *job) offerCeiling(err error, found []hints.Hint) {
	shortage, ok := errors.AsType[*regalloc.Shortage](err)
	if !ok {
		return
	}
	bank := shortage.Bank
	lowest, highest := j.limits.Max[bank]+1, j.f.Target.Regs[bank]
	ceiling := lowest + sort.Search(max(highest-lowest+1, 0), func(n int) bool {
		trial := j.aside(j.f)
		trial.limits.Max[bank] = lowest + n
		_, err := trial.solveAdvised(found, nil)
		other, short := errors.AsType[*regalloc.Shortage](err)
		return err == nil || short && other.Bank != bank
	})
	if ceiling > highest {
		shortage.Cause.Text += "; no ceiling would be enough"
		return
	}
	shortage.Cause.Text += fmt.Sprintf("; a ceiling of %d would work: %s", ceiling, j.limits.Lift(bank, ceiling))
}
