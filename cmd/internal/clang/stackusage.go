package clang

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// llc has no flag for -fstack-usage, but the pass that lays out frames tells their
// sizes in remarks. This file turns those into clang's report.

const framePass = "prologepilog"

// withFrameRemarks returns the pattern of the passes whose analyses llc must print.
func (j job) withFrameRemarks() string {
	for _, arg := range slices.Backward(j) {
		if own, ok := strings.CutPrefix(arg, "-Rpass-analysis="); ok {
			return own + "|" + framePass
		}
	}
	return framePass
}

// writeStackUsage moves the remarks on frames from the task's messages to the
// file that the job names, if any. ir is what llc compiled.
func (t *task) writeStackUsage(ir string) error {
	name := t.job.value("-stack-usage-file")
	if name == "" {
		return nil
	}
	m, err := llvmir.Parse(diag.Source{Text: ir}, 0, len(ir))
	if err != nil {
		return err
	}
	remark := regexp.MustCompile(`(?m)^remark: (.*):\d+: (\d+) stack bytes in function '(.*)'\n`)
	messages := t.messages.String()
	var report strings.Builder
	for _, match := range remark.FindAllStringSubmatch(messages, -1) {
		place, size, function := match[1], match[2], match[3]
		kind := "static"
		if f := m.Func(function); f != nil && growsItsFrame(m, f, ir) {
			kind = "dynamic"
		}
		fmt.Fprintf(&report, "%s:%s\t%s\t%s\n", place, function, size, kind)
	}
	t.messages.Reset()
	t.messages.WriteString(remark.ReplaceAllString(messages, ""))
	return os.WriteFile(t.path(name), []byte(report.String()), newFileMode)
}

// growsItsFrame reports whether f has an alloca of a variable size, or after its first block.
func growsItsFrame(m *llvmir.Module, f *llvmir.Func, ir string) bool {
	variableSize := regexp.MustCompile(`, i\d+ %`)
	inFirstBlock := true
	for in := range f.Instrs() {
		switch m.Opcode(in) {
		case "br", "switch":
			inFirstBlock = false
		case "alloca":
			if !inFirstBlock || variableSize.MatchString(ir[in.Start:in.End]) {
				return true
			}
		}
	}
	return false
}
