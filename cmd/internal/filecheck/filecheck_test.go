package filecheck_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/filecheck"
	"github.com/mirra-project/mirra/mir/diag"
)

type testCase struct {
	passes               bool
	flags, checks, input string
}

func (c testCase) run(ctx context.Context) error {
	inv, err := filecheck.ParseArgs(append([]string{"checks"}, strings.Fields(c.flags)...))
	if err != nil {
		return err
	}
	f, err := filecheck.Parse(diag.Source{Name: "checks", Text: c.checks}, inv.Options)
	if err != nil {
		return err
	}
	return f.Check(ctx, diag.Source{Name: "input", Text: c.input})
}

func writtenCases() (cases []testCase) {
	// add takes checks, an input that passes and one that fails; "" is neither.
	add := func(flags, checks, good, bad string) {
		if good != "" {
			cases = append(cases, testCase{true, flags, checks, good})
		}
		if bad != "" {
			cases = append(cases, testCase{false, flags, checks, bad})
		}
	}
	add("", "CHECK: a\nCHECK: b", "a b", "b a")
	add("", "CHECK: a  b\r\n", "a\t b\r\n", "ab")
	add("", "CHECK: a\nCHECK-NEXT: b", "a\nb", "a\n\nb")
	add("", "CHECK: a\nCHECK-NEXT: b", "a\r\nb", "a b\nb")
	add("", "CHECK: a\nCHECK-SAME: b", "a b", "a\nb")
	add("", "CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb", "a\n \nb")
	add("", "CHECK: a\nCHECK-EMPTY:\n", "a\n", "a")
	add("-DE=", "CHECK-NOT: [[E]]\nCHECK: a", "a", "b")
	add("", "CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x", "a x b")
	add("", "CHECK: a\nCHECK-NOT: x", "x a", "a\nx")
	add("", "CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "b a c", "b c a")
	add("", "CHECK-DAG: a\nCHECK-DAG: a", "a a", "a")
	add("-allow-deprecated-dag-overlap", "CHECK-DAG: a\nCHECK-DAG: a", "a", "b")
	add("", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "a b x", "a x b")
	add("", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "", "b a")
	add("", "CHECK-LABEL: f\nCHECK: a\nCHECK-LABEL: g", "f a g", "f g a")
	add("", "CHECK-COUNT-3: a\nCHECK-NOT: a", "a a\na", "a a a a")
	add("", "CHECK-COUNT-3: a", "aaa", "aa")
	add("", "CHECK{LITERAL}: [[a]] {{b}}", "[[a]] {{b}}", "a b")
	add("", "CHECK: a\nCHECK-NEXT{LITERAL, LITERAL}: [[b", "a\n[[b", "a [[b")
	add("", "COM: CHECK: x\nRUN: CHECK: y\nXCHECK: z\nA-CHECK: z\nCHECK : z\nCHECK-FOO: z\nCHECK: a", "a", "xyz")
	add("", "COM-NEXT: CHECK: a", "a", "b")
	add("", "CHECKS CHECK: a CHECK: b", "a CHECK: b", "a b")
	add("-comment-prefixes=NB", "NB: CHECK: x\nCOM: CHECK: a", "a", "x")
	add("-check-prefixes=A,A-B", "A: a\nA-B: b\nA-B-NEXT: c\nCHECK: x", "a b\nc", "a b c")
	add("-check-prefix A --check-prefix=B", "A: a\nB: b", "a b", "a")
	add("-check-prefixes=A,B -allow-unused-prefixes", "A: a", "a", "b")
	add("-implicit-check-not=x", "CHECK: a\nCHECK: x", "a x", "a x x")
	add("-implicit-check-not={{x|y}}", "no checks", "a", "y")
	add("-match-full-lines", "CHECK: a b", " a  b \n", "a b c")
	add("-match-full-lines", "CHECK: a\nCHECK-NOT: b", "a\nc", "a\nc b")
	add("-match-full-lines -strict-whitespace", "CHECK: a", " a\n", "a\n")
	add("-strict-whitespace", "CHECK: a  b", "a  b", "a b")
	add("-ignore-case", "CHECK: Ab{{c}}", "aBC", "ab")

	add("", "CHECK: a{{b|c}}d", "acd", "ab")
	add("", "CHECK: {{a|ab}}\nCHECK-SAME: b", "ab b", "ab")
	add("", "CHECK: a{{.*}}b", "a b", "a\nb")
	add("", "CHECK: a{{[^x]}}b", "a b", "a\nb")
	add("", "CHECK: a{{[^-x]}}b", "a b", "a-b")
	add("", "CHECK: a{{[[:space:]]+}}b", "a\nb", "ab")
	add("", "CHECK: {{^}}a{{$}}", "x\na\n", "xa\nax")
	add("", `CHECK: {{\d\.}}`, "d.", "1.")
	add("", `CHECK: {{[\d]}}`, `\`, "1")
	add("", "CHECK: {{[]a]+$}}", "]a", "b")
	add("", "CHECK: {{^(a{2,3})}}b", "aab", "ab")
	add("", "CHECK: {{a{b}}", "a{b", "ab")
	add("", "CHECK: {{[[:<:]]a[[:>:]]}}", "b a c", "bac")
	add("", "CHECK: é{{.+}}ü", "é日ü", "éü")

	add("", "CHECK: [[R:v[0-9]+]] =\nCHECK: use [[R]]", "v1 =\nuse v1", "v1 =\nuse v2")
	add("", "CHECK: [[R:a.b]]\nCHECK: [[R]]", "a.b a.b", "a.b axb")
	add("", "CHECK: [[R:v[0-9]+]], [[R]]{{$}}", "v1, v2\nv3, v3", "v1, v12")
	add("", "CHECK: [[R:[a-z]+]]=[[R]];", "xab=ab;", "ab=xab;")
	add("", "CHECK: {{^}}[[R:[a-z]+]]=[[R]];", "ab=ab;", "xab=ab;")
	add("", "CHECK: [[A:.*]][[A]]!\nCHECK-NEXT: <[[A]]>", "abab!\n<ab>", "abab!\n<>")
	add("", "CHECK: [[A:(a)(b)]] [[B:c]]\nCHECK: [[B]][[A]]", "ab c cab", "ab c bab")
	add("", "CHECK: a[[E:]]b\nCHECK: c[[E]]d", "ab cd", "ab c d")
	add("", "CHECK: [[R:v.]]\nCHECK: [[[R]]]", "v1 [v1]", "v1 v1")
	add("-DX=a -D$Y=b", "CHECK: [[X]][[$Y]]", "ab", "ba")
	add("-enable-var-scope", "CHECK: [[$X:.]]\nCHECK-LABEL: f\nCHECK: [[$X]]", "a f a", "a f b")
	add("-enable-var-scope", "CHECK: [[X:.]]\nCHECK-LABEL: f\nCHECK: [[X]]", "", "a f a")

	add("", "CHECK: v[[#N:]]\nCHECK: v[[#N + 1]] v[[#N-1]]", "v9 v10 v8", "v9 v11 v8")
	add("", "CHECK: [[#%x,A:]]\nCHECK: [[#A+1]] [[#%u,A]] [[#%X,A]]", "f 10 15 F", "f 16 15 F")
	add("", "CHECK: <[[#%#.4x,A:]]>\nCHECK: [[#A+0x10]]", "<0x00ff> 0x010f", "<0xff> 0x10f")
	add("", "CHECK: <[[#%.2,A:]]>", "<123>", "<012>")
	add("", "CHECK: [[#%d,A:]]\nCHECK: [[#mul(A,-2)]] [[#div(A,2)]]", "-3 6 -1", "-3 6 -2")
	add("", "CHECK: [[#min(2,3)]] [[#max(2,3)]] [[#sub(9,add(1,2))]] [[#9-(1+2)]]", "2 3 6 6", "3 2 6 6")
	add("", "CHECK: [[#A:]]\nCHECK: [[#B: == A+1]]\nCHECK: [[#B+1]]", "1 2 3", "1 3 4")
	add("", "CHECK: [[#A:]]\nCHECK: [[#A+1]]", "18446744073709551615 18446744073709551616", "18446744073709551615 0")
	add("", "CHECK: [[#N:]]\nCHECK: <[[#N:]] [[#N]]>", "1 <2 1>", "1 <2 2>")
	add("", "CHECK: a[[#]]b", "a12b", "ab")
	add("", "\nCHECK: [[@LINE]] [[@LINE+1]] [[@LINE-1]] [[#@LINE + 5]]", "2 3 1 7", "1 2 0 6")
	add("-D#%x,A=255 -D#B=A+1", "CHECK: [[#B]]", "100", "256")

	// Faulty checks fail on an input that a lenient reading would pass.
	const anything = "a\nb a 1 0 -1 aa {{a [[a"
	for _, checks := range []string{
		"nothing", "CHECK:", "CHECK-NEXT: a", "CHECK-DAG: a\nCHECK-NEXT: b", "CHECK: a\nCHECK-EMPTY: b",
		"CHECK: a\nCHECK_NEXT: b", "CHECK: a\nCHECK-NOT-DAG: x", "CHECK: a\nCHECK-COUNT-0: a", "CHECK: a\nCHECK-COUNT-x: a",
		"CHECK: {{a", "CHECK: [[a", "CHECK: {{}}", "CHECK: {{a|}}", "CHECK: {{(a}}", "CHECK: {{a**}}", "CHECK: {{a+?}}",
		"CHECK: {{(?i)a}}", "CHECK: {{a{2}}}", "CHECK: {{[a}}", "CHECK: {{[[:foo:]]}}", "CHECK: [[X]]", "CHECK-NOT: [[X]]",
		"CHECK: [[1X:a]]", "CHECK: [[X :a]]", "CHECK-LABEL: [[X:a]]", "CHECK: [[#X]]", "CHECK: [[#X:]] [[#X-1]]",
		"CHECK: [[#0-1]]", "CHECK: [[#div(1,0)]]", "CHECK: [[#pow(1,1)]]", "CHECK: [[#1*1]]", "CHECK: [[#%q,X:]]",
		"CHECK: [[#%#u,X:]]", "CHECK: [[#==]]", "CHECK: [[@LINE + 0]]", "CHECK: [[X:a]]\nCHECK: [[#X:]]",
		"CHECK: [[#X:]]\nCHECK: [[X:a]]", "CHECK: [[#X:]]\nCHECK: [[#%x,X:]]", "CHECK: [[#X:]]\nCHECK: [[#%x,Y:]]\nCHECK: [[#X+Y]]",
	} {
		add("", checks, "", anything)
	}
	for _, flags := range []string{"-check-prefixes=CHECK,B", "-check-prefixes=CHECK,CHECK", "-check-prefixes=CHECK,",
		"-check-prefixes=CHECK,RUN", "-DX", "-D1=a", "-no-such-flag", "second-file"} {
		add(flags, "CHECK: a", "", anything)
	}
	return append(cases, testCase{false, "", "CHECK-NOT: a", ""}, testCase{true, "-allow-empty", "CHECK-NOT: a", ""})
}

func TestWrittenCases(t *testing.T) {
	for _, c := range writtenCases() {
		err := c.run(t.Context())
		assert.Equal(t, c.passes, err == nil, "%+v: %v", c, err)
	}
}

func TestFailureShowsDirectiveScanAndNearestLine(t *testing.T) {
	err := testCase{
		checks: "# CHECK: [[R:%[0-9]+]] = COPY\r\n#   CHECK:   V_ADD [[R]], 2\r\n",
		input:  "    %4 = COPY $vgpr0\n    S_NOP 0\n    %5 = V_ADD %4, 1\n    S_ENDPGM 0\n",
	}.run(t.Context())
	require.Error(t, err)
	assert.Equal(t, `checks:2:14: error: CHECK: expected text not found in the input
#   CHECK:   V_ADD [[R]], 2 
             ^
input:1:14: note: scanning from here
    %4 = COPY $vgpr0
             ^
note: with [[R]] equal to "%4"
input:3:5: note: the nearest line is this one
    %5 = V_ADD %4, 1
    ^`, err.Error())
}

func TestEachLabelledBlockReportsItsFailure(t *testing.T) {
	err := testCase{checks: "CHECK-LABEL: f\nCHECK: x\nCHECK-LABEL: g\nCHECK: y", input: "f\ng\n"}.run(t.Context())
	require.ErrorContains(t, err, "checks:2:8: error")
	assert.ErrorContains(t, err, "checks:4:8: error")
}

func TestCostlyPatternsAreRefused(t *testing.T) {
	for want, c := range map[string]testCase{
		"too many ways":   {checks: "CHECK: [[A:a+]]{{a*}}{{a*}}{{a*}}{{a*}}{{a*}}b[[A]]c", input: strings.Repeat("a", 40) + "b" + strings.Repeat("a", 41) + "c"},
		"wider than":      {checks: "CHECK: [[#N:]]\nCHECK: [[#mul(N,N)]]", input: strings.Repeat("9", 20000)},
		"longer than the": {checks: "CHECK: [[#" + strings.Repeat("(", 1<<20) + "]]", input: "a"},
	} {
		assert.ErrorContains(t, c.run(t.Context()), want)
	}
}

// FuzzCheck looks for panics, and for failures that give no position.
func FuzzCheck(f *testing.F) {
	for _, c := range writtenCases() {
		f.Add(c.flags, c.checks, c.input)
	}
	f.Fuzz(func(t *testing.T, flags, checks, input string) {
		if _, err := filecheck.ParseArgs(append([]string{"checks"}, strings.Fields(flags)...)); err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := (testCase{flags: flags, checks: checks, input: input}).run(ctx); err != nil && ctx.Err() == nil {
			var d *diag.Diagnostic
			require.ErrorAs(t, err, &d)
			require.NotEmpty(t, d.Pos.File)
		}
	})
}

func BenchmarkGeneratedChecks(b *testing.B) {
	var checks, input strings.Builder
	checks.WriteString("; CHECK: [[V0:%[0-9]+]] = COPY\n")
	input.WriteString("    %0 = COPY\n")
	for i := 1; i < 20_000; i++ {
		fmt.Fprintf(&checks, "; CHECK-NEXT: [[V%d:%%[0-9]+]]:vgpr_32 = V_ADD_U32_e32 1, [[V%d]], implicit $exec\n", i, i-1)
		fmt.Fprintf(&input, "    %%%d:vgpr_32 = V_ADD_U32_e32 1, %%%d, implicit $exec\n", i, i-1)
	}
	c := testCase{checks: checks.String(), input: input.String()}
	for b.Loop() {
		require.NoError(b, c.run(b.Context()))
	}
}
