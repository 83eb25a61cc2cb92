package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/clang"
)

func (s *session) ccCommand() *cli.Command {
	return wrapped{takesValue: isClangValue, run: s.cc}.command(&cli.Command{
		Name:      "cc",
		Usage:     "clang for device code, with the hint builtins",
		UsageText: "mirra cc [flags] IN.{hip,cl}...",
		Description: describe("Compiles HIP or OpenCL device code with clang 22, and allocates registers with mirra.\n"+
			"It provides __builtin_amdgcn_sched_{vgpr,sgpr,agpr}(value, register[, strict]). Other flags go to clang.",
			"mirra cc --offload-arch=gfx90a -nogpulib -nogpuinc -O3 -S kernel.hip -o kernel.s"),
		Flags: append([]cli.Flag{&cli.StringFlag{Name: "o", Usage: "write to `FILE`", DefaultText: "clang's choice", TakesFile: true}}, compileFlags()...),
	})
}

// isClangValue knows the flags of clang's that take the next word.
func isClangValue(flag, _ string) bool {
	return slices.Contains([]string{
		"-x", "-D", "-U", "-I", "-L", "-l", "-B", "-z", "-u", "-T", "-MF", "-MT", "-MQ", "-MJ", "-include", "-include-pch", "-imacros",
		"-isystem", "-iquote", "-idirafter", "-isysroot", "-iprefix", "-iwithprefix", "-ivfsoverlay", "--sysroot", "-resource-dir",
		"-target", "-mllvm", "-Xclang", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xarch_device", "-Xarch_host",
		"-Xoffload-linker", "--param", "--std", "--language", "--output", "--include", "--define-macro", "--config",
		"-dumpdir", "--serialize-diagnostics",
		"-triple", "-aux-triple", "-target-cpu", "-target-feature", "-internal-isystem", // with -cc1
	}, flag)
}

// needsNoInput recognises a question to clang, or a response file, which may name the input.
func needsNoInput(flag string) bool {
	name := strings.TrimLeft(flag, "-")
	return slices.Contains([]string{"v", "version", "dumpversion", "dumpmachine"}, name) || strings.HasPrefix(name, "print-") || strings.HasPrefix(flag, "@")
}

func (s *session) cc(ctx context.Context, c *cli.Command, foreign []string) error {
	if !c.Args().Present() && !slices.ContainsFunc(foreign, needsNoInput) {
		return usagef("cc needs an input file; see \"mirra help cc\"")
	}
	request, err := s.clangRequest(ctx, c, foreign, c.Args().Slice())
	if err != nil {
		return err
	}
	if c.IsSet("o") {
		request.Flags = append(request.Flags, "-o", c.String("o"))
	}
	outputs, err := clang.Run(ctx, request)
	for i := 0; err == nil && i < len(outputs); i++ {
		err = s.write(ctx, outputs[i].Name, emitText(outputs[i].Data))
	}
	return err
}

func (s *session) clangRequest(ctx context.Context, c *cli.Command, flags, inputs []string) (r clang.Request, err error) {
	r = clang.Request{Flags: flags, Inputs: inputs, Options: s.compileOptions(ctx, c)}
	if slices.Contains(inputs, "-") {
		src, err := s.read("-")
		r.Stdin = src.Text
		return r, err
	}
	return r, nil
}
