package driver

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// llc says where inline assembly is wrong only by the number in its !srcloc, which
// is an offset within clang:
//
//	error: couldn't allocate output register for constraint '{s[1:2]}' at line 87
//
//	<inline asm>:2:1: error: invalid instruction
//	bogus v1
//	^
//	note: !srcloc = 76
const (
	operandError   = `(?m)^error: (.*) at line (\d+)$`
	assemblerError = `(?m)^<inline asm>:(\d+):(\d+): error: (.*)\n(.*)\n.*\nnote: !srcloc = (\d+)$`
)

// placeAsmErrors turns a failure of llc on inline assembly into errors at the user's
// lines. It compiles the Input again, with numbers of its own on the statements.
func placeAsmErrors(ctx context.Context, in Input, opt Options, failure error) error {
	cause, ok := errors.AsType[*llvm.Failure](failure)
	if !ok || in.IsMIR || !regexp.MustCompile(`constraint|inline[ -]?asm|inline assembly`).MatchString(cause.Message) {
		return failure
	}
	m, lines, err := in.FindHints(opt.Tools.Dir)
	if err != nil {
		return failure
	}
	places := map[string]diag.Pos{}
	for _, f := range m.IR.Funcs {
		for instr := range f.Instrs() {
			if site, _ := m.IR.CallSite(instr); site.IsAsm {
				number := strconv.Itoa(len(places) + 1)
				places[number] = lines.OfInstr(f, instr)
				setSourceNumber(f, instr, number)
			}
		}
	}
	in.Text = m.IR.String()

	opt.Tools = opt.Tools.Fork(nil)
	defer opt.Tools.Close()
	opt.Warn, opt.Keep = func(...*diag.Diagnostic) {}, nil
	_, err = compile(ctx, in, opt)
	if again, ok := errors.AsType[*llvm.Failure](err); ok {
		if placed := readAsmErrors(again.Message, places); placed != nil {
			return placed
		}
	}
	return failure
}

// setSourceNumber gives a call another !srcloc. Of two, LLVM keeps the last.
func setSourceNumber(f *llvmir.Func, call llvmir.Instr, number string) {
	f.Replace(call.End, call.End, fmt.Sprintf(", !srcloc !{i64 %s}", number))
}

// readAsmErrors returns the errors in llc's messages that have a place, once each.
func readAsmErrors(messages string, places map[string]diag.Pos) error {
	var errs []error
	seen := map[string]bool{} // unrolling repeats a statement
	add := func(d *diag.Diagnostic) {
		if !seen[d.Error()] {
			seen[d.Error()] = true
			errs = append(errs, d)
		}
	}
	messages = strings.ReplaceAll(messages, "\r", "")
	for _, match := range regexp.MustCompile(operandError).FindAllStringSubmatch(messages, -1) {
		add(diag.Errorf(places[match[2]], "%s", match[1]))
	}
	for _, match := range regexp.MustCompile(assemblerError).FindAllStringSubmatch(messages, -1) {
		inside := diag.Pos{File: "<inline asm>", Source: match[4]}
		inside.Line, _ = strconv.Atoi(match[1])
		inside.Col, _ = strconv.Atoi(match[2])
		add(diag.Errorf(places[match[5]], "%s", match[3]).Notef(inside, "in this line of the assembly"))
	}
	return errors.Join(errs...)
}
