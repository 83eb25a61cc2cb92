package llvm

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Loading one of LLVM's programs takes as long as compiling a small kernel. So a
// program that will be needed can be started early, with a response file for its
// only argument. That file is a pipe, on which it waits once it has loaded.

// argumentPipe names the first of a child's ExtraFiles as a response file.
const argumentPipe = "@/dev/fd/3"

// A spare is a program that waits for its arguments.
type spare struct {
	file    string // with links followed
	process *Process
	args    *os.File
}

// Preload says that count later calls of Run or Capture will want a program. It only
// saves time, so those report any failure. The caller must call Close.
//
// Each such call starts loading the next program. More at once would slow the one at work.
func (t *Tools) Preload(tool string, count int) {
	t.wanted = append(t.wanted, slices.Repeat([]string{tool}, count)...)
}

// startSoon is Start for a program that gets its input at once.
func (t *Tools) startSoon(ctx context.Context, c Command) (p *Process, err error) {
	path, err := t.Find(ctx, c.Tool)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if p = t.takeSpare(path, c); p == nil {
		p, err = t.spawn(ctx, path, c)
	}
	if err == nil && len(t.wanted) > 0 {
		t.loadSpare(ctx, t.wanted[0])
		t.wanted = t.wanted[1:]
	}
	return p, err
}

func (t *Tools) loadSpare(ctx context.Context, tool string) {
	path, err := t.Find(ctx, tool)
	if err != nil || isScript(path) {
		return
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return
	}
	process, err := t.spawn(ctx, path, Command{Args: []string{argumentPipe}}, reader)
	_ = reader.Close()
	if err != nil {
		_ = writer.Close()
		return
	}
	file, _ := filepath.EvalSymlinks(path)
	t.spares = append(t.spares, spare{file, process, writer})
}

// Close ends the preloaded programs that no command took.
func (t *Tools) Close() {
	for _, s := range t.spares {
		s.process.Close()
		_ = s.args.Close()
	}
	t.spares, t.wanted = nil, nil
}

// Fork returns the same installation for another goroutine, which takes over the
// preloaded programs. The caller must Close it.
func (t *Tools) Fork(stderr io.Writer) *Tools {
	fork := &Tools{Bin: t.Bin, Dir: t.Dir, Stderr: stderr, paths: maps.Clone(t.paths), spares: t.spares}
	t.spares = nil
	return fork
}

// isScript reports whether path is a wrapper, which may want to read the arguments.
func isScript(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	start, _ := io.ReadAll(io.LimitReader(f, 2))
	return string(start) == "#!"
}

// takeSpare gives a command to a preloaded program, or returns nil.
func (t *Tools) takeSpare(path string, c Command) *Process {
	// A response file cannot hold an empty word.
	if len(t.spares) == 0 || len(c.Env) > 0 || slices.Contains(c.Args, "") {
		return nil
	}
	file, _ := filepath.EvalSymlinks(path)
	i := slices.IndexFunc(t.spares, func(s spare) bool { return s.file == file })
	if i < 0 {
		return nil
	}
	s := t.spares[i]
	t.spares = slices.Delete(t.spares, i, i+1)

	// A program that has died says why by how it ends.
	_, _ = io.WriteString(s.args, responseFile(c.Args))
	_ = s.args.Close()
	s.process.command = c
	return s.process
}

func responseFile(args []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var text strings.Builder
	for _, arg := range args {
		text.WriteString(`"` + escape.Replace(arg) + `" `)
	}
	return text.String()
}
