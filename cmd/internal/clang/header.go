package clang

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/files"
)

//go:embed builtins.h
var builtins string

// headerName is what the header calls itself, in messages and line markers.
const headerName = `"<mirra builtins>"`

func (b *build) header() string { return filepath.Join(b.temp, "mirra-builtins.h") }

// withHeader makes a job that reads source code declare the builtins first.
func (b *build) withHeader(j job) job {
	if !j.preprocesses() || strings.Contains(b.source(j).Text, headerName) { // what -E wrote has them already
		return j
	}
	digit := map[bool]string{false: "0", true: "1"}
	return slices.Insert(slices.Clone(j), 2,
		"-D__mirra_host="+digit[!j.isDevice()],
		"-D__mirra_patch="+digit[b.Options.Allocation.Budget.PatchRules],
		"-include", b.header())
}

// withoutHeader takes the header's path, which is about to go, out of a
// dependency file or preprocessed text.
func (b *build) withoutHeader(data string) string {
	name := strings.ReplaceAll(b.header(), " ", `\ `)
	return strings.NewReplacer(strconv.Quote(b.header()), headerName, "\n"+name+":\n", "\n", " "+name, "").Replace(data)
}

// hideHeader applies withoutHeader to the files that a job has written.
func (b *build) hideHeader(j job) error {
	names := j.values("-dependency-file")
	if slices.Contains(j, "-E") {
		names = append(names, j.values("-o")...)
	}
	for _, name := range names {
		text := files.Peek(b.Options.Tools.Dir, name)
		if hidden := b.withoutHeader(text); hidden != text {
			if err := os.WriteFile(b.path(name), []byte(hidden), newFileMode); err != nil {
				return err
			}
		}
	}
	return nil
}
