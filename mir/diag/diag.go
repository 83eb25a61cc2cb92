// Package diag holds source positions and the messages mirra attaches to them.
package diag

import (
	"fmt"
	"runtime/debug"
	"strings"
	"unicode/utf8"
)

// The severities. Only an error stops the command.
const (
	severityError   = "error"
	severityWarning = "warning"
	severityNote    = "note"
)

// A Pos is a place in a file. Line and Col count from 1; 0 means unknown.
type Pos struct {
	File      string
	Line, Col int
	Source    string // the text of the line, if known

	// For a place in code that was inlined: Caller is the call of the function that
	// holds it, and Callee the place meant inside a function that it calls.
	Caller, Callee *Pos
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// A Diagnostic is a message about the user's input.
type Diagnostic struct {
	Severity string // "error", "warning" or "note"
	Pos      Pos
	Text     string
	Notes    []*Diagnostic
}

// Errorf returns an error at pos.
func Errorf(pos Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: severityError, Pos: pos, Text: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning at pos.
func Warnf(pos Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: severityWarning, Pos: pos, Text: fmt.Sprintf(format, args...)}
}

// Notef adds a note to d and returns d.
func (d *Diagnostic) Notef(pos Pos, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, &Diagnostic{Severity: severityNote, Pos: pos, Text: fmt.Sprintf(format, args...)})
	return d
}

// Error returns "file:line:col: severity: text", the source line, a caret, and the notes.
func (d *Diagnostic) Error() string {
	var b strings.Builder
	if at := d.Pos.String(); at != "" {
		b.WriteString(at + ": ")
	}
	b.WriteString(d.Severity + ": " + d.Text)
	if d.Pos.Source != "" {
		b.WriteString("\n" + excerpt(d.Pos.Source, d.Pos.Col))
	}
	if inner := d.Pos.Callee; inner != nil && d.Severity != severityNote {
		b.WriteString("\n" + (&Diagnostic{Severity: severityNote, Pos: *inner, Text: "inlined from here"}).Error())
	}
	if outer := d.Pos.Caller; outer != nil {
		b.WriteString("\n" + (&Diagnostic{Severity: severityNote, Pos: *outer, Text: "called from here"}).Error())
	}
	for _, n := range d.Notes {
		b.WriteString("\n" + n.Error())
	}
	return b.String()
}

// excerpt shows line with a caret under byte column col. A long line is cut
// around the caret, and control characters never reach the terminal.
func excerpt(line string, col int) string {
	const reach = 160
	at := min(max(col-1, 0), len(line))
	before, after := line[:at], line[at:]
	if len(before) > reach {
		before = "..." + before[len(before)-reach:]
	}
	if len(after) > reach {
		after = after[:reach] + "..."
	}
	shown := strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, before+after)
	return shown + "\n" + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
}

// An Internal error is a fault in mirra rather than in its input.
type Internal struct {
	Func, Pass string
	Cause      error
}

func (e *Internal) Error() string {
	return fmt.Sprintf("internal error in pass %s of function %s (this is a fault in mirra): %v", e.Pass, e.Func, e.Cause)
}

// Guard runs one pass over a function and turns a panic into an *Internal.
// The name is a pointer because a parser learns it as it goes.
func Guard(name *string, pass string, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Internal{Func: *name, Pass: pass, Cause: fmt.Errorf("%v\n%s", cause, debug.Stack())}
		}
	}()
	return run()
}
