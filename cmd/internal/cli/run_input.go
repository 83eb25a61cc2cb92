package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/clang"
	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// lastPass is the last of llc's passes that changes code.
const lastPass = "after=amdgpu-preload-kern-arg-prolog"

// lastModule reads MIR, or compiles other input up to llc's assembly printer.
func (s *session) lastModule(ctx context.Context, c *cli.Command, v runnable, foreign []string) (*mir.Module, error) {
	if v.isMIR {
		return s.readModule(c, v.input)
	}
	text, err := s.compileToLastMIR(ctx, c, v, foreign)
	if err != nil {
		return nil, err
	}
	// Messages name the file that -save-temps keeps.
	name := filepath.Base(llcStem(v.input)) + ".last.mir"
	if v.byPlainLLC {
		name = filepath.Base(llcStem(v.input)) + ".llvm.mir"
	}
	if c.Bool("save-temps") {
		if err := s.write(ctx, name, emitText(text)); err != nil {
			return nil, err
		}
	}
	return mir.Parse(diag.Source{Name: name, Text: text}, targetOptions(c))
}

func (s *session) compileToLastMIR(ctx context.Context, c *cli.Command, v runnable, foreign []string) (string, error) {
	tool, passed := "llc", foreign
	if isClangInput(v.input) || isClangLanguage(foreign) {
		tool = "cc"
	}
	if c.IsSet("llvm-bin") {
		passed = append([]string{"-llvm-bin"}, foreign...)
	}
	if err := s.sandbox.MayPass(tool, passed); err != nil {
		return "", err
	}
	if tool == "cc" {
		return s.clangToLastMIR(ctx, c, v, foreign)
	}
	opt := s.compileOptions(ctx, c)
	opt.Flags = append(opt.Flags, foreign...)
	opt.Stop, opt.PlainLLC = lastPass, v.byPlainLLC
	if keep := opt.Keep; keep != nil {
		opt.Keep = func(name, text string) error { return keep(filepath.Base(llcStem(v.input))+"."+name, text) }
	}
	src, err := s.read(v.input)
	if err != nil {
		return "", err
	}
	in, err := driver.Read(ctx, opt.Tools, src, "")
	if err != nil {
		return "", err
	}
	return driver.Compile(ctx, in, opt)
}

func (s *session) clangToLastMIR(ctx context.Context, c *cli.Command, v runnable, foreign []string) (string, error) {
	request, err := s.clangRequest(ctx, c, slices.Concat(foreign, []string{"-S", "-o", "-"}), []string{v.input})
	if err != nil {
		return "", err
	}
	request.Options.Stop, request.Options.PlainLLC = lastPass, v.byPlainLLC
	outputs, err := clang.Run(ctx, request)
	if err != nil {
		return "", err
	}
	if len(outputs) != 1 {
		return "", errors.New("the flags must compile one file for one target")
	}
	return outputs[0].Data, nil
}
