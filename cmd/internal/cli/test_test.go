package cli_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

const (
	fixtureLLC  = "llc -mcpu=gfx90a -run-pass=none -o -"
	fixtureBody = `---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.1
    liveins: $vgpr0

    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY %0
  
  bb.1:
    %2:vgpr_32 = V_ADD_U32_e32 1, %1, implicit $exec
    S_ENDPGM 0, implicit %2
...
`
)

// A suite is a folder of fixtures, whose name a shell would misread.
type suite struct {
	t   testing.TB
	dir string
}

func newSuite(t testing.TB, fixtures map[string]string) suite {
	s := suite{t, filepath.Join(t.TempDir(), "it's a $(dir) %t")}
	for name, text := range fixtures {
		path := filepath.Join(s.dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return s
}

func (s suite) test(args ...string) (status int, output string) {
	var out bytes.Buffer
	status = cli.Run(s.t.Context(), cli.Env{Dir: s.dir, Stdout: &out, Stderr: &out}, append([]string{"test"}, args...))
	return status, out.String()
}

func (s suite) text(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	require.NoError(s.t, err)
	return string(text)
}

func TestFixtureOutcomes(t *testing.T) {
	const good, bad = "# RUN: LLC %s", "# RUN: LLC %t.missing"
	for _, c := range []struct{ header, status, detail string }{
		{good + " | FileCheck %s\n# CHECK: V_ADD_U32", "PASS", ""},
		{good + " | FileCheck %s\n# CHECK: V_SUB_U32", "FAIL", "a.mir:2:10: error: CHECK: expected text not found"},
		{good + " | FileCheck %s\n# prose about V_SUB\n# CHECK-NOT: V_SUB", "PASS", ""},
		{good + " | FileCheck %s -check-prefix=GCN", "FAIL", "no checks with the prefix GCN:"},
		{good + " | FileCheck %s --implicit-check-not={{V_.DD}}", "FAIL", "excluded text found"},
		{good + " \\\n# RUN: | FileCheck '%S'/a.mir \"-DX=%%0\" -DY=$vgpr0\n# CHECK: [[X]]:vgpr_32 = COPY [[Y]]", "PASS", ""},
		{good + " -o %t && LLC - < %t > %T/b; LLC b >> b\n# RUN: FileCheck %s -input-file b\n# CHECK-COUNT-2: S_ENDPGM", "PASS", ""},
		{good + " -o /dev/null 2> /dev/null", "PASS", ""},
		{"# RUN: (LLC %s; not LLC nothing) &> %t && FileCheck %s < %t\n# CHECK: S_ENDPGM\n# CHECK: cannot read", "PASS", ""},
		{bad + " || mirra -version", "PASS", ""},
		{bad + " && mirra -version", "FAIL", "failed with status 1"},
		{bad + " 2>&1 | FileCheck %s\n# CHECK: cannot read", "FAIL", "failed with status 1"},
		{"# RUN: not LLC %t.missing 2>&1 | FileCheck %s\n# CHECK: cannot read", "PASS", ""},
		{"# RUN: not LLC %s", "FAIL", "unexpected status 0"},
		{"# RUN: not --crash LLC %t.missing", "FAIL", "unexpected status 1"},
		{good + "\n" + bad, "FAIL", "a.mir:2:8: error: the RUN line failed"},
		{good + "\n# END.\n" + bad, "PASS", ""},
		{bad + "\n# XFAIL: *", "XFAIL", ""},
		{good + "\n# XFAIL: *", "XPASS", "marked XFAIL"},
		{bad + "\n# XFAIL: asserts", "FAIL", ""},
		{bad + "\n# REQUIRES: mirra, asserts", "UNSUPPORTED", "REQUIRES: asserts"},
		{good + "\n# REQUIRES: amdgpu-registered-target && !(asserts || target={{x86.*}})", "PASS", ""},
		{bad + "\n# UNSUPPORTED: mirra", "UNSUPPORTED", ""},
		{good + "\n# REQUIRES: a &&", "FAIL", "bad REQUIRES: line"},
		{good + " | FileCheck %s -DN=%(line) \\\n# RUN: -D#M=%(line-1)\n# CHECK: V_ADD_U32_e32 [[N]], %[[#M]]", "PASS", ""},
		{"# RUN: %if mirra && !asserts %{ LLC %s %} %else %{ LLC nothing %} | FileCheck %s\n# CHECK: V_ADD", "PASS", ""},
		{"# RUN: %if asserts %{ LLC %s %} %else %{ %if mirra %{ LLC nothing %} %}", "FAIL", "cannot read"},
		{"# RUN: %if asserts %{ LLC nothing %}", "PASS", ""},
		{"# RUN: %if asserts %{ LLC %s", "FAIL", "a.mir:1:8: error: the text after %if or %else must stand between"},
		{good + " %}", "FAIL", "closes no %if"},
		{"# nothing", "FAIL", "no RUN line"},
		{"# RUN:", "FAIL", "no command"},
		{good + " \\", "FAIL", "ends in a backslash"},
		{good + " 'open", "FAIL", "a.mir:1:8: error: reached EOF"},
		{good + " | FileCheck %s\n# CHECK: \x1b[2J", "FAIL", ""},
	} {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(c.header, "LLC", fixtureLLC) + "\n" + fixtureBody
			status, out := newSuite(t, map[string]string{"a.mir": "\ufeff" + strings.ReplaceAll(text, "\n", newline)}).test("-v", "a.mir")
			assert.True(t, strings.HasPrefix(out, c.status+": a.mir"), "%s\n%s", c.header, out)
			assert.Contains(t, out, c.detail, c.header)
			assert.NotContains(t, out, "\x1b")
			assert.Equal(t, c.status == "FAIL" || c.status == "XPASS", status == 1, c.header)
		}
	}
}

func TestChecksInsideABodyCannotMatchThemselves(t *testing.T) {
	for _, line := range []string{"    ; CHECK: V_SUB_U32\n", "    S_NOP 0 ; CHECK: V_SUB_U32\n"} {
		text := "# RUN: " + fixtureLLC + " %s | FileCheck %s\n" + strings.Replace(fixtureBody, "  bb.1:\n", "  bb.1:\n"+line, 1)
		_, out := newSuite(t, map[string]string{"a.mir": text}).test("a.mir")
		assert.Contains(t, out, "expected text not found")
	}
}

func TestFixturesAreConfined(t *testing.T) {
	for line, refusal := range map[string]string{
		"touch %S/made":                        "pass -allow=touch",
		"not touch %S/made || mirra -version":  "pass -allow=touch",
		"echo x":                               "pass -allow=echo",
		"mirra -version > %S/made":             "may write only",
		"mirra -version 2>> %s":                "may write only",
		"mirra -version > ../made":             "may write only",
		"not LLC %s -o %S/made":                "may write only",
		"LLC %s -o=%T/../made":                 "may write only",
		"LLC %s -load=plugin.so":               "may not pass -load",
		"LLC %s --pass-remarks-output %S/made": "may not pass --pass-remarks-output",
		"LLC %s -llvm-bin=%S":                  "may not pass -llvm-bin",
		"mirra cc %s -fplugin=plugin.so":       "may not pass -fplugin",
		"mirra cc %s --target=amdgcn/../x":     "may not pass --target",
		"LLC %s @flags":                        "may not pass @flags",
		"opt %s -load-pass-plugin=p.so":        "may not pass -load-pass-plugin",
		"%clang_cc1 %s -load p.so":             "may not pass -load",
		"mirra reduce %s -- touch %S/made":     "may not run mirra reduce",
		"mirra test -trust %s":                 "may not run mirra test",
		"mirra $(touch %S/made)":               "but not",
		"mirra <(touch %S/made)":               "but not",
		"while mirra -version; do mirra; done": "but not",
		"f() { mirra; }":                       "but not",
		"PATH=%S mirra -version":               "but not",
		"mirra -version &":                     "but not",
		"mirra -version <> %S/made":            "but not",
		"> %S/made":                            "but not",
	} {
		text := "# XFAIL: *\n# RUN: " + strings.ReplaceAll(line, "LLC", fixtureLLC) + "\n" + fixtureBody
		s := newSuite(t, map[string]string{"a.mir": text})
		status, out := s.test("a.mir")
		assert.Equal(t, 1, status, line)
		assert.Contains(t, out, refusal, line)
		assert.NoFileExists(t, filepath.Join(s.dir, "made"), line)
		assert.Equal(t, text, s.text("a.mir"), line)
	}
}

func TestAllowAndTrust(t *testing.T) {
	s := newSuite(t, map[string]string{
		"go.test":      "RUN: go env GOARCH | FileCheck %s\nCHECK: {{.+}}",
		"missing.test": "RUN: not no-such-program",
		"write.test":   "RUN: mirra -version > %S/made",
	})
	status, out := s.test("-allow=go,no-such-program", ".")
	assert.Equal(t, 1, status)
	assert.Contains(t, out, "FAIL: missing.test")
	assert.Contains(t, out, "FAIL: write.test")
	assert.Contains(t, out, "1 passed, 2 failed")

	status, out = s.test("-trust", "go.test", "write.test")
	assert.Equal(t, 0, status, out)
	assert.Contains(t, s.text("made"), "mirra")
}

func TestFixtureTimeout(t *testing.T) {
	llvmtest.Tool(t, "sleep")
	_, out := newSuite(t, map[string]string{"a.test": "RUN: not sleep 600"}).test("-allow=sleep", "-timeout=20ms", ".")
	assert.Contains(t, out, "ran past its limit of 20ms")
}

func TestFoldersAndJUnit(t *testing.T) {
	s := newSuite(t, map[string]string{
		"suite/a.test": "RUN: mirra -version", "suite/sub/b&c.ll": "; RUN: mirra <x>", "suite/c.test": "REQUIRES: x\nRUN: x",
		"suite/Inputs/data.mir": "", "suite/notes.txt": "", "empty/notes.txt": "",
	})
	status, out := s.test("suite", "suite/a.test", "--junit", "report.xml", "-j", "3")
	assert.Equal(t, 1, status)
	assert.True(t, strings.HasSuffix(out, "\n1 passed, 1 failed, 1 unsupported\n"), out)
	var report struct {
		Cases []struct {
			Name    string  `xml:"name,attr"`
			Failure string  `xml:"failure"`
			Skipped *string `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(s.text("report.xml")), &report))
	require.Len(t, report.Cases, 3)
	assert.Empty(t, report.Cases[0].Failure)
	assert.NotNil(t, report.Cases[1].Skipped)
	assert.Equal(t, "b&c.ll", report.Cases[2].Name)
	assert.Contains(t, report.Cases[2].Failure, "mirra <x>")

	for _, path := range []string{"empty", "absent"} {
		status, out = s.test("suite", path)
		assert.Equal(t, 1, status)
		assert.Contains(t, out, "error: "+path+": ")
	}
}

func TestUpdate(t *testing.T) {
	header := "# RUN: " + fixtureLLC + " %s | FileCheck %s\n# RUN: not mirra nonsense 2>&1 | FileCheck %s -check-prefix=ERR\n# ERR: unknown command\n"
	stale := header + "# CHECK: stale\n" + strings.Replace(fixtureBody, "COPY %0\n", "COPY %0 ; CHECK-NEXT: stale\n", 1)
	want := header + strings.Replace(fixtureBody, "body: |\n", `body: |
  ; CHECK-LABEL: name: f
  ; CHECK: bb.0:
  ; CHECK-NEXT: successors: %bb.1
  ; CHECK-NEXT: liveins: $vgpr0
  ; CHECK-EMPTY:
  ; CHECK-NEXT: [[COPY:%[0-9]+]]:vgpr_32 = COPY $vgpr0
  ; CHECK-NEXT: [[COPY_1:%[0-9]+]]:vgpr_32 = COPY [[COPY]]
  ; CHECK-NEXT: {{^ +$}}
  ; CHECK-NEXT: bb.1:
  ; CHECK-NEXT: [[V_ADD_U32_e32:%[0-9]+]]:vgpr_32 = V_ADD_U32_e32 1, [[COPY_1]], implicit $exec
  ; CHECK-NEXT: S_ENDPGM 0, implicit [[V_ADD_U32_e32]]
`, 1)
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	s := newSuite(t, map[string]string{"a.mir": stale, "b.mir": windows(stale)})
	for _, summary := range []string{"2 passed, 0 failed, 2 updated\n", "2 passed, 0 failed\n"} {
		_, out := s.test("-update", ".")
		assert.True(t, strings.HasSuffix(out, summary), out)
		assert.Equal(t, want, s.text("a.mir"))
		assert.Equal(t, windows(want), s.text("b.mir"))
	}
}

func TestUpdateSharesPrefixesThatAgree(t *testing.T) {
	g := strings.Replace(fixtureBody, "name: f", "name: g", 1)
	runs := "# RUN: " + fixtureLLC + " %s | FileCheck %s -check-prefixes=ALL%A\n# RUN: " + fixtureLLC + " %S/Inputs/b.mir | FileCheck %s -check-prefixes=ALL%B\n"
	conflicting := strings.NewReplacer("%A", "", "%B", "").Replace(runs) + fixtureBody + g
	broken := "# RUN: " + fixtureLLC + " %t | FileCheck %s\n# CHECK: kept\n" + fixtureBody
	s := newSuite(t, map[string]string{
		"a.mir":        strings.NewReplacer("%A", ",A", "%B", ",B -match-full-lines").Replace(runs) + fixtureBody + g,
		"conflict.mir": conflicting,
		"broken.mir":   broken,
		"Inputs/b.mir": fixtureBody + strings.Replace(g, "1, %1", "2, %1", 1),
	})
	_, out := s.test("-update", ".")
	assert.Contains(t, out, "PASS: a.mir (updated)")
	var labels []string
	for line := range strings.Lines(s.text("a.mir")) {
		if strings.Contains(line, "-LABEL") {
			labels = append(labels, strings.TrimSpace(line))
		}
	}
	assert.Equal(t, []string{"; ALL-LABEL: name: f", "; A-LABEL: name: g", "; B-LABEL: name: g"}, labels)
	assert.Contains(t, out, "give each a prefix of its own")
	assert.Equal(t, conflicting, s.text("conflict.mir"))
	assert.Equal(t, broken, s.text("broken.mir"))
}

func TestUpdatedChecksSuitLLVM(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	llvmtest.Tool(t, "FileCheck-22")
	const llc = "RUN: llc-22 -mtriple=amdgcn -mcpu=gfx90a -o - %s "
	s := newSuite(t, map[string]string{
		"a.mir": "# " + llc + "-run-pass=none | FileCheck %s\n" + fixtureBody,
		"b.ll":  "; " + llc + "-stop-after=finalize-isel | FileCheck %s\ndefine i32 @f(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n",
	})
	_, out := s.test("-update", "-allow=llc-22", ".")
	require.Contains(t, out, "2 passed, 0 failed, 2 updated")
	s = newSuite(t, map[string]string{
		"a.mir": strings.Replace(s.text("a.mir"), "FileCheck", "FileCheck-22", 1),
		"b.ll":  strings.Replace(s.text("b.ll"), "FileCheck", "FileCheck-22", 1),
	})
	_, out = s.test("-allow=llc-22,FileCheck-22", ".")
	assert.Equal(t, "2 passed, 0 failed\n", out)
}

func BenchmarkFiveHundredFixtures(b *testing.B) {
	fixtures := map[string]string{}
	for i := range 500 {
		fixtures[fmt.Sprintf("%d.mir", i)] = "# RUN: " + fixtureLLC + " %s | FileCheck %s\n# CHECK: [[R:%[0-9]+]]:vgpr_32 = V_ADD\n# CHECK-NEXT: implicit [[R]]\n" + fixtureBody
	}
	s := newSuite(b, fixtures)
	for b.Loop() {
		_, out := s.test(".")
		require.Equal(b, "500 passed, 0 failed\n", out)
	}
}
