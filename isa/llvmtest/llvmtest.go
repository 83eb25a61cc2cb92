// Package llvmtest finds LLVM's programs, and others, for the tests that need them.
package llvmtest

import (
	"os"
	"os/exec"
	"testing"
)

// Tool returns the path of a program such as "llc-22". Without it the test is
// skipped, except when CI is set: there a skip would hide lost coverage, so the
// test fails.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("%s is not on PATH, and tests may not skip in CI", name)
	default:
		t.Skipf("needs %s, which is not on PATH", name)
	}
	return path
}
