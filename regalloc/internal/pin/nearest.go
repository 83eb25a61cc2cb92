package pin

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A relative is a dword that copies connect to a hinted value. No move is needed if it
// is offset registers after the value's first.
type relative struct {
	code.Dword
	offset int
}

// nearest returns the register to offer in place of pin i's: of those that work and
// cost the fewest moves, the closest.
func (p *pinner) nearest(i int) (register int, found bool) {
	pin := &p.Pins[i]
	size := p.c.Func.Target.Regs[pin.Bank]
	from := min(max(pin.Register, 0), size)
	relatives := p.relatives(i)
	fewest := len(relatives) + 1
	for distance := 0; distance <= size && fewest > 0; distance++ {
		for _, n := range [...]int{from - distance, from + distance} {
			if !p.works(i, n) {
				continue
			}
			moves := p.movesAt(pin.Bank, n, relatives)
			if moves < fewest {
				register, found = n, true
				fewest = moves
			}
		}
	}
	return register, found
}

// relatives follows the copies to and from a pin's value, and returns one dword of each
// value that they reach. It leaves out the registers that the input names, since a hint
// is there to take the value away from those.
func (p *pinner) relatives(i int) []relative {
	const most = 16 // the nearest ones decide
	list := []relative{{Dword: code.Dword{Value: p.values[i]}}}
	seen := map[code.ID]bool{p.values[i]: true, code.Fixed: true}
	for next := 0; next < len(list); next++ {
		from := list[next]
		for _, ref := range p.c.Values[from.Value].Refs {
			r := &p.c.Refs[ref]
			if r.Partner == code.None || len(list) > most {
				continue
			}
			other := p.c.Refs[r.Partner].First()
			if !seen[other.Value] {
				seen[other.Value] = true
				list = append(list, relative{other, from.offset + int(r.Offset-from.N)})
			}
		}
	}
	return list[1:]
}

// movesAt counts the relatives that could not follow a value to a register.
func (p *pinner) movesAt(bank isa.Bank, register int, relatives []relative) (moves int) {
	for _, r := range relatives {
		if !p.canBeAt(r.Dword, bank, register+r.offset) {
			moves++
		}
	}
	return moves
}

func (p *pinner) canBeAt(d code.Dword, bank isa.Bank, register int) bool {
	first := register - int(d.N)
	if first < 0 || first >= p.c.Func.Target.Regs[bank] {
		return false
	}
	base := bank.Unit(first)
	if at, isPinned := p.merger.PinnedAt(d.Value); isPinned {
		return at == base
	}
	if !p.c.Values[d.Value].Fits(base, &p.c.File.Usable) {
		return false
	}
	_, isBlocked := p.merger.Obstacle(d.Value, base, p.equal)
	return !isBlocked
}
