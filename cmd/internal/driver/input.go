package driver

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/cmd/internal/rocdl"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// An Input is textual IR or MIR, and the user's file that it came from.
type Input struct {
	Origin diag.Source
	Text   string
	IsMIR  bool
	// Generated says that Text was compiled from Origin, so only its debug
	// locations lead there.
	Generated bool
	// AddedVariables says that Text describes variables only for mirra's messages.
	AddedVariables bool
	Hints          []irhint.Hint // the table that markers in Text refer to
	// Refence, if set, makes the Input again with fences, which must be in place
	// before the optimizer that made Text has run.
	Refence func(selected func(irhint.Hint) bool) (Input, error)
	// Unhint, if set, makes the Input again without hints, for the same reason.
	Unhint func(*llvm.Tools) (Input, error)
}

// Languages are the values of llc's -x.
func Languages() []string { return []string{"ir", "mir", "mlir"} }

// Read turns LLVM IR, bitcode, MIR or MLIR into an Input. Without a language,
// the file's extension decides.
func Read(ctx context.Context, tools *llvm.Tools, src diag.Source, language string) (Input, error) {
	if language == "" {
		language = strings.TrimPrefix(filepath.Ext(src.Name), ".")
	}
	switch {
	case strings.HasPrefix(src.Text, "BC\xc0\xde"), strings.HasPrefix(src.Text, "\xde\xc0\x17\x0b"):
		// Positions are those of the disassembly.
		text, err := tools.Run(ctx, llvm.Command{Tool: "llvm-dis", Args: []string{"-o", "-"}, Stdin: src.Text, Origin: diag.Source{Name: src.Name}})
		return Input{Origin: diag.Source{Name: src.Name, Text: text}, Text: text}, err
	case language == "mlir":
		return readMLIR(ctx, tools, src)
	}
	src.Text = strings.ReplaceAll(src.Text, "\r\n", "\n")
	return Input{Origin: src, Text: src.Text, IsMIR: language == "mir"}, nil
}

func readMLIR(ctx context.Context, tools *llvm.Tools, src diag.Source) (Input, error) {
	text, table, err := rocdl.Rewrite(src)
	if err != nil {
		return Input{}, err
	}
	// Only operations inside a debug scope keep their lines in LLVM IR.
	text, err = tools.Run(ctx, llvm.Command{Tool: "mlir-opt", Stdin: text, Origin: src, Args: []string{
		"-convert-func-to-llvm", "-ensure-debug-info-scope-on-llvm-func=emission-kind=None", "-mlir-print-debuginfo"}})
	if err != nil {
		return Input{}, err
	}
	text, err = tools.Run(ctx, llvm.Command{Tool: "mlir-translate", Args: []string{"-mlir-to-llvmir"}, Stdin: text, Origin: src})
	text = strings.ReplaceAll(text, `!DIFile(filename: "<stdin>"`, "!DIFile(filename: "+llvmir.Quote(src.Name))
	return Input{Origin: src, Text: text, Generated: true, Hints: table}, err
}

// FindHints reads the hints of an Input that is IR. dir is where the names in
// its debug locations start.
func (in Input) FindHints(dir string) (*irhint.Module, *irhint.Lines, error) {
	src := diag.Source{Name: in.Origin.Name, Text: in.Text}
	if in.Generated {
		src.Name += " (as LLVM IR)"
	}
	ir, err := llvmir.Parse(src, 0, len(in.Text))
	if err != nil {
		return nil, nil, err
	}
	dir, _ = filepath.Abs(dir) // without a working directory, names stay as they are
	lines := &irhint.Lines{Origin: in.Origin, Generated: in.Generated, Dir: dir, Read: func(path string) string { return files.Peek(dir, path) }}
	lines.Use(ir)
	m, err := irhint.Find(ir, in.Hints, lines)
	return m, lines, err
}

// Fenced returns an Input that is IR with fences after the readers of some hints.
func (in Input) Fenced(dir string, selected func(irhint.Hint) bool) (Input, error) {
	if in.Refence != nil {
		return in.Refence(selected)
	}
	m, _, err := in.FindHints(dir)
	if err != nil {
		return in, err
	}
	_ = m.Check() // a hint that is still an expression is in dead code
	in.Text = m.Fenced(selected, len(in.Hints))
	in.Hints = append(slices.Clip(in.Hints), irhint.Hint{Bank: isa.VGPR, Fence: true})
	return in, nil
}

// WithIntrinsics returns an Input that is IR with its hints as the intrinsics.
func (in Input) WithIntrinsics(dir string) (string, error) {
	m, _, err := in.FindHints(dir)
	if err != nil {
		return "", err
	}
	if err := m.Check(); err != nil {
		return "", err
	}
	return m.WithIntrinsics(), nil
}
