package pipeline

import (
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/verify"
)

// Verify returns the first fault in the machine code of m, as a *diag.Diagnostic.
// Allocate makes the same checks before it starts.
func Verify(m *mir.Module) error {
	return m.Each(func(_ int, f *mir.Func) error {
		return newJob(f, Options{}).guard(func() error { return verify.Func(f) })
	})
}
