//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

// TestMain lets the test binary stand in for mirra.
func TestMain(m *testing.M) {
	if os.Getenv("MIRRA_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestSignalEndsChildrenAndRemovesTemporaryFiles(t *testing.T) {
	llvmtest.Tool(t, "sh")
	llvmtest.Tool(t, "sleep")
	dir, temp := t.TempDir(), t.TempDir()
	started := filepath.Join(dir, "started")
	require.NoError(t, syscall.Mkfifo(started, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.test"), []byte("RUN: sh -c 'echo > %S/started; exec sleep 600'"), 0o600))
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "test", "-allow=sh", dir)
	cmd.Env = append(os.Environ(), "MIRRA_TEST_MAIN=1", "TMPDIR="+temp)
	require.NoError(t, cmd.Start())

	fifo, err := os.Open(started)
	require.NoError(t, err)
	require.True(t, bufio.NewScanner(fifo).Scan())
	require.NoError(t, fifo.Close())
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	assert.Equal(t, 128+int(syscall.SIGTERM), cmd.ProcessState.ExitCode())
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

// A package such as os/user or net would link mirra against libc wherever a C
// compiler is installed, which slows every start.
func TestNothingNeedsCgo(t *testing.T) {
	cmd := exec.Command("go", "list", "-deps", ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1", "GOOS=linux")
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Contains(t, strings.Fields(string(out)), "runtime")
	assert.NotContains(t, strings.Fields(string(out)), "runtime/cgo")
}
