// Package mirratest runs a folder of mirra's fixtures as Go subtests, so that a
// new regression test is one new file:
//
//	func TestFixtures(t *testing.T) {
//		mirratest.Run(t, "testdata", mirratest.Options{})
//	}
package mirratest

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

// Options are the flags of "mirra test".
type Options struct {
	Rules   string        // "patch" gives -rules=patch to each of mirra's commands
	Allow   []string      // other programs that RUN lines may start, such as "llc-22"
	Trust   bool          // RUN lines may start any program, pass any flag and write anywhere
	Update  bool          // rewrite the CHECK lines on MIR output first
	Timeout time.Duration // for each fixture; 0 is a minute
}

// Run runs each fixture under dir as a parallel subtest, named by its path
// within dir. An unsupported fixture is skipped, except that one that requires
// llvm fails without it when the environment variable CI is set.
func Run(t *testing.T, dir string, options Options) {
	t.Helper()
	runner := &fixture.Runner{
		Mirra: cli.RunCall, Rules: options.Rules,
		Allow: options.Allow, Trust: options.Trust, Update: options.Update, Timeout: options.Timeout,
	}
	paths, err := runner.Find(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		name, err := filepath.Rel(dir, path)
		if err != nil || name == "." {
			name = filepath.Base(path)
		}
		t.Run(filepath.ToSlash(name), func(t *testing.T) {
			t.Parallel()
			switch result := runner.Run(t.Context(), path); {
			case result.Status.Failed():
				t.Error(result)
			case result.Status == fixture.Unsupported:
				if slices.Contains(result.Missing, "llvm") {
					llvmtest.Tool(t, fixture.LLVMTool)
				}
				t.Skip(result.Detail)
			case result.Updated:
				t.Log(result)
			}
		})
	}
}
