package course_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// blocks returns the code blocks of a page that are in one language.
func blocks(t *testing.T, page, language string) (found []string) {
	data, err := os.ReadFile(page)
	require.NoError(t, err)
	text := strings.ReplaceAll(string(data), "\r", "")
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found)
	return found
}

func run(dir string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// squeeze leaves one space between words.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// assertShows looks for each part of what a page shows, in order. The parts are set apart by "...".
func assertShows(t *testing.T, command, shown, output string) {
	rest := squeeze(output)
	for part := range strings.SplitSeq(shown, "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, squeeze(part)); !found {
			assert.Failf(t, "the page is out of date", "%s\ndoes not print\n%s\nbut\n%s", command, part, output)
			return
		}
	}
}

func TestPagesShowWhatTheirCommandsPrint(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	output, err := run("../..", "go", "build", "-o", bin, "./cmd/mirra")
	require.NoError(t, err, output)

	for _, page := range []string{"lessons.md", "answers.md", "assignments.md"} {
		dir := "../.."
		for _, exchange := range strings.Split("\n"+strings.Join(blocks(t, page, "console"), ""), "\n$ ")[1:] {
			command, shown, _ := strings.Cut(exchange+"\n", "\n")
			args := strings.Fields(command)
			switch args[0] {
			case "cd":
				dir = filepath.Join(dir, args[1])
				continue
			case "mirra":
				args[0] = filepath.Join(bin, "mirra")
			}
			output, err := run(dir, args...)
			assert.Equal(t, strings.Contains(shown, "FAIL"), err != nil, "%s\n%s", command, output)
			assertShows(t, command, shown, output)
		}
	}
}

func TestAssignmentsFailUntilTheyAreSolved(t *testing.T) {
	t.Parallel()
	const steps = 4
	for _, name := range []string{"scan", "spill", "coalesce"} {
		output, _ := run(name, "go", "test", "-tags=assignment")
		for step := 1; step < steps; step++ { // the last compares totals, which a starter may happen to meet
			assert.Contains(t, output, fmt.Sprint("--- FAIL: TestStep", step))
		}

		solution := map[string]string{"main.go": filepath.Join("..", "solutions", name, "main.go")}
		overlay, err := json.Marshal(map[string]any{"Replace": solution})
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "overlay.json")
		require.NoError(t, os.WriteFile(path, overlay, 0o600))
		output, _ = run(name, "go", "test", "-tags=assignment", "-v", "-overlay="+path)
		assert.Equal(t, steps, strings.Count(output, "--- PASS: TestStep"), output)
	}
}

func TestAnAllocatorWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(blocks(t, "allocator.md", "go")[0]), 0o600))

	var output string
	for line := range strings.Lines(blocks(t, "allocator.md", "sh")[0]) {
		args := strings.Fields(line)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$MIRRA", checkout)
		}
		output, err = run(dir, args...)
		require.NoError(t, err, "%s%s", line, output)
	}
	assert.Regexp(t, `yours( +\d+){7}\n +greedy`, output)
}
