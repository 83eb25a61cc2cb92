package why

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Spill is the dwords of one variable that went to one kind of home for one cause.
type Spill struct {
	Variable
	To string `json:"to"` // "memory", "agprs", "vgprs", or "lanes" of a VGPR
	Cause
	Choice  string  `json:"choice"` // why it was this variable
	Stores  []Place `json:"stores"`
	Reloads []Place `json:"reloads"`

	Code   *code.Code `json:"-"`
	Values []code.ID  `json:"-"`
}

// Spills explains the spills of a function, the largest first.
func Spills(f *trace.Function) []Spill {
	type key struct {
		variableKey
		to, cause string
		at        Place
	}
	spills, index, names := []Spill{}, map[key]int{}, newNamer(f)
	for _, scan := range f.Scans {
		c := scan.Code
		var causes *judge
		for id, v := range c.All(code.Spilled) {
			if !isMoved(c, v) {
				continue
			}
			if causes == nil {
				causes = newJudge(names, scan)
			}
			cause, at := causes.of(id)
			variable := names.variable(c, code.Dword{Value: id}, firstStore(c, v))
			k := key{variable.key(), homeKind(c, v), cause.Kind, cause.At}
			if _, known := index[k]; !known {
				index[k] = len(spills)
				spills = append(spills, Spill{Variable: variable, To: k.to, Cause: cause, Code: c})
				spills[index[k]].Choice = causes.choice(id, cause, at)
			}
			spills[index[k]].add(names, id)
		}
	}
	slices.SortStableFunc(spills, func(a, b Spill) int { return b.Registers - a.Registers })
	return spills
}

// isMoved reports whether a spilled value costs an instruction. It may have been parked
// in the very register that it was in.
func isMoved(c *code.Code, v *code.Value) bool {
	return slices.ContainsFunc(v.Refs, func(ref int32) bool { return c.HomeOf(&c.Refs[c.Refs[ref].Partner]) != v.Home })
}

func firstStore(c *code.Code, v *code.Value) code.Point {
	i := slices.IndexFunc(v.Refs, func(ref int32) bool { return c.Refs[ref].Is(code.Def) })
	return c.Refs[v.Refs[max(i, 0)]].Point
}

func homeKind(c *code.Code, v *code.Value) string {
	switch {
	case v.Home.Kind == code.Register:
		return strings.ToLower(v.Home.Unit.Bank().Title()) + "s"
	case c.Banks == isa.Scalar:
		return "lanes"
	}
	return "memory"
}

func (s *Spill) add(names *namer, id code.ID) {
	s.Registers++
	s.Values = append(s.Values, id)
	for _, ref := range s.Code.Values[id].Refs {
		r := &s.Code.Refs[ref]
		list := &s.Reloads
		if r.Is(code.Def) {
			list = &s.Stores
		}
		place := names.placeAt(s.Code, r.Point)
		if !slices.Contains(*list, place) {
			*list = append(*list, place)
		}
	}
}
