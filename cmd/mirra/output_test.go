//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mirra runs the command in a process of its own, in dir.
func mirra(t *testing.T, dir string, stdout *os.File, args ...string) (status int, stderr string) {
	self, err := os.Executable()
	require.NoError(t, err)
	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), self, append(args, "-mcpu=gfx90a")...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), "MIRRA_TEST_MAIN=1"), stdout, &messages
	_ = cmd.Run() // the status tells
	return cmd.ProcessState.ExitCode(), messages.String()
}

func folderWithLesson(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.mir"), []byte(contents(t, lessonMIR)), 0o600))
	return dir
}

func contents(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestFullDiskAndClosedPipeFailEveryCommand(t *testing.T) {
	dir := folderWithLesson(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	reader, closed, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	for _, command := range []string{"alloc", "explain", "explain -format=html", "pressure", "budget -format=json", "llc -run-pass=none"} {
		for _, output := range []string{"-", "/dev/full"} {
			status, stderr := mirra(t, dir, full, strings.Fields(command+" in.mir -o "+output)...)
			assert.Equal(t, 1, status, command)
			assert.Contains(t, stderr, "no space left on device", command)
		}
		status, stderr := mirra(t, dir, closed, strings.Fields(command+" in.mir -o -")...)
		assert.NotZero(t, status, command)
		assert.NotContains(t, stderr, "error", command)
	}
}

func TestOutputMayBeTheInputALinkOrStandardOutput(t *testing.T) {
	dir := folderWithLesson(t)
	require.NoError(t, os.Symlink("target.mir", filepath.Join(dir, "link.mir")))
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	_, err = log.WriteString("# earlier\n")
	require.NoError(t, err)
	for _, output := range []string{"plain.mir", "link.mir", "/dev/stdout", "in.mir"} {
		status, stderr := mirra(t, dir, log, "alloc", "in.mir", "-o", output)
		require.Zero(t, status, stderr)
	}
	allocated := contents(t, dir, "plain.mir")
	assert.NotEqual(t, contents(t, lessonMIR), allocated)
	assert.Equal(t, allocated, contents(t, dir, "target.mir"))
	assert.Equal(t, allocated, contents(t, dir, "in.mir"))
	assert.Equal(t, "# earlier\n"+allocated, contents(t, dir, "log"))
}
