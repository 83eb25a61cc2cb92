package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/mir/diag"
)

const (
	exitOK       = 0
	exitFailure  = 1 // bad input, an unmet strict hint, a failed check or test
	exitUsage    = 2
	exitInternal = 3
)

// A usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// An exitCode ends a command that has already said what went wrong.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// exitStatus returns the status for the most serious error in err.
func exitStatus(err error) int {
	if err == nil {
		return exitOK
	}
	if _, ok := errors.AsType[*diag.Internal](err); ok {
		return exitInternal
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	// The library's complaint about an unknown help topic has an ExitCode method.
	_, hasCode := errors.AsType[cli.ExitCoder](err)
	if _, isProgram := errors.AsType[*exec.ExitError](err); hasCode && !isProgram {
		return exitUsage
	}
	return exitFailure
}

// report prints an error, a diagnostic of any severity, or each of several
// joined ones, on standard error.
func (s *session) report(err error) {
	switch e := err.(type) { //nolint:errorlint // a wrapper adds text of its own, so it is printed whole
	case nil, exitCode:
	case interface{ Unwrap() []error }:
		for _, one := range e.Unwrap() {
			s.report(one)
		}
	case *diag.Diagnostic:
		if e.Pos.String() == "" {
			s.printf("mirra: ")
		}
		s.printf("%v\n", e)
	case *diag.Internal:
		s.printf("mirra: %v\n", e)
	default:
		// A reader that has had enough, such as head, needs no telling.
		if !errors.Is(err, syscall.EPIPE) {
			s.printf("mirra: error: %v\n", err)
		}
	}
}

// warn prints diagnostics that do not stop the command.
func (s *session) warn(diagnostics ...*diag.Diagnostic) {
	for _, d := range diagnostics {
		s.report(d)
	}
}

// printf writes to standard error, where a failure has nowhere to be reported.
func (s *session) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Stderr, format, args...)
}
