package driver

import (
	"errors"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
)

// shortages returns mirra's own reasons as errors, if llc too has run out of registers
// in the functions that were left to it. llc would not say why.
func (a *attempt) shortages(llcErr error) error {
	failure, ok := errors.AsType[*llvm.Failure](llcErr)
	if !ok || !strings.Contains(failure.Message, " registers") {
		return nil
	}
	var errs []error
	for _, r := range a.reports {
		for _, w := range r.Warnings {
			if _, reason, ok := strings.Cut(w.Text, ": out of "); ok && r.After == nil {
				errs = append(errs, diag.Errorf(w.Pos, "llc cannot allocate %s either: out of %s", r.Name, reason))
			}
		}
	}
	return errors.Join(errs...)
}
