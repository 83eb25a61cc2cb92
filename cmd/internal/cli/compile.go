package cli

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/clang"
	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
)

// compileFlags are the flags of every command that runs LLVM.
func compileFlags() []cli.Flag {
	// llc has a -time-passes of its own.
	flags := slices.DeleteFunc(allocFlags(), func(f cli.Flag) bool { return f.Names()[0] == "time-passes" })
	return append(flags,
		&cli.StringFlag{Name: "llvm-bin", Usage: "find LLVM 22's programs in `DIR`", DefaultText: "PATH", TakesFile: true},
		&cli.BoolFlag{Name: "save-temps", Usage: "keep the input of each stage in the working directory", HideDefault: true})
}

// compileOptions reads compileFlags.
func (s *session) compileOptions(ctx context.Context, c *cli.Command) driver.Options {
	tools := &llvm.Tools{Dir: s.Dir, Stderr: s.Stderr}
	if c.IsSet("llvm-bin") {
		tools.Bin = s.path(c.String("llvm-bin"))
	}
	opt := driver.Options{Tools: tools, CPU: c.String("mcpu"), Triple: c.String("mtriple"), Warn: s.warn, Allocation: allocOptions(c)}
	if c.IsSet("mattr") {
		opt.Flags = []string{"-mattr=" + targetOptions(c).Features}
	}
	opt.Allocation.Thorough = c.Bool("thorough") || !c.IsSet("thorough")
	opt.Allocation.Reschedule = c.Bool("reschedule") || !c.IsSet("reschedule")
	if c.Bool("save-temps") {
		opt.Keep = func(name, text string) error { return s.write(ctx, name, emitText(text)) }
	}
	return opt
}

// inspect gives use the IR that llc or cc would compile for LLVM IR, bitcode, MLIR, HIP
// or OpenCL. c has compileFlags; foreign goes to llc or to clang.
func (s *session) inspect(ctx context.Context, c *cli.Command, input string, foreign []string,
	use func(driver.Input, driver.Options) error) error {
	tool, passed := "llc", foreign
	if isClangInput(input) || isClangLanguage(foreign) {
		tool = "cc"
	}
	if c.IsSet("llvm-bin") {
		passed = append([]string{"-llvm-bin"}, foreign...)
	}
	if err := s.sandbox.MayPass(tool, passed); err != nil {
		return err
	}
	if tool == "cc" {
		request, err := s.clangRequest(ctx, c, foreign, []string{input})
		if err != nil {
			return err
		}
		return clang.Inspect(ctx, request, use)
	}
	opt := s.compileOptions(ctx, c)
	opt.Flags = append(opt.Flags, foreign...)
	src, err := s.read(input)
	if err != nil {
		return err
	}
	in, err := driver.Read(ctx, opt.Tools, src, "")
	if err != nil {
		return err
	}
	return use(in, opt)
}

// needsCompiling reports whether a file's name says that it comes before MIR.
func needsCompiling(name string) bool {
	return isClangInput(name) || isLLCInput(name) && filepath.Ext(name) != ".mir"
}

func isClangLanguage(flags []string) bool {
	return slices.Contains([]string{"hip", "cl", "clcpp"}, clang.Language(flags))
}

func isClangInput(name string) bool {
	return slices.Contains([]string{".hip", ".cl", ".clcpp"}, filepath.Ext(name))
}
