package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

const pinnedFunction = `---
name: f
machineFunctionInfo:
  isEntryFunction: true
body: |
  bb.0:
    %0:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 100, 1
    S_ENDPGM 0, implicit %1
...
`

func inBody(function, lines string) string {
	return strings.Replace(function, "body: |\n", "body: |\n"+lines, 1)
}

func TestAFixturesCommentsAreNotPrinted(t *testing.T) {
	w := newWorkspace(t)
	const asm = `    INLINEASM &"s_nop 0 ; stays # too", 1`
	text := strings.NewReplacer(
		"name: f\n", "name: f # SECRET\n",
		"  bb.0:\n", "  bb.0:\n    ; prose, SECRET\n"+asm+" ; SECRET\n    ; GCN: SECRET\n",
	).Replace(pinnedFunction)
	w.put("a.mir", "# RUN: llc -run-pass=none\n# CHECK: SECRET\n"+text)
	for _, command := range []string{
		"alloc", "llc -o - -run-pass=none", "llc -o - -run-pass=amdgpu-sched-gpr", "budget -infer -format=ir",
	} {
		out := w.succeed("", append(strings.Fields(command), "-mcpu=gfx1250", "a.mir")...)
		assert.NotContains(t, out, "SECRET", command)
		assert.NotContains(t, out, "~", command)
		assert.Regexp(t, asm+"\n    .* = V_NOT", out, "no line is left between instructions")
	}

	refused := strings.Replace(pinnedFunction, "100, 1", "2000, 1 ; CHECK: SECRET", 1)
	messages := w.fail("# RUN: x\n"+refused, "alloc", "-mcpu=gfx90a", "-")
	assert.Contains(t, messages, "<stdin>:9:")
	assert.NotContains(t, messages, "SECRET")

	assert.NotContains(t, w.succeed("; CHECK: SECRET\n"+plainKernel, "llc", "-emit-llvm"), ";")
	const note = "# TODO: an ordinary comment\n"
	assert.Contains(t, w.succeed(note+pinnedFunction, "alloc", "-mcpu=gfx1250", "-"), note)
}

func TestAFalseCheckFailsUnderLLVMsFileCheck(t *testing.T) {
	llvmtest.Tool(t, "FileCheck-22")
	const run = "# RUN: mirra alloc -mcpu=gfx1250 %s | FileCheck-22 %s\n"
	s := newSuite(t, map[string]string{
		"false.mir": run + "# CHECK: $vgpr99 = V_NOT_B32_e32\n" + pinnedFunction,
		"true.mir":  run + "# CHECK: $vgpr100 = V_NOT_B32_e32\n" + pinnedFunction,
	})
	_, out := s.test("-v", "-allow=FileCheck-22", ".")
	assert.Contains(t, out, "FAIL: false.mir")
	assert.Contains(t, out, "PASS: true.mir")
}

func TestUpdateKeepsWhatItCannotWrite(t *testing.T) {
	const (
		run     = "# RUN: mirra alloc -mcpu=gfx1250 %s 2>&1 | FileCheck %s\n"
		warning = "# CHECK: hints lower the occupancy\n# CHECK-NOT: error\n"
		header  = "  ; CHECK-LABEL: name: f\n  ; CHECK: machineFunctionInfo:\n  ; CHECK-NEXT: isEntryFunction: true\n"
		stale   = "  ; CHECK: $vgpr7 = V_NOT\n  ; CHECK-NEXT: S_NOP\n"
		fresh   = "  ; CHECK: bb.0:\n"
	)
	s := newSuite(t, map[string]string{"a.mir": run + warning + "# CHECK: $vgpr100\n" + inBody(pinnedFunction, header+stale)})
	for _, summary := range []string{"1 passed, 0 failed, 1 updated\n", "1 passed, 0 failed\n"} {
		_, out := s.test("-update", "a.mir")
		require.True(t, strings.HasSuffix(out, summary), out)
		assert.True(t, strings.HasPrefix(s.text("a.mir"), run+warning+"---\n"), s.text("a.mir"))
		assert.Contains(t, s.text("a.mir"), "body: |\n"+header+fresh)
		assert.NotContains(t, s.text("a.mir"), "S_NOP")
	}
}

func TestUpdateRefusesRatherThanLoseText(t *testing.T) {
	const run = "# RUN: mirra alloc -mcpu=gfx1250 %s 2>&1 | FileCheck %s\n"
	const asm = "  bb.0:\n    INLINEASM &\"s_nop 0 ; CHECK: s_nop\", 1\n"
	fixtures := map[string]string{
		"gone-warning.mir": run + "# CHECK: warning: no longer given\n" + pinnedFunction,
		"false-header.mir": run + "# CHECK: isEntryFunction: false\n" + pinnedFunction,
		"in-a-string.mir":  run + strings.Replace(pinnedFunction, "  bb.0:\n", asm, 1),
		"elsewhere.test":   strings.Replace(run, "%s", "%S/false-header.mir", 1) + "# CHECK: $vgpr100\n",
	}
	s := newSuite(t, fixtures)
	for name, text := range fixtures {
		_, out := s.test("-update", name)
		assert.Contains(t, out, "cannot update", name)
		assert.Equal(t, text, s.text(name))
	}
}

func TestUpdateFindsEveryDefinition(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	const kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %p,\n    i32 %x)\n{\n  ret void\n}\n"
	const oneLine = "  define void @g() { ret void }\n"
	const run = "; RUN: llc -mcpu=gfx90a -stop-after=greedy %s -o - | FileCheck %s\n"
	s := newSuite(t, map[string]string{"a.ll": run + "; CHECK: S_ENDPGM\n" + kernel + "; CHECK: SI_RETURN\n" + oneLine})
	_, out := s.test("-update", "a.ll")
	require.Contains(t, out, "1 passed, 0 failed, 1 updated")
	assert.Contains(t, s.text("a.ll"), "S_ENDPGM 0\n"+kernel+"; CHECK-LABEL: name: g\n")
	assert.Contains(t, s.text("a.ll"), "SI_RETURN\n"+oneLine)
}

func TestUpdateKeepsCarriageReturns(t *testing.T) {
	text := "# RUN: mirra alloc -mcpu=gfx1250 %s | FileCheck %s\n# CHECK: stale\n" + pinnedFunction
	s := newSuite(t, map[string]string{"cr.mir": strings.ReplaceAll(text, "\n", "\r"), "lf.mir": text})
	_, out := s.test("-update", ".")
	require.Contains(t, out, "2 passed, 0 failed, 2 updated")
	assert.Equal(t, strings.ReplaceAll(s.text("lf.mir"), "\n", "\r"), s.text("cr.mir"))
}
