// Package llvm finds and runs LLVM's programs. They are started without a shell,
// and pass their data through pipes.
package llvm

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
)

// Version is the release whose MIR mirra reads and writes.
const Version = "22"

// Tools is one installation of LLVM, as one command uses it.
type Tools struct {
	Bin    string    // the folder that holds the programs; "" is PATH
	Dir    string    // where they run
	Stderr io.Writer // takes the messages of those that succeed

	paths  map[string]string
	warned map[string]bool
	wanted []string // see Preload
	spares []spare
}

// Find returns the path of a program such as "llc": llc-22, or an llc that says
// it is of that version.
func (t *Tools) Find(ctx context.Context, name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	if path, ok := t.paths[name]; ok {
		return path, nil
	}
	path, err := t.look(name + "-" + Version)
	if err != nil {
		if path, err = t.look(name); err != nil {
			where := "on PATH"
			if t.Bin != "" {
				where = "in " + t.Bin
			}
			return "", fmt.Errorf("cannot find %s-%s or %[1]s %[3]s; %s", name, Version, where, advice(name))
		}
		if found := versionOf(ctx, path, name); !strings.HasPrefix(found, Version+".") {
			return "", fmt.Errorf("%s is of version %s, but mirra needs LLVM %s; %s", path, found, Version, advice(name))
		}
	}
	if t.paths == nil {
		t.paths = map[string]string{}
	}
	t.paths[name] = path
	return path, nil
}

func (t *Tools) look(file string) (string, error) {
	if t.Bin == "" {
		return exec.LookPath(file)
	}
	path, err := filepath.Abs(filepath.Join(t.Bin, file))
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}

// versionOf finds the number in "Debian LLVM version 22.1.8" or "LLD 22.1.8".
func versionOf(ctx context.Context, path, name string) string {
	args := []string{"--version"}
	if name == "lld" {
		args = []string{"-flavor", "gnu", "--version"}
	}
	out, _ := exec.CommandContext(ctx, path, args...).Output() // a failure leaves no version
	words := strings.Fields(string(out))
	for i := 1; i < len(words); i++ {
		if words[i-1] == "version" || words[i-1] == "LLD" {
			return words[i]
		}
	}
	return "unknown"
}

func advice(name string) string {
	pkg := "llvm"
	switch {
	case name == "clang":
		pkg = "clang"
	case strings.HasPrefix(name, "clang-"):
		pkg = "clang-tools"
	case strings.HasSuffix(name, "lld"):
		pkg = "lld"
	}
	if pkg += "-" + Version; strings.HasPrefix(name, "mlir-") {
		pkg = "mlir-" + Version + "-tools"
	}
	return fmt.Sprintf("install it (on Debian or Ubuntu: sudo apt-get install %s), or name its folder with -llvm-bin", pkg)
}
