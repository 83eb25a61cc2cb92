package pipeline_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers lists the top folders from the bottom up. None may import a later one.
var layers = []string{"isa", "mir", "hints", "regalloc", "cmd", "docs"}

func layerOf(pkg string) int {
	top, _, _ := strings.Cut(pkg, "/")
	return slices.Index(layers, top)
}

// imports maps each package of the module to those of them that it imports.
func imports(t *testing.T) map[string][]string {
	const root, module = "../..", "github.com/mirra-project/mirra/"
	found := map[string][]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		if entry.Name() == "testdata" || entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		pkg, _ := build.ImportDir(filepath.Join(root, dir), 0) // a folder may have no Go files
		for _, path := range pkg.Imports {
			if own, ok := strings.CutPrefix(path, module); ok {
				found[dir] = append(found[dir], own)
			}
		}
		return nil
	}))
	return found
}

func TestImportsRunOneWay(t *testing.T) {
	all := imports(t)
	require.Contains(t, all["hints"], "mir")
	for pkg, list := range all {
		require.NotEqual(t, -1, layerOf(pkg), "%s is in no layer", pkg)
		for _, imported := range list {
			assert.LessOrEqual(t, layerOf(imported), layerOf(pkg), "%s imports %s", pkg, imported)
		}
	}
}

// A fault that the checker shared with the allocator would go unseen.
func TestTheCheckerSharesNoAnalysis(t *testing.T) {
	shared := []string{"isa", "mir", "mir/diag", "mir/llvmir", "mir/internal/syntax", "regalloc/budget", "regalloc/internal/regfile"}
	all := imports(t)
	require.NotEmpty(t, all["regalloc/check"])
	for _, pkg := range append(shared, "regalloc/check") {
		assert.Subset(t, shared, all[pkg], "imports of %s", pkg)
	}
}
