package asm

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// symbols evaluates register counts. Those of a function that calls others are
// printed as expressions over .set symbols, such as max(32, callee.num_vgpr).
type symbols struct {
	target      *isa.Target
	definitions map[string]string
	values      map[string]int
}

// Such an expression is Go, once the . and $ of its names are letters.
var asIdentifier = strings.NewReplacer(".", "ˑ", "$", "ˢ")

func newSymbols(assembly string, target *isa.Target) *symbols {
	s := &symbols{target: target, definitions: map[string]string{}, values: map[string]int{}}
	for line := range strings.SplitSeq(assembly, "\n") {
		if definition, ok := strings.CutPrefix(line, "\t.set "); ok {
			name, expression, _ := strings.Cut(definition, ", ")
			s.definitions[asIdentifier.Replace(name)] = expression
		}
	}
	return s
}

func (s *symbols) evaluate(text string) (int, error) {
	if tree, err := parser.ParseExpr(asIdentifier.Replace(text)); err == nil {
		if value, ok := s.value(tree); ok {
			return value, nil
		}
	}
	return 0, fmt.Errorf("cannot evaluate %s in the assembly", text)
}

func (s *symbols) value(e ast.Expr) (int, bool) {
	switch e := e.(type) {
	case *ast.BasicLit:
		if e.Kind == token.STRING { // a quoted name
			return s.lookUp(e.Value)
		}
		n, err := strconv.Atoi(e.Value)
		return n, err == nil
	case *ast.Ident:
		return s.lookUp(e.Name)
	case *ast.ParenExpr:
		return s.value(e.X)
	case *ast.BinaryExpr:
		return s.call(e.Op.String(), []ast.Expr{e.X, e.Y})
	case *ast.CallExpr:
		if name, ok := e.Fun.(*ast.Ident); ok {
			return s.call(name.Name, e.Args)
		}
	}
	return 0, false
}

func (s *symbols) lookUp(name string) (int, bool) {
	if value, ok := s.values[name]; ok {
		return value, true
	}
	definition := s.definitions[name]
	delete(s.definitions, name) // so that a cycle is an error
	value, err := s.evaluate(definition)
	if err == nil {
		s.values[name] = value
	}
	return value, err == nil
}

func (s *symbols) call(name string, operands []ast.Expr) (_ int, ok bool) {
	args := make([]int, len(operands))
	for i, operand := range operands {
		if args[i], ok = s.value(operand); !ok {
			return 0, false
		}
	}
	switch n := len(args); {
	case name == "+":
		return args[0] + args[1], true
	case (name == "max" || name == "or") && n > 0: // or joins flags that are 0 or 1
		return slices.Max(args), true
	case name == "alignto" && n == 2 && args[1] > 0:
		return roundUp(args[0], args[1]), true
	case name == "totalnumvgprs" && n == 2:
		if agprs, vgprs := args[0], args[1]; agprs > 0 && s.target.Unified {
			return roundUp(vgprs, 4) + agprs, true
		}
		return max(args[0], args[1]), true
	case name == "extrasgprs" && n == 3: // given the use of VCC, flat scratch and XNACK
		return max(2*args[0], s.target.SpecialSGPRs(args[1] != 0, args[2] != 0)), true
	case name == "occupancy" && n == 7: // the first four describe the target
		waves, scalars := min(args[4], VectorWaves(s.target, args[6])), args[5]
		for waves > 1 && scalars > s.target.ScalarsAt(waves) {
			waves--
		}
		return waves, true
	}
	return 0, false
}

// VectorWaves returns the occupancy that so many vector registers allow.
func VectorWaves(t *isa.Target, registers int) int {
	return max(1, min(t.MaxWaves, t.VectorFile/roundUp(max(registers, 1), t.VectorGranule)))
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
