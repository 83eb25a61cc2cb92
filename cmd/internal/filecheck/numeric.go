package filecheck

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// A format says how a number is written. The zero format is "not stated".
type format struct {
	verb      byte // u, d, x or X
	precision int
	prefixed  bool // with 0x
}

func (f format) base() int {
	if f.verb == 'x' || f.verb == 'X' {
		return 16
	}
	return 10
}

// regexp matches any number in the format.
func (f format) regexp() string {
	lead, letters := "", ""
	switch f.verb {
	case 'd':
		lead = "-?"
	case 'x':
		letters = "a-f"
	case 'X':
		letters = "A-F"
	}
	if f.prefixed {
		lead = "0x"
	}
	if f.precision == 0 {
		return lead + "[0-9" + letters + "]+"
	}
	return fmt.Sprintf("%s(?:[1-9%s][0-9%[2]s]*)?[0-9%[2]s]{%d}", lead, letters, f.precision)
}

func (f format) print(n *big.Int) (string, error) {
	digits, negative := strings.CutPrefix(n.Text(f.base()), "-")
	digits = strings.Repeat("0", max(0, f.precision-len(digits))) + digits
	if f.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	switch {
	case negative && f.verb != 'd':
		return "", fmt.Errorf("%v is negative, which needs the format %%d", n)
	case negative:
		return "-" + digits, nil
	case f.prefixed:
		return "0x" + digits, nil
	}
	return digits, nil
}

// scan reads a number that matched the format.
func (f format) scan(s string) *big.Int {
	n, _ := new(big.Int).SetString(strings.TrimPrefix(strings.ToLower(s), "0x"), f.base())
	return n
}

func parseFormat(s string) (f format, err error) {
	const maxPrecision = 255
	rest, ok := strings.CutPrefix(s, "%")
	rest, f.prefixed = strings.CutPrefix(rest, "#")
	if after, precise := strings.CutPrefix(rest, "."); precise {
		var digits string
		digits, rest = cutWhile(after, isDigit)
		f.precision, err = strconv.Atoi(digits)
	}
	if len(rest) == 1 && strings.ContainsAny(rest, "udxX") {
		f.verb, rest = rest[0], ""
	}
	if !ok || err != nil || rest != "" || f.precision > maxPrecision || f.prefixed && f.base() != 16 {
		return f, fmt.Errorf("%q is not a format; use %%u, %%d, %%x, %%X, %%#x or a precision as in %%.8x", s)
	}
	return f, nil
}

// An expression computes a number from the variables matched so far.
type expression func(variables) (*big.Int, error)

// parseNumber reads "%format, NAME: == expression", where each part is optional.
func (p *parser) parseNumber(s string) (piece, error) {
	out := piece{numeric: true}
	var stated format
	if spec, rest, ok := strings.Cut(s, ","); ok && !strings.Contains(spec, "(") {
		var err error
		if stated, err = parseFormat(trimBlanks(spec)); err != nil {
			return out, err
		}
		s = rest
	}
	name, rest, defines := strings.Cut(s, ":")
	if defines {
		s = rest
	}
	s, constrained := strings.CutPrefix(trimBlanks(s), "==")
	e := expressionParser{parser: p, rest: s}
	if s != "" || constrained {
		out.value = e.sum()
		if e.rest != "" {
			e.fail("unexpected %q in an expression", e.rest)
		}
		if e.err != nil {
			return out, e.err
		}
	}

	switch {
	case stated.verb != 0:
		out.format = stated
	case e.mixed:
		return out, errors.New("the operands differ in format, so state one, as in [[#%u,...]]")
	case e.format.verb != 0:
		out.format = e.format
	default:
		out.format = format{verb: 'u', precision: stated.precision}
	}
	if out.value == nil {
		out.regexp = out.format.regexp()
	}
	if !defines {
		return out, nil
	}
	out.defines = trimBlanks(name)
	if p.isString[out.defines] {
		return out, fmt.Errorf("%s is already a string variable", out.defines)
	}
	if old, ok := p.formats[out.defines]; !ok {
		p.firstLine[out.defines] = p.line
	} else if old != out.format {
		return out, fmt.Errorf("%s had another format before", out.defines)
	}
	p.formats[out.defines] = out.format
	return out, checkName(out.defines)
}

// An expressionParser reads sums of numbers, variables and calls. It keeps its
// first error and then consumes nothing.
type expressionParser struct {
	*parser
	rest   string
	format format // of the variables seen
	mixed  bool   // they differ in format
	err    error
}

func (e *expressionParser) fail(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
	e.rest = ""
}

func (e *expressionParser) take(token string) (ok bool) {
	e.rest, ok = strings.CutPrefix(trimBlanks(e.rest), token)
	return ok
}

func (e *expressionParser) expect(token string) {
	if !e.take(token) {
		e.fail("expected %q in an expression", token)
	}
}

func (e *expressionParser) sum() expression {
	left := e.operand()
	for {
		switch {
		case e.take("+"):
			left = apply("add", left, e.operand())
		case e.take("-"):
			left = apply("sub", left, e.operand())
		default:
			return left
		}
	}
}

func (e *expressionParser) operand() expression {
	if e.take("(") {
		defer e.expect(")")
		return e.sum()
	}
	if e.take("@LINE") {
		if e.line == 0 {
			e.fail("@LINE has no value on the command line")
		}
		e.see(format{verb: 'u'})
		return constant(big.NewInt(int64(e.line)))
	}
	var name string
	if name, e.rest = cutName(e.rest); name == "" {
		return e.literal()
	} else if e.take("(") {
		return e.call(name)
	}
	if e.line > 0 && e.firstLine[name] == e.line {
		e.fail("%s is defined in this same directive, so it has no value yet", name)
	}
	if _, ok := e.formats[name]; !ok {
		e.formats[name] = format{verb: 'u'}
	}
	e.see(e.formats[name])
	return func(vars variables) (*big.Int, error) {
		if n := vars.numbers[name]; n != nil {
			return n, nil
		}
		return nil, fmt.Errorf("the numeric variable %s is not defined", name)
	}
}

func (e *expressionParser) see(f format) {
	e.mixed = e.mixed || e.format.verb != 0 && e.format != f
	e.format = f
}

func (e *expressionParser) literal() expression {
	unsigned, negative := strings.CutPrefix(e.rest, "-")
	digits, rest := cutWhile(unsigned, func(c byte) bool { return isDigit(c) || isLetter(c) })
	n, ok := new(big.Int).SetString(digits, 0)
	if !ok {
		e.fail("expected a number or a variable at %q", e.rest)
		return nil
	}
	if e.rest = rest; negative {
		n.Neg(n)
	}
	return constant(n)
}

func (e *expressionParser) call(name string) expression {
	switch name {
	case "add", "sub", "mul", "div", "min", "max":
	default:
		e.fail("unknown function %s; there are add, sub, mul, div, min and max", name)
	}
	left := e.sum()
	e.expect(",")
	defer e.expect(")")
	return apply(name, left, e.sum())
}

func constant(n *big.Int) expression {
	return func(variables) (*big.Int, error) { return n, nil }
}

func apply(function string, left, right expression) expression {
	// Squaring a variable on each line would otherwise fill the memory.
	const maxBits = 1 << 16
	return func(vars variables) (*big.Int, error) {
		a, err := left(vars)
		if err != nil {
			return nil, err
		}
		b, err := right(vars)
		switch {
		case err != nil:
			return nil, err
		case a.BitLen()+b.BitLen() > maxBits:
			return nil, fmt.Errorf("the operands are wider than the limit of %d bits", maxBits)
		case function == "add":
			return new(big.Int).Add(a, b), nil
		case function == "sub":
			return new(big.Int).Sub(a, b), nil
		case function == "mul":
			return new(big.Int).Mul(a, b), nil
		case function == "div" && b.Sign() == 0:
			return nil, errors.New("division by zero")
		case function == "div":
			return new(big.Int).Quo(a, b), nil
		case (function == "min") == (a.Cmp(b) < 0):
			return a, nil
		}
		return b, nil
	}
}
