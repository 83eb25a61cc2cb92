package filecheck_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

// TestAgreesWithLLVM gives the written cases and seeded random ones to both
// FileChecks. MIRRA_FILECHECK_CASES raises the number of random ones.
func TestAgreesWithLLVM(t *testing.T) {
	tool := llvmtest.Tool(t, "FileCheck-22")
	count := 600
	if n := os.Getenv("MIRRA_FILECHECK_CASES"); n != "" {
		_, err := fmt.Sscan(n, &count)
		require.NoError(t, err)
	}
	cases := writtenCases()
	for seed := range count {
		cases = append(cases, generate(rand.New(rand.NewPCG(uint64(seed), 0))))
	}

	path := filepath.Join(t.TempDir(), "checks")
	passes := 0
	for _, c := range cases {
		require.NoError(t, os.WriteFile(path, []byte(c.checks), 0o600))
		cmd := exec.Command(tool, append(strings.Fields(c.flags), "-dump-input=never", path)...)
		cmd.Stdin = strings.NewReader(c.input)
		said, theirs := cmd.CombinedOutput()
		if _, ran := errors.AsType[*exec.ExitError](theirs); !ran {
			require.NoError(t, theirs)
			passes++
		}
		ours := c.run(t.Context())
		assert.Equal(t, theirs == nil, ours == nil, "flags: %s\nchecks:\n%s\ninput:\n%s\nLLVM: %s\nmirra: %v", c.flags, c.checks, c.input, said, ours)
	}
	t.Logf("%d cases, of which %d pass", len(cases), passes)
	// Agreement means little if nearly every case goes one way.
	assert.Greater(t, passes, len(cases)/5)
	assert.Less(t, passes, len(cases)*4/5)
}

// generate makes an input from few words, so that matches are ambiguous, and
// checks that follow its lines with an occasional slip.
func generate(r *rand.Rand) testCase {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	rarely := func() bool { return r.IntN(20) == 0 }
	word := func() string { return pick("add", "mov", "v1", "v2", "v12", "7", "8", "10", "a.b", "[x]", "Mov") }

	var c testCase
	for _, flag := range []string{"-match-full-lines", "-strict-whitespace", "-ignore-case", "-enable-var-scope",
		"-implicit-check-not=v12", "-allow-deprecated-dag-overlap"} {
		if r.IntN(8) == 0 {
			c.flags += " " + flag
		}
	}
	c.flags += " -DR=v1 -D#N=7"

	for range 2 + r.IntN(4) {
		var words, pattern []string
		for range r.IntN(4) {
			words = append(words, word())
		}
		c.input += pick("", "", "", " ") + strings.Join(words, pick(" ", " ", " ", " ", "  ", "\t")) + pick("\n", "\n", "\n", "\r\n")
		for _, w := range words {
			if rarely() {
				w = word()
			}
			switch {
			case r.IntN(2) == 0:
			case w[0] == 'v':
				w = pick("[[R:v[0-9]+]]", "[[R:v[0-9]+]]", "[[R]]", "v{{[0-9]+}}", "v[[#N:]]", "{{v1|v12|v2}}", "[[R:.*]]")
			case w[0] <= '9':
				w = pick("[[#N:]]", "[[#]]", "[[#N+1]]", "[[#N]]", "[[#%x,H:]]", "[[#max(N,8)]]", "{{[[:digit:]]+}}")
			default:
				w = pick("{{.*}}", "{{[^ ]+}}", "{{[a-z]+}}", w+"{{$}}", "{{^}}"+w, "{{(add|mov)?}}")
			}
			pattern = append(pattern, w)
		}
		if len(words) == 0 {
			c.checks += pick("", "CHECK-EMPTY:\n")
			continue
		}
		if r.IntN(5) == 0 {
			c.checks += "CHECK-NOT:" + pick(word(), word(), "[[R]]", "{{v[0-9]$}}") + "\n"
		}
		suffix := pick("", "", "", "-NEXT", "-NEXT", "-DAG", "-DAG", "-DAG", "-LABEL")
		switch {
		case rarely():
			suffix = pick("-SAME", "-COUNT-2", "{LITERAL}", "-NOT")
		case suffix == "-LABEL":
			pattern = words
		case suffix == "-NEXT" && c.checks == "":
			suffix = ""
		}
		line := "; CHECK" + suffix + ":" + pick("", " ") + strings.Join(pattern, pick(" ", " ", " ", "  ", "\n; CHECK-SAME: ")) + "\n"
		if suffix == "-DAG" && r.IntN(3) == 0 {
			c.checks = line + c.checks
		} else {
			c.checks += line
		}
	}
	return c
}
