package filecheck

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

type kind uint8

const (
	kindPlain kind = iota
	kindNext
	kindSame
	kindEmpty
	kindLabel
	kindNot
	kindDAG
)

// suffixes spells each kind.
var suffixes = [...]string{"", "-NEXT", "-SAME", "-EMPTY", "-LABEL", "-NOT", "-DAG"}

// A directive is one CHECK line, or one -implicit-check-not.
type directive struct {
	name    string // as written, such as GCN-NEXT
	kind    kind
	count   int
	literal bool
	file    *text
	offset  int // of the pattern in file
	pattern pattern
}

// A step is a directive that matches in order, and the DAG and NOT directives
// that apply before it. The last step has no main directive: it is the input's end.
type step struct {
	before []*directive
	main   *directive
}

// A File is a parsed file of checks.
type File struct {
	options Options
	steps   []step
	defined variables // by -D
}

// A parser holds what one directive needs to know of the earlier ones.
type parser struct {
	Options
	isString  map[string]bool
	formats   map[string]format // of the numeric variables
	firstLine map[string]int    // where each numeric variable was first defined
	regexps   map[string]string // translations, as files repeat a few expressions
	line      int               // 0 on the command line
}

// Parse reads the directives in source.
func Parse(source diag.Source, options Options) (*File, error) {
	p := &parser{
		Options:   options,
		isString:  map[string]bool{},
		formats:   map[string]format{},
		firstLine: map[string]int{},
		regexps:   map[string]string{},
	}
	f := &File{options: options, defined: newVariables()}
	comments := options.CommentPrefixes
	if len(comments) == 0 {
		comments = []string{"COM", "RUN"}
	}
	prefixes, err := sortPrefixes(slices.Concat(options.CheckPrefixes(), comments))
	if err != nil {
		return nil, diag.Errorf(diag.Pos{File: source.Name}, "%v", err)
	}
	for _, definition := range options.Defines {
		if err := p.define(definition, f.defined); err != nil {
			return nil, diag.Errorf(diag.Pos{File: source.Name}, "-D%s: %v", definition, err)
		}
	}
	var implicit []*directive
	for _, pattern := range options.ImplicitNot {
		d := &directive{name: "-implicit-check-not", kind: kindNot, count: 1, file: newText(diag.Source{Name: "<command line>", Text: pattern}, true)}
		if err := p.parsePattern(d, pattern); err != nil {
			return nil, err
		}
		implicit = append(implicit, d)
	}

	file := newText(source, options.StrictWhitespace)
	used := map[string]bool{}
	pending, lineEnd := slices.Clip(implicit), 0
	for line := range strings.Lines(file.body) {
		p.line++
		lineEnd += len(line)
		d, prefix, rest, err := findDirective(line, prefixes, comments)
		if err != nil {
			return nil, diag.Errorf(file.at(lineEnd-len(rest)), "%v", err)
		} else if d == nil {
			continue
		}
		used[prefix] = true
		if !options.StrictWhitespace || !options.MatchFullLines {
			rest = strings.TrimLeft(rest, " \t")
		}
		d.file, d.offset = file, lineEnd-len(rest)
		if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
			rest = rest[:end]
		}
		if err := p.parsePattern(d, rest); err != nil {
			return nil, err
		}
		switch {
		case d.kind == kindNot || d.kind == kindDAG:
			pending = append(pending, d)
		case len(f.steps) == 0 && d.kind != kindPlain && d.kind != kindLabel:
			return nil, d.errorf("there is no %s: line before it to follow", prefix)
		default:
			f.steps = append(f.steps, step{pending, d})
			pending = slices.Clip(implicit)
		}
	}
	f.steps = append(f.steps, step{before: pending})

	if len(implicit) > 0 && len(options.Prefixes) == 0 {
		return f, nil
	}
	for _, prefix := range options.CheckPrefixes() {
		if !used[prefix] && (len(used) == 0 || !options.AllowUnusedPrefixes) {
			return nil, diag.Errorf(diag.Pos{File: source.Name}, "no checks with the prefix %s:", prefix)
		}
	}
	return f, nil
}

// sortPrefixes checks prefixes and puts the longest first, so that GCN-DEBUG wins over GCN.
func sortPrefixes(prefixes []string) ([]string, error) {
	for i, prefix := range prefixes {
		if _, rest := cutWhile(prefix, isWord); prefix == "" || rest != "" {
			return nil, fmt.Errorf("prefix %q must be letters, digits, hyphens and underscores", prefix)
		}
		if slices.Contains(prefixes[:i], prefix) {
			return nil, fmt.Errorf("prefix %s is given twice among the check and comment prefixes", prefix)
		}
	}
	slices.SortStableFunc(prefixes, func(a, b string) int { return len(b) - len(a) })
	return prefixes, nil
}

// A Line is the text around one directive.
type Line struct {
	Before         string
	Prefix, Suffix string // such as GCN and -NEXT
	Pattern        string
}

// ParseLine reads a line that holds a directive with one of the prefixes.
func ParseLine(line string, prefixes []string) (Line, bool) {
	comments := []string{"COM", "RUN"}
	all := slices.Concat(prefixes, comments)
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	d, prefix, rest, _ := findDirective(line, all, comments)
	if d == nil {
		return Line{}, false
	}
	before := line[:len(line)-len(rest)-len(d.name)-len(":")]
	return Line{Before: before, Prefix: prefix, Suffix: suffixes[d.kind], Pattern: strings.TrimSpace(rest)}, true
}

// findDirective returns the first directive on a line, its prefix, and the text
// after its colon. With an error, rest starts at the fault.
func findDirective(line string, prefixes, comments []string) (d *directive, prefix, rest string, err error) {
	if !slices.ContainsFunc(prefixes, func(p string) bool { return strings.Contains(line, p) }) {
		return nil, "", "", nil
	}
	for line != "" {
		_, line = cutWhile(line, func(c byte) bool { return !isWord(c) })
		word, after := cutWhile(line, isWord)
		if i := slices.IndexFunc(prefixes, func(p string) bool { return strings.HasPrefix(word, p) }); i >= 0 {
			prefix = prefixes[i]
			if slices.Contains(comments, prefix) {
				if word == prefix && strings.HasPrefix(after, ":") {
					break
				}
			} else if d, rest, err = parseSuffix(word[len(prefix):], after); err != nil {
				return nil, prefix, line, fmt.Errorf("%s: %w", word, err)
			} else if d != nil {
				d.name = line[:len(line)-len(rest)-1]
				return d, prefix, rest, nil
			}
		}
		line = after
	}
	return nil, "", "", nil
}

// parseSuffix reads what follows a prefix: the rest of its word, then any
// modifier and the colon. It returns no directive for ordinary text.
func parseSuffix(suffix, after string) (*directive, string, error) {
	d := &directive{count: 1}
	misspelt := strings.HasPrefix(suffix, "_")
	if misspelt {
		suffix = "-" + suffix[1:]
	}
	if count, ok := strings.CutPrefix(suffix, "-COUNT-"); ok {
		n, err := strconv.ParseInt(count, 10, 32)
		if err != nil || n <= 0 || !strings.HasPrefix(after, ":") && !strings.HasPrefix(after, "{") {
			return nil, "", errors.New("needs a positive count and a colon")
		}
		d.count = int(n)
	} else if i := slices.Index(suffixes[:], suffix); i >= 0 {
		d.kind = kind(i)
	} else {
		for _, k := range []kind{kindNext, kindSame, kindEmpty, kindDAG} {
			if (suffix == suffixes[k]+"-NOT" || suffix == "-NOT"+suffixes[k]) && strings.HasPrefix(after, ":") {
				return nil, "", errors.New("-NOT cannot be combined with another suffix")
			}
		}
		return nil, "", nil
	}

	rest, ok := strings.CutPrefix(after, ":")
	if modifiers, braced := strings.CutPrefix(after, "{"); braced {
		modifiers, rest, ok = strings.Cut(modifiers, "}:")
		for modifier := range strings.SplitSeq(modifiers, ",") {
			ok = ok && trimBlanks(modifier) == "LITERAL"
		}
		d.literal = true
	}
	switch {
	case !ok:
		return nil, "", nil
	case misspelt:
		return nil, "", errors.New("a suffix follows a hyphen, not an underscore")
	}
	return d, rest, nil
}

// define carries out one -D.
func (p *parser) define(definition string, vars variables) error {
	name, value, ok := strings.Cut(definition, "=")
	if !ok {
		return errors.New("needs the form NAME=VALUE")
	}
	if name, numeric := strings.CutPrefix(name, "#"); numeric {
		piece, err := p.parseNumber(name + ":" + value)
		if err != nil {
			return err
		} else if piece.value == nil {
			return errors.New("needs a value")
		}
		vars.numbers[piece.defines], err = piece.value(vars)
		return err
	}
	vars.strings[name] = value
	return p.declareString(name)
}

// errorf returns an error at the directive's pattern.
func (d *directive) errorf(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(d.file.at(d.offset), "%s: %s", d.name, fmt.Sprintf(format, args...))
}
