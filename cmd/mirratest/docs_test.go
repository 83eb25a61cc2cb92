package mirratest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/mirratest"
)

// Each "mir" block of these pages is a fixture.
func TestExamplesInTheDocs(t *testing.T) {
	block, dir := regexp.MustCompile("(?s)```mir\r?\n(.*?)```"), t.TempDir()
	for _, page := range []string{"hints", "mir", "run"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		require.NoError(t, err)
		examples := block.FindAllSubmatch(text, -1)
		require.NotEmpty(t, examples, page)
		for i, example := range examples {
			require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%02d.mir", page, i+1)), example[1], 0o600))
		}
	}
	mirratest.Run(t, dir, mirratest.Options{})
}
