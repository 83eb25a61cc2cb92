// Package mirtest gives tests small machine functions to work on.
package mirtest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// File returns a file with one function, whose body is indented already. The
// body's first line is line 3.
func File(body string) string { return "name: f\nbody: |\n" + strings.TrimPrefix(body, "\n") + "\n" }

// Func parses File(body) for gfx90a.
func Func(t testing.TB, body string) *mir.Func {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: File(body)}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	return m.Funcs[0]
}

// Lines returns the instructions of one block.
func Lines(f *mir.Func, block int) []string {
	var lines []string
	for _, in := range f.Blocks[block].Instrs {
		lines = append(lines, f.Format(in))
	}
	return lines
}

// Samples returns the project's MIR fixtures without their comments, one
// function to a sample unless the file has embedded IR.
func Samples(t testing.TB) []string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(here), "../../testdata/fixtures/*/*.mir"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var samples []string
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		var code strings.Builder
		for line := range strings.Lines(string(data)) {
			if text := strings.TrimSpace(line); text != "" && text[0] != '#' && text[0] != ';' {
				code.WriteString(strings.TrimRight(line, "\r\n") + "\n")
			}
		}
		if text := code.String(); strings.Contains(text, "--- |") {
			samples = append(samples, text)
		} else {
			samples = append(samples, strings.Split(strings.TrimPrefix(text, "---\n"), "---\n")...)
		}
	}
	return samples
}
