package clang

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
)

// People guard their hints with __has_builtin, which no header can make true:
// the hints would silently go. So clang is shown each file with such a guard
// changed to ask for a builtin that it does have.

// answerGuards changes __has_builtin(__builtin_amdgcn_sched_vgpr), also where it
// goes through a macro such as HAS_BUILTIN.
func answerGuards(text, cpu string) string {
	const prefix = "__builtin_amdgcn_sched_"
	if !strings.Contains(text, prefix) {
		return text
	}
	banks := "vsa"
	if target, known := isa.Lookup(cpu); known && target.Regs[isa.AGPR] == 0 {
		banks = "vs"
	}
	const gap = `(?:\s|\\\r?\n)*`
	const before, after = `((?i:has_?builtin)\w*` + gap + `\(` + gap + `)`, `(` + gap + `\))`
	guard := regexp.MustCompile(before + prefix + `[` + banks + `]gpr` + after)
	standIn := fmt.Sprintf("%-*s", len(prefix+"vgpr"), "__builtin_trap") // as long, so that columns stay
	return guard.ReplaceAllString(text, "${1}"+standIn+"${2}")
}

// parse runs a job that may read the user's source. Only a run shows for sure which
// headers that includes, so it runs again if one with a guard was not foreseen.
func (t *task) parse(ctx context.Context, j job) (string, error) {
	if !j.preprocesses() {
		return t.tools.Run(ctx, llvm.Command{Tool: j[0], Args: j[1:], Stdin: t.Stdin})
	}
	j = t.withHeader(j)
	t.noteGuards(t.likelyFiles(j))
	for {
		guarded := t.guardedFiles()
		remaps, err := t.remaps(j, guarded)
		if err != nil {
			return "", err
		}
		if j.isHost() { // the device's jobs have found its guards
			return t.tools.Run(ctx, t.command(j.with(remaps...)))
		}
		listing, err := t.newFile("")
		if err != nil {
			return "", err
		}
		listed := j.with("-header-include-file", listing, "-sys-header-deps")
		out, messages, failure := t.tools.Capture(ctx, t.command(listed.with(remaps...)))
		t.noteGuards(readListing(listing))
		if len(t.guardedFiles()) > len(guarded) {
			continue
		}
		if failure != nil {
			return "", failure
		}
		if j.value("-dependency-file") != "" && !slices.Contains(j, "-sys-header-deps") {
			return t.tools.Run(ctx, t.command(j.with(remaps...))) // -MMD asks for a list without the system's headers
		}
		t.tools.Forward(messages)
		return out, nil
	}
}

func (t *task) command(j job) llvm.Command {
	return llvm.Command{Tool: j[0], Args: j[1:], Stdin: answerGuards(t.Stdin, j.value("-target-cpu"))}
}

// readListing returns the headers in a file that clang wrote for -header-include-file.
func readListing(name string) []string {
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, "\r", "")
	return strings.Split(unescape.Replace(files.Peek("", name)), "\n")
}

// noteGuards remembers those of the named files that have a guard.
func (b *build) noteGuards(names []string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		text := files.Peek(b.Options.Tools.Dir, name)
		if answerGuards(text, "") == text {
			continue
		}
		path, _ := filepath.Abs(b.path(name)) // the file was just read
		path, _ = filepath.EvalSymlinks(path)
		b.noting.Lock()
		b.guarded[path] = guardedFile{name, text}
		b.noting.Unlock()
	}
}

// A guardedFile tests for the builtins.
type guardedFile struct{ name, text string }

// guardedFiles returns those that are known so far.
func (b *build) guardedFiles() []guardedFile {
	b.noting.Lock()
	defer b.noting.Unlock()
	return slices.Collect(maps.Values(b.guarded))
}

// remaps returns the flags that show a job some files with their guards answered.
func (b *build) remaps(j job, guarded []guardedFile) (flags []string, err error) {
	for _, file := range guarded {
		changed, err := b.newFile(answerGuards(file.text, j.value("-target-cpu")))
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-remap-file", file.name+";"+changed)
	}
	return flags, nil
}

// newFile puts text in the build's folder, and returns its path.
func (b *build) newFile(text string) (string, error) {
	f, err := os.CreateTemp(b.temp, "")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	return f.Name(), errors.Join(err, f.Close())
}
