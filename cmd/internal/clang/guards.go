package clang

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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
	guard := regexp.MustCompile(`((?i:has_?builtin)\w*` + gap + `\(` + gap + `)` + prefix + `[` + banks + `]gpr(` + gap + `\))`)
	return guard.ReplaceAllString(text, "${1}__builtin_amdgcn_s_barrier ${2}") // as long, so that columns stay
}

// parse runs a job that reads the user's source. Only a run shows which headers
// that includes, so it runs again whenever one of them has a guard.
func (b *build) parse(ctx context.Context, j job) (string, error) {
	cpu, headers := j.value("-target-cpu"), filepath.Join(b.temp, "headers")
	seen := map[string]bool{"-": true}
	var remaps []string
	remap := func(names ...string) error {
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			text := files.Peek(b.tools.Dir, name)
			if answered := answerGuards(text, cpu); answered != text {
				changed := filepath.Join(b.temp, "guarded"+strconv.Itoa(len(remaps)))
				if err := os.WriteFile(changed, []byte(answered), 0o600); err != nil {
					return err
				}
				remaps = append(remaps, "-remap-file", name+";"+changed)
			}
		}
		return nil
	}
	if err := remap(j.input()); err != nil {
		return "", err
	}
	run := func(flags ...string) (stdout, stderr string, err error) {
		return b.tools.Capture(ctx, llvm.Command{Tool: j[0], Stdin: answerGuards(b.Stdin, cpu), Args: slices.Concat(j[1:2], flags, remaps, j[2:])})
	}
	for {
		known := len(remaps)
		out, messages, failure := run("-header-include-file", headers, "-sys-header-deps")
		included := strings.NewReplacer(`\\`, `\`, `\"`, `"`, "\r", "").Replace(files.Peek("", headers))
		if err := remap(strings.Split(included, "\n")...); err != nil {
			return "", err
		}
		if len(remaps) > known {
			continue
		}
		if failure == nil && j.value("-dependency-file") != "" && !slices.Contains(j, "-sys-header-deps") {
			out, messages, failure = run() // -MMD asks for a list without the system's headers
		}
		if failure == nil {
			b.tools.Forward(messages)
		}
		return out, failure
	}
}
