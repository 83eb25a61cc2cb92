// Package compile compiles LLVM IR with register hints, as `mirra llc` does. It runs
// the installed LLVM 22.
package compile

import (
	"cmp"
	"context"
	"io"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// Options say how to compile. The zero value makes assembly for the input's own target.
type Options struct {
	CPU     string   // such as "gfx942"
	Object  bool     // make an object file rather than assembly
	Flags   []string // for llc, such as "-O3"
	Budget  budget.Options
	LLVMBin string    // the folder of LLVM's programs; "" is PATH
	Stderr  io.Writer // takes LLVM's own warnings, if it is set
}

// A Result is what a compile made.
type Result struct {
	Output   []byte
	Warnings []*diag.Diagnostic // such as an advisory hint that was missed
}

// IR compiles a module, given as text or bitcode. Messages name src.Name. A fault of
// the input, such as a strict hint that cannot hold, is a *diag.Diagnostic in the
// error. IR may run concurrently with itself.
func IR(ctx context.Context, src diag.Source, opt Options) (Result, error) {
	tools := &llvm.Tools{Bin: opt.LLVMBin, Stderr: opt.Stderr}
	defer tools.Close()
	src.Name = cmp.Or(src.Name, "<input>")
	in, err := driver.Read(ctx, tools, src, "ir")
	if err != nil {
		return Result{}, err
	}
	fileType := "asm"
	if opt.Object {
		fileType = "obj"
	}
	var result Result
	out, err := driver.Compile(ctx, in, driver.Options{
		Tools:      tools,
		CPU:        opt.CPU,
		Flags:      opt.Flags,
		FileType:   fileType,
		Allocation: pipeline.Options{Budget: opt.Budget, Thorough: true, Reschedule: true},
		Warn:       func(warnings ...*diag.Diagnostic) { result.Warnings = append(result.Warnings, warnings...) },
	})
	result.Output = []byte(out)
	return result, err
}
