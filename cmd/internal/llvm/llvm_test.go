package llvm

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir/diag"
)

// mock returns an installation that holds the given shell scripts.
func mock(t *testing.T, scripts map[string]string) (*Tools, *strings.Builder) {
	if runtime.GOOS == "windows" {
		t.Skip("the mock programs are shell scripts")
	}
	dir, stderr := t.TempDir(), new(strings.Builder)
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	return &Tools{Bin: dir, Stderr: stderr}, stderr
}

func TestFind(t *testing.T) {
	tools, _ := mock(t, map[string]string{
		"llc": "echo LLVM version 19.1.0", "llc-22": "", "opt": "echo Debian LLVM version 22.1.8", "clang": "echo clang version 220.1",
	})
	for name, want := range map[string]string{"llc": "llc-22", "opt": "opt"} {
		path, err := tools.Find(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(tools.Bin, want), path)
	}
	_, err := tools.Find(t.Context(), "clang")
	require.ErrorContains(t, err, "is of version 220.1, but mirra needs LLVM 22; install it (on Debian or Ubuntu: sudo apt-get install clang-22)")
	_, err = tools.Find(t.Context(), "mlir-translate")
	require.ErrorContains(t, err, "cannot find mlir-translate-22 or mlir-translate in "+tools.Bin)
	assert.ErrorContains(t, err, "apt-get install mlir-22-tools")
}

func TestArgumentsStayText(t *testing.T) {
	llvmtest.Tool(t, "cat")
	tools, _ := mock(t, map[string]string{"llc-22": `printf '%s|' "$@"; cat`})
	out, err := tools.Run(t.Context(), Command{Tool: "llc", Args: []string{"a b", "$HOME", "`c`;"}, Stdin: "input"})
	require.NoError(t, err)
	assert.Equal(t, "a b|$HOME|`c`;|input", out)
}

func TestMessagesNameTheUsersFile(t *testing.T) {
	tools, stderr := mock(t, map[string]string{
		"llc-22": "echo 'llc: error: llc: <stdin>:2:3: error: bad type' >&2; echo 'PLEASE submit a bug report' >&2; exit 1",
		"opt-22": "echo 'warning: <stdin> is odd' >&2",
	})
	_, err := tools.Run(t.Context(), Command{Tool: "llc", Origin: diag.Source{Name: "k.ll", Text: "one\r\ntwo words\r\n"}})
	require.EqualError(t, err, "k.ll:2:3: error: bad type\ntwo words\n  ^\n"+
		"note: mirra reads what LLVM 22 writes; if this file is from another LLVM release, that is the likely cause")
	_, err = tools.Run(t.Context(), Command{Tool: "llc", Origin: diag.Source{Name: "k.hip"}})
	require.EqualError(t, err, "llc failed (exit status 1):\nllc: error: llc: k.hip: error: bad type")

	for range 2 {
		_, err = tools.Run(t.Context(), Command{Tool: "opt", Origin: diag.Source{Name: "k.ll"}})
		require.NoError(t, err)
	}
	assert.Equal(t, "warning: k.ll is odd\n", stderr.String())
}

func TestCancelling(t *testing.T) {
	tools, _ := mock(t, map[string]string{"llc-22": "exec sleep 600"})
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err := tools.Run(ctx, Command{Tool: "llc"})
	assert.ErrorIs(t, err, context.Canceled)
}
