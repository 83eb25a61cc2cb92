package budget

import (
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// namedRegister reads a register as IR names it: a5, v[2:3], or either in braces.
// It returns the number after the last one.
func namedRegister(name string) (bank isa.Bank, end int, ok bool) {
	name = strings.Trim(name, "{}")
	if name == "" {
		return 0, 0, false
	}
	switch name[0] {
	case 's':
		bank = isa.SGPR
	case 'v':
		bank = isa.VGPR
	case 'a':
		bank = isa.AGPR
	default:
		return 0, 0, false
	}
	last := strings.Trim(name[1:], "[]")
	last = last[strings.IndexByte(last, ':')+1:]
	n, err := strconv.ParseUint(last, 10, 29)
	return bank, int(n) + 1, err == nil
}

func pinned(c llvmir.Constraint) (bank isa.Bank, end int, ok bool) {
	if !strings.HasPrefix(c.Code, "{") {
		return 0, 0, false
	}
	return namedRegister(c.Code)
}

// asmNeed returns the AGPRs that one inline asm takes: its tuples, each aligned
// to its width, above the highest register that it names.
func asmNeed(a llvmir.Asm) int {
	var defs, uses, named int
	for _, c := range a.Constraints {
		if bank, end, ok := pinned(c); ok && bank == isa.AGPR {
			named = max(named, end)
		}
		width := ceilDiv(c.Bits, 32)
		if strings.HasPrefix(c.Code, "{") || !strings.Contains(c.Code, "a") || width == 0 {
			continue
		}
		if c.Role == llvmir.Output {
			defs = min(roundUp(defs, width)+width, unbounded)
		}
		if c.Role == llvmir.Input || c.EarlyClobber {
			uses = min(roundUp(uses, width)+width, unbounded)
		}
	}
	return max(defs, uses) + named
}
