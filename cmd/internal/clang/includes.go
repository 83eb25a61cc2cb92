package clang

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/files"
)

// likelyFiles guesses which of the user's files a job will read, by following
// #include lines without running the preprocessor. A wrong guess costs only time.
func (b *build) likelyFiles(j job) []string {
	dir := b.Options.Tools.Dir
	folders := slices.Concat(j.values("-iquote"), j.values("-I"), j.values("-isystem"))
	seen := map[string]bool{}
	var found []string

	var follow func(name, from string)
	follow = func(name, from string) {
		for _, folder := range slices.Concat([]string{from}, folders) {
			path := filepath.Clean(files.Resolve(folder, name))
			if seen[path] {
				return
			}
			if text := files.Peek(dir, path); text != "" {
				seen[path] = true
				found = append(found, path)
				for _, header := range includedNames(text) {
					follow(header, filepath.Dir(path))
				}
				return
			}
		}
	}
	for _, name := range append(j.values("-include"), j.input()) {
		if name != b.header() {
			follow(name, "")
		}
	}
	return found
}

// includedNames returns what the #include lines of a source file name.
func includedNames(text string) (names []string) {
	for line := range strings.Lines(text) {
		directive, isDirective := strings.CutPrefix(strings.TrimSpace(line), "#")
		operand, isInclude := strings.CutPrefix(strings.TrimSpace(directive), "include")
		if !isDirective || !isInclude {
			continue
		}
		name := strings.TrimLeft(operand, " \t\"<")
		if end := strings.IndexAny(name, `">`); end > 0 {
			names = append(names, name[:end])
		}
	}
	return names
}
