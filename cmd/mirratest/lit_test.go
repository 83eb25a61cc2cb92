package mirratest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

// Fixtures that do not pass show that the two runners agree on more than success.
var otherVerdicts = map[string]string{
	"false-check.mir": "# RUN: mirra alloc -mcpu=gfx90a %s | FileCheck %s\n# CHECK: S_NOP 7\n" +
		"name: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n",
	"expected.test":   "XFAIL: mirra\nRUN: not mirra -version\n",
	"unexpected.test": "XFAIL: *\nRUN: mirra -version\n",
	"absent.test":     "REQUIRES: asserts\nRUN: mirra -version\n",
}

// The project's fixtures run under LLVM's lit and FileCheck, with the lit.cfg of the docs.
func TestLitGivesTheSameVerdicts(t *testing.T) {
	lit := llvmtest.Tool(t, "lit-22")
	llvmtest.Tool(t, "FileCheck-22")
	bin, suite := t.TempDir(), t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin, "../mirra").CombinedOutput()
	require.NoError(t, err, "%s", out)

	require.NoError(t, os.CopyFS(suite, os.DirFS("../../testdata")))
	fixtures := filepath.Join(suite, "fixtures")
	page, err := os.ReadFile("../../docs/fixtures.md")
	require.NoError(t, err)
	config := regexp.MustCompile("(?s)```python\r?\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, config)
	require.NoError(t, os.WriteFile(filepath.Join(fixtures, "lit.cfg"), config[1], 0o600))
	for name, text := range otherVerdicts {
		require.NoError(t, os.WriteFile(filepath.Join(fixtures, name), []byte(text), 0o600))
	}

	verdicts := func(program string, args ...string) map[string]string {
		cmd := exec.Command(program, args...)
		cmd.Dir = fixtures
		cmd.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		out, _ := cmd.CombinedOutput() // some fixtures fail
		found := map[string]string{}
		line := regexp.MustCompile(`(?m)^(PASS|FAIL|XFAIL|XPASS|UNSUPPORTED|UNRESOLVED): (?:mirra :: )?(\S+)`)
		for _, match := range line.FindAllStringSubmatch(string(out), -1) {
			found[match[2]] = match[1]
		}
		require.Greater(t, len(found), len(otherVerdicts), "%s", out)
		return found
	}
	own := verdicts(filepath.Join(bin, "mirra"), "test", "-v", "-allow=llc-22", ".")
	assert.Equal(t, own, verdicts(lit, "-Doutput="+t.TempDir(), "."))
	assert.Equal(t, "FAIL", own["false-check.mir"])
}
