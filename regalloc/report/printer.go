package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// A Printer writes reports, steps and maps for a terminal.
type Printer struct {
	w     io.Writer
	color bool
	err   error
}

// NewPrinter returns a Printer that uses ANSI colours if color is set.
func NewPrinter(w io.Writer, color bool) *Printer { return &Printer{w: w, color: color} }

// Err returns the first error that writing gave.
func (p *Printer) Err() error { return p.err }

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

func (p *Printer) paint(s style, text string) painted {
	if text = printable(text); !p.color || s == plain || text == "" {
		return painted(text)
	}
	return painted("\x1b[" + string(s) + "m" + text + "\x1b[0m")
}

// line prints one line. Its string arguments may come from the input, so their
// control characters never reach the terminal.
func (p *Printer) line(format string, args ...any) {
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

// Space prints an empty line.
func (p *Printer) Space() { p.line("") }
