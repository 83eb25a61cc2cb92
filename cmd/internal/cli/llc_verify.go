package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

const verifyFlag = "verify-machineinstrs"

// verify runs llc's verifier on m as it stands, or mirra's own if there is no llc.
// when completes the words "bad machine code".
func (s *session) verify(ctx context.Context, c *cli.Command, m *mir.Module, when string) error {
	opt := s.compileOptions(ctx, c)
	tools := opt.Tools
	if _, err := tools.Find(ctx, "llc"); err != nil {
		s.warn(diag.Warnf(diag.Pos{}, "without llc %s, only mirra's own verifier checks the code %s", llvm.Version, when))
		return pipeline.Verify(m)
	}
	if len(m.Funcs) == 0 {
		return nil
	}
	readable, err := mir.Parse(diag.Source{Name: m.Source.Name, Text: m.String()}, targetOptions(c))
	if err != nil {
		return err
	}
	if err := pipeline.LowerHints(readable, pipeline.Options{}); err != nil {
		return err
	}
	driver.Repair(readable)
	triple := c.String("mtriple")
	if m.IR != nil {
		triple = cmp.Or(triple, m.IR.Triple)
	}
	args := append(slices.Clip(opt.Flags), "-x", "mir", "-mtriple="+stockTriple(triple), "-mcpu="+m.Funcs[0].Target.Name,
		"-run-pass=none", "-"+verifyFlag, "-filetype=null")
	origin := diag.Source{Name: m.Source.Name}
	_, _, err = tools.Capture(ctx, llvm.Command{Tool: "llc", Args: args, Stdin: readable.String(), Origin: origin})
	if failure, ok := errors.AsType[*llvm.Failure](err); ok {
		return verifierError(m, failure, when)
	}
	return err
}

// verifierError keeps llc's findings, without the listing before them, and
// places them at the first function that they name.
func verifierError(m *mir.Module, failure *llvm.Failure, when string) error {
	const finding = "*** Bad machine code"
	_, findings, found := strings.Cut(failure.Message, finding)
	if !found {
		return failure
	}
	findings, _, _ = strings.Cut(findings, "LLVM ERROR")
	_, name, _ := strings.Cut(findings, "- function:")
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\n")
	pos := diag.Pos{File: m.Source.Name}
	for _, f := range m.Funcs {
		if f.Name == name {
			pos = f.Pos()
		}
	}
	return diag.Errorf(pos, "llc's verifier finds bad machine code %s", when).
		Notef(diag.Pos{File: m.Source.Name}, "%s", strings.TrimSpace(finding+findings))
}
