package files_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/files"
)

func emit(text string) func(io.Writer) error {
	return func(w io.Writer) error { _, err := io.WriteString(w, text); return err }
}

func contents(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestReadDecodesByteOrderMarks(t *testing.T) {
	long := strings.Repeat("0123456789", 20_000)
	for raw, want := range map[string]string{
		"": "", "a": "a", long: long, "BC\xc0\xde\xff": "BC\xc0\xde\xff",
		"\ufeffé\r\n": "é\r\n", "\xff\xfea\x00\xe5\x65": "a日", "\xfe\xff\x00a": "a",
	} {
		path := filepath.Join(t.TempDir(), "in")
		require.NoError(t, os.WriteFile(path, []byte(raw), 0o600))
		got, err := files.Read(path)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestReadRefusesAHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, files.MaxSize+1))
	_, err := files.Read(path)
	assert.ErrorIs(t, err, files.ErrTooLarge)
}

func TestFailedWriteLeavesNoTrace(t *testing.T) {
	for name, fail := range map[string]func(cancel func()) error{
		"full disk": func(func()) error { return syscall.ENOSPC },
		"interrupt": func(cancel func()) error { cancel(); return nil },
		"panic":     func(func()) error { panic("fault") },
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "out")
		require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
		ctx, cancel := context.WithCancel(t.Context())
		err := errors.New("panicked")
		func() {
			defer func() { _ = recover() }()
			err = files.Write(ctx, path, func(w io.Writer) error {
				return errors.Join(emit(strings.Repeat("new", 100_000))(w), fail(cancel))
			})
		}()
		cancel()
		require.Error(t, err, name)
		assert.Equal(t, "old", contents(t, path), name)
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, entries, 1, name)
	}
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and permissions")
	}
	dir := t.TempDir()
	link, target, plain := filepath.Join(dir, "link"), filepath.Join(dir, "target"), filepath.Join(dir, "plain")
	mode := func(path string) os.FileMode {
		info, err := os.Lstat(path)
		require.NoError(t, err)
		return info.Mode()
	}
	require.NoError(t, os.Symlink("target", link))
	require.NoError(t, os.WriteFile(plain, nil, 0o666))
	require.NoError(t, files.Write(t.Context(), link, emit("first")))
	assert.Equal(t, mode(plain), mode(target), "a new file follows the umask")

	require.NoError(t, os.Chmod(target, 0o751))
	require.NoError(t, files.Write(t.Context(), link, emit("second")))
	assert.Equal(t, "second", contents(t, target))
	assert.Equal(t, os.FileMode(0o751), mode(target))
	assert.Equal(t, os.ModeSymlink, mode(link).Type())

	loop := filepath.Join(dir, "loop")
	require.NoError(t, os.Symlink("loop", loop))
	require.ErrorContains(t, files.Write(t.Context(), loop, emit("")), "too many levels")
	assert.ErrorIs(t, files.Write(t.Context(), dir, emit("")), syscall.EISDIR)
}

func TestWriteToDevicesAndOpenFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's devices")
	}
	require.ErrorIs(t, files.Write(t.Context(), "/dev/full", emit("x")), syscall.ENOSPC)

	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	require.NoError(t, emit("first ")(f))
	require.NoError(t, files.Write(t.Context(), fmt.Sprintf("/dev/fd/%d", f.Fd()), emit("second")))
	require.NoError(t, f.Close())
	assert.Equal(t, "first second", contents(t, f.Name()))
}

func BenchmarkRead(b *testing.B) {
	path := filepath.Join(b.TempDir(), "in")
	require.NoError(b, os.WriteFile(path, make([]byte, 11<<20), 0o600))
	b.ReportAllocs()
	for b.Loop() {
		_, err := files.Read(path)
		require.NoError(b, err)
	}
}
