package llvmtest

import (
	"os"
	"testing"
)

// File is Tool for something that is installed at a path, such as a header.
func File(t testing.TB, path string) string {
	t.Helper()
	_, err := os.Stat(path)
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("%s is missing, and tests may not skip in CI", path)
	default:
		t.Skipf("needs %s, which is missing", path)
	}
	return path
}
