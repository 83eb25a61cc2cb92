package cli

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/mir/diag"
)

func (s *session) llcCommand() *cli.Command {
	return wrapped{takesValue: s.isLLCValue, run: s.llc}.command(&cli.Command{
		Name:      "llc",
		Usage:     "llc with the hint intrinsics and mirra's allocator",
		UsageText: "mirra llc [flags] [IN.{ll,bc,mir,mlir}]",
		Description: describe("Compiles with LLVM 22's llc, and allocates registers with mirra. Other flags go to llc.\n"+
			"With -run-pass it runs only mirra's own passes over MIR, and needs no LLVM.",
			"mirra llc -mcpu=gfx90a kernel.ll -o kernel.s",
			"mirra llc -mcpu=gfx90a -run-pass=amdgpu-sched-gpr kernel.mir -o -"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "o", Usage: "write to `FILE`", DefaultText: "IN.s or IN.o; standard output for standard input", TakesFile: true},
			&cli.StringFlag{Name: "x", Usage: "read the input as `LANGUAGE`: ir, mir or mlir", DefaultText: "by its extension", Validator: oneOf(driver.Languages()...)},
			&cli.StringFlag{Name: "filetype", Value: "asm", Usage: "write `TYPE`: asm, obj or null", Validator: oneOf("asm", "obj", "null")},
			&cli.BoolFlag{Name: "emit-llvm", Usage: "write the input as LLVM IR with the hint intrinsics", HideDefault: true},
			&cli.StringSliceFlag{Name: "run-pass", Usage: "run only `PASS`es of mirra's, separated by commas"},
			&cli.StringFlag{Name: "passes", Usage: "the same `PASS`es, in the words of the new pass manager"},
			&cli.BoolFlag{Name: verifyFlag, Usage: "run llc's verifier on the machine code", HideDefault: true},
			&cli.IntFlag{Name: stressFlag, Usage: "offer each register class only its first `N` members", HideDefault: true},
			&cli.BoolFlag{Name: "infer", Usage: "first infer the split between VGPRs and AGPRs over the call graph", HideDefault: true},
			&cli.BoolFlag{Name: "print-hints", Usage: "make amdgpu-sched-gpr show each register's hint in a comment", HideDefault: true},
			&cli.StringFlag{Name: "march", Hidden: true, Validator: oneOf("amdgcn")},
		}, stopFlags(), schedulerFlags(), compileFlags()),
	})
}

func stopFlags() (flags []cli.Flag) {
	for _, name := range []string{"start-before", "start-after", "stop-before", "stop-after"} {
		flags = append(flags, &cli.StringFlag{Name: name, Usage: strings.ReplaceAll(name, "-", " ") + " llc's `PASS`"})
	}
	return flags
}

func (s *session) llc(ctx context.Context, c *cli.Command, foreign []string) error {
	if slices.Contains(foreign, "-version") || slices.Contains(foreign, "--version") {
		return s.write(ctx, "-", emitText("mirra "+version()+"\n"))
	}
	input, err := optionalOperand(c)
	if err != nil {
		return err
	}
	output := llcOutput(c, input)
	if c.IsSet("run-pass") || c.IsSet("passes") {
		return s.runPasses(ctx, c, foreign, input, output)
	}
	_, err = schedulerOptions(c)
	if err = cmp.Or(err, s.checkCompileFlags(c, foreign)); err != nil {
		return err
	}
	src, err := s.read(input)
	if err != nil {
		return err
	}
	opt, err := s.llcOptions(ctx, c, foreign, input)
	if err != nil {
		return err
	}
	in, err := driver.Read(ctx, opt.Tools, withoutChecks(src, c.String("x")), c.String("x"))
	if err != nil {
		return err
	}
	if err := useDefaultCPU(c, in.Text); err != nil {
		return err
	}
	opt.CPU, opt.Triple = c.String("mcpu"), c.String("mtriple")
	var out string
	switch {
	case !c.Bool("emit-llvm"):
		out, err = s.llcCompile(ctx, c, in, opt)
	case in.IsMIR:
		err = usagef("-emit-llvm takes IR or MLIR, not MIR")
	default:
		out, err = in.WithIntrinsics(s.Dir)
	}
	if err != nil {
		return err
	}
	if fixture.HasHiddenComments(in.Text) && (c.Bool("emit-llvm") || opt.Stop != "") {
		out = fixture.DropHiddenComments(out)
	}
	return s.write(ctx, output, emitText(out))
}

// optionalOperand returns the one input of a command, which by default is standard input.
func optionalOperand(c *cli.Command) (string, error) {
	if !c.Args().Present() {
		return "-", nil
	}
	args, err := operands(c, "one input file")
	if err != nil {
		return "", err
	}
	return args[0], nil
}

// withoutChecks hides the comments of IR or MIR that is a fixture. language is -x.
func withoutChecks(src diag.Source, language string) diag.Source {
	language = cmp.Or(language, strings.TrimPrefix(filepath.Ext(src.Name), "."))
	isBitcode := strings.ContainsRune(src.Text, 0)
	if language != "mlir" && !isBitcode {
		src.Text = fixture.HideComments(src.Text, language == "mir")
	}
	return src
}

func llcStem(input string) string {
	if input == "-" {
		return "stdin"
	}
	if ext := filepath.Ext(input); isLLCInput(input) {
		return strings.TrimSuffix(input, ext)
	}
	return input
}

func isLLCInput(name string) bool {
	return slices.Contains([]string{".ll", ".bc", ".mir", ".mlir"}, filepath.Ext(name))
}

// llcOutput names the output as llc does.
func llcOutput(c *cli.Command, input string) string {
	switch {
	case c.IsSet("o"):
		return c.String("o")
	case input == "-" || input == "/dev/stdin" || c.String("filetype") == "null" || c.Bool("emit-llvm"):
		return "-"
	case c.String("filetype") == "obj":
		return llcStem(input) + ".o"
	}
	return llcStem(input) + ".s"
}

func emitText(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}
