package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// path resolves a file name from the command line.
func (s *session) path(name string) string { return files.Resolve(s.Dir, name) }

// read returns the named input, where "-" is standard input.
func (s *session) read(name string) (diag.Source, error) {
	src := diag.Source{Name: name}
	var err error
	if name == "-" || name == "/dev/stdin" {
		src.Name = "<stdin>"
		src.Text, err = files.ReadAll(s.Stdin)
	} else if err = s.sandbox.MayRead(s.path(name)); err == nil {
		src.Text, err = files.Read(s.path(name))
	}
	if err != nil {
		return src, diag.Errorf(diag.Pos{File: src.Name}, "cannot read: %v", files.Cause(err))
	}
	return src, nil
}

// readModule parses the named MIR file. c has budgetFlags.
func (s *session) readModule(c *cli.Command, name string) (*mir.Module, error) {
	src, err := s.read(name)
	if err != nil {
		return nil, err
	}
	return parseModule(c, src)
}

func parseModule(c *cli.Command, src diag.Source) (*mir.Module, error) {
	name := src.Name
	src.Text = fixture.HideComments(src.Text, true)
	m, err := mir.Parse(src, targetOptions(c))
	if err != nil && needsCompiling(name) {
		return nil, diag.Errorf(diag.Pos{File: name}, "%s reads MIR, which this is not; mirra llc and mirra cc compile such a file, and their -save-temps keeps its MIR", c.Name)
	}
	return m, err
}

// emitModule returns what prints m, less the lines of a fixture's comments.
func emitModule(m *mir.Module) func(io.Writer) error {
	if fixture.HasHiddenComments(m.Source.Text) {
		return emitText(fixture.DropHiddenComments(m.String()))
	}
	return func(w io.Writer) error {
		_, err := m.WriteTo(w)
		return err
	}
}

// outputFlag is -o, whose value goes to write.
func outputFlag() cli.Flag {
	return &cli.StringFlag{Name: "o", Value: "-", Usage: "write to `FILE`", DefaultText: "standard output", TakesFile: true}
}

// write gives the named output what emit writes, where "-" or "" is standard
// output. The writer is buffered. If emit fails, a file stays as it was.
func (s *session) write(ctx context.Context, name string, emit func(io.Writer) error) error {
	var err error
	switch name {
	case "", "-", "/dev/stdout", "/dev/fd/1":
		name, err = "<stdout>", files.Stream(s.Stdout, emit)
	case "/dev/stderr", "/dev/fd/2":
		err = files.Stream(s.Stderr, emit)
	default:
		if err := s.sandbox.MayWrite(s.path(name)); err != nil {
			return err
		}
		err = files.Write(ctx, s.path(name), emit)
	}
	_, inInput := errors.AsType[*diag.Diagnostic](err)
	_, inMirra := errors.AsType[*diag.Internal](err)
	if err == nil || inInput || inMirra {
		return err
	}
	return fmt.Errorf("cannot write %s: %w", name, files.Cause(err))
}
