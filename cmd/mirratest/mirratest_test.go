package mirratest_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/mirratest"
)

var (
	update = flag.Bool("update", false, "rewrite the CHECK lines of the fixtures that run")
	folder = flag.String("fixtures", "../../testdata/fixtures", "the folder of fixtures")
)

// TestFixtures runs the project's own fixtures.
func TestFixtures(t *testing.T) {
	mirratest.Run(t, *folder, mirratest.Options{Allow: []string{"llc-22"}, Update: *update})
}

// TestOutcomesReachGoTest runs TestFixtures in a child process, where it may fail.
func TestOutcomesReachGoTest(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"good.test":  "RUN: mirra -version | FileCheck %s\nCHECK: mirra\n",
		"bad.test":   "RUN: mirra -version | FileCheck %s\nCHECK: gcc\n",
		"llvm.test":  "REQUIRES: llvm\nRUN: llc-22 --version\n",
		"other.test": "REQUIRES: asserts\nRUN: mirra -version\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	for ci, withoutLLVM := range map[string]string{"": "SKIP", "true": "FAIL"} {
		child := exec.Command(self, "-test.run=^TestFixtures$", "-test.v", "-fixtures", dir)
		child.Env = append(os.Environ(), "PATH=", "CI="+ci)
		out, err := child.CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(out), "--- PASS: TestFixtures/good.test")
		assert.Contains(t, string(out), "--- FAIL: TestFixtures/bad.test")
		assert.Contains(t, string(out), "--- SKIP: TestFixtures/other.test")
		assert.Contains(t, string(out), "--- "+withoutLLVM+": TestFixtures/llvm.test")
	}
}
