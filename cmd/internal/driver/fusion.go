package driver

import (
	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/mir/diag"
)

// keepFusions returns the rows of the advisory hints that must go, because they would
// change a floating-point result. It warns of those, and of the strict ones that do.
func (c *compiler) keepFusions(m *irhint.Module) (dropped []int) {
	mode, _ := c.flag("fp-contract")
	for _, fused := range m.FindFused(c.CPU, mode == "fast") {
		h := m.Hints[fused.Row]
		register := h.Bank.Spell(int(h.Register), 1)
		var warning *diag.Diagnostic
		switch {
		case fused.IsHalf && h.Fence:
			warning = diag.Warnf(fused.Pos, "strict hints on one register make llc round this half, "+
				"which it would keep in a float, so the result may change")
		case fused.IsHalf && h.Strict:
			warning = diag.Warnf(h.Pos, "strict hint to %s makes llc round this half, "+
				"which it would keep in a float, so the result may differ from that without the hint", register)
		case fused.IsHalf:
			warning = diag.Warnf(h.Pos, "advisory hint to %s missed: before gfx8 llc keeps a half in a float, "+
				"and rounding it for the hint could change the floating-point result", register)
		case fused.IsConstant && h.Strict:
			warning = diag.Warnf(h.Pos, "strict hint to %s hides this constant from llc, "+
				"so arithmetic on it may be rounded otherwise than without the hint", register)
		case fused.IsConstant && !h.Fence:
			warning = diag.Warnf(h.Pos, "advisory hint to %s missed: llc works out arithmetic on this constant, "+
				"and holding it in a register could change the floating-point result", register)
		case h.Fence:
			warning = diag.Warnf(fused.Pos, "strict hints on one register keep this operation from being fused "+
				"with the next, so its result is rounded once more")
		case h.Strict:
			warning = diag.Warnf(h.Pos, "strict hint to %s keeps this value from being fused into its reader, "+
				"so the result is rounded once more than without the hint", register)
		default:
			warning = diag.Warnf(h.Pos, "advisory hint to %s missed: the value is fused into its reader, "+
				"and holding it in a register would change the floating-point result", register)
		}
		if !h.Strict && !h.Fence {
			dropped = append(dropped, fused.Row)
		}
		c.warnings = append(c.warnings, warning)
	}
	return dropped
}
