package syntax

import "strings"

// Character classes, as bits of charClass.
const (
	inRegName = 1 << iota // letters, digits, _ - and $
	inName                // the same, and the dot
	digit
	rareBlank // a tab, or the start of a comment
)

var charClass = func() (class [256]uint8) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-$" {
		class[c] = inRegName | inName
	}
	for _, c := range "0123456789" {
		class[c] = inRegName | inName | digit
	}
	class['.'] = inName
	class['\t'] = rareBlank
	class['/'] = rareBlank
	return class
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// at returns the byte at i, or 0 at the end of the line.
func at(line string, i int) byte {
	if uint(i) < uint(len(line)) {
		return line[i]
	}
	return 0
}

// skip returns the end of the run of characters of a class that starts at i.
func skip(line string, i int, class uint8) int {
	for uint(i) < uint(len(line)) && charClass[line[i]]&class != 0 {
		i++
	}
	return i
}

// skipBlanks passes spaces, tabs and /* comments */.
func skipBlanks(line string, i int) int {
	for uint(i) < uint(len(line)) && line[i] == ' ' {
		i++
	}
	if uint(i) < uint(len(line)) && charClass[line[i]]&rareBlank != 0 {
		return skipRareBlanks(line, i)
	}
	return i
}

func skipRareBlanks(line string, i int) int {
	for ; uint(i) < uint(len(line)); i++ {
		switch line[i] {
		case ' ', '\t':
		case '/':
			length := commentLength(line[i:])
			if length == 0 {
				return i
			}
			i += length - 1
		default:
			return i
		}
	}
	return i
}

// commentLength measures the /* comment */ that text starts with, if any.
func commentLength(text string) int {
	rest, opens := strings.CutPrefix(text, "/*")
	if !opens {
		return 0
	}
	_, rest, closes := strings.Cut(rest, "*/")
	if !closes {
		return 0
	}
	return len(text) - len(rest)
}

// WithoutComments returns a line with spaces for its /* comments */, and nothing from a semicolon on.
func WithoutComments(line string) string {
	if strings.IndexByte(line, ';') < 0 && strings.IndexByte(line, '/') < 0 {
		return line
	}
	var code strings.Builder
	for i := 0; i < len(line) && line[i] != ';'; {
		end := skipBlanks(line, i)
		if end > i {
			code.WriteString(strings.Repeat(" ", end-i))
			i = end
			continue
		}
		end = i + 1
		if line[i] == '"' {
			end = lexQuoted(line, i)
		}
		if end == malformed || strings.HasPrefix(line[i:], "/*") { // never closed
			end = len(line)
		}
		code.WriteString(line[i:end])
		i = end
	}
	return code.String()
}

// lexRun reads at least one character of a class.
func lexRun(line string, i int, class uint8) int {
	end := skip(line, i, class)
	if end == i {
		return malformed
	}
	return end
}

// lexName reads a bare or quoted name.
func lexName(line string, i int) int {
	if at(line, i) == '"' {
		return lexQuoted(line, i)
	}
	return lexRun(line, i, inName)
}

// lexQuoted reads to the next of the quote at i. MIR escapes quotes in hex.
func lexQuoted(line string, i int) int {
	n := strings.IndexByte(line[i+1:], line[i])
	if n < 0 {
		return malformed
	}
	return i + n + 2
}

// lexAngled reads <mcsymbol name>.
func lexAngled(line string, i int) int {
	for i != malformed && i < len(line) {
		switch line[i] {
		case '"':
			i = lexQuoted(line, i)
		case '>':
			return i + 1
		default:
			i++
		}
	}
	return malformed
}

// lexBalanced reads to the bracket that closes the first one from i on.
func lexBalanced(line string, i int) int {
	for depth := 0; i != malformed && i < len(line); {
		switch line[i] {
		case '"', '`':
			i = lexQuoted(line, i)
			continue
		case '(', '{':
			depth++
		case ')', '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
		i++
	}
	return malformed
}
