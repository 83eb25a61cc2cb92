package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// A printer writes reports, steps and maps for a terminal.
type printer struct {
	w io.Writer
	TextOptions
	err error
}

// A style is the parameters of an ANSI "select graphic rendition" sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// painted is text that is ready to print.
type painted string

func (p *printer) paint(s style, text string) painted {
	if text = printable(text); !p.Color || s == plain || text == "" {
		return painted(text)
	}
	return painted("\x1b[" + string(s) + "m" + text + "\x1b[0m")
}

// line prints one line. Its string arguments may come from the input, so their
// control characters never reach the terminal.
func (p *printer) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = printable(text)
		}
	}
	if p.err == nil {
		_, p.err = io.WriteString(p.w, strings.TrimRight(fmt.Sprintf(format, args...), " ")+"\n")
	}
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// space prints an empty line.
func (p *printer) space() { p.line("") }
