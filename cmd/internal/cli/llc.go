package cli

import (
	"cmp"
	"context"
	"fmt"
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

// stopPoint reads -start-before and -start-after, or the two that stop.
func stopPoint(c *cli.Command, verb string) (string, error) {
	before, after := c.String(verb+"-before"), c.String(verb+"-after")
	switch {
	case before != "" && after != "":
		return "", usagef("-%s-before and -%[1]s-after exclude each other", verb)
	case before != "":
		return "before=" + before, nil
	case after != "":
		return "after=" + after, nil
	}
	return "", nil
}

func (s *session) llc(ctx context.Context, c *cli.Command, foreign []string) error {
	if slices.Contains(foreign, "-version") || slices.Contains(foreign, "--version") {
		return s.write(ctx, "-", emitText("mirra "+version()+"\n"))
	}
	input := "-"
	if c.Args().Present() {
		args, err := operands(c, "one input file")
		if err != nil {
			return err
		}
		input = args[0]
	}
	output := llcOutput(c, input)
	if c.IsSet("run-pass") {
		return s.runPasses(ctx, c, input, output)
	}
	opt, err := s.llcOptions(ctx, c, foreign, input)
	if err != nil {
		return err
	}
	src, err := s.read(input)
	if err != nil {
		return err
	}
	in, err := driver.Read(ctx, opt.Tools, withoutChecks(src, c.String("x")), c.String("x"))
	if err != nil {
		return err
	}
	var out string
	switch {
	case !c.Bool("emit-llvm"):
		out, err = driver.Compile(ctx, in, opt)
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

// withoutChecks hides the comments of IR or MIR that is a fixture. language is -x.
func withoutChecks(src diag.Source, language string) diag.Source {
	language = cmp.Or(language, strings.TrimPrefix(filepath.Ext(src.Name), "."))
	isBitcode := strings.ContainsRune(src.Text, 0)
	if language != "mlir" && !isBitcode {
		src.Text = fixture.HideComments(src.Text, language == "mir")
	}
	return src
}

func (s *session) llcOptions(ctx context.Context, c *cli.Command, foreign []string, input string) (opt driver.Options, err error) {
	for _, arg := range foreign {
		switch name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "="); name {
		case "regalloc", "sgpr-regalloc", "vgpr-regalloc", "wwm-regalloc", "optimize-regalloc", "enable-new-pm", "passes":
			return opt, usagef("%s would leave no place for mirra's allocator", arg)
		}
	}
	opt = s.compileOptions(ctx, c)
	if _, err := schedulerOptions(c); err != nil {
		return opt, err
	}
	opt.Flags = append(opt.Flags, foreign...)
	opt.FileType = c.String("filetype")
	opt.PostRADirection = c.String(postRAFlag)
	// llc 22 has no flag for physical register tracking.
	for _, name := range []string{trackersFlag, preRAFlag} {
		if c.IsSet(name) {
			opt.Flags = append(opt.Flags, "-"+name+"="+fmt.Sprint(c.Value(name)))
		}
	}
	if keep := opt.Keep; keep != nil {
		opt.Keep = func(name, text string) error { return keep(filepath.Base(llcStem(input))+"."+name, text) }
	}
	if opt.Start, err = stopPoint(c, "start"); err != nil {
		return opt, err
	}
	opt.Stop, err = stopPoint(c, "stop")
	return opt, err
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
