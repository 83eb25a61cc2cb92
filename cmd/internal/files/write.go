package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// Write gives path what emit writes. A regular file is replaced whole or not at
// all, and keeps its permissions and any symbolic link to it. A device or pipe
// is written in place.
func Write(ctx context.Context, path string, emit func(io.Writer) error) error {
	target, err := followLinks(path)
	if err != nil {
		return err
	}
	// Opening the old file refuses what a plain write would: a read-only file, a folder.
	old, err := os.OpenFile(target, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(ctx, target, nil, emit)
	} else if err != nil {
		return err
	}
	info, err := old.Stat()
	if err == nil && (!info.Mode().IsRegular() || isDescriptor(target)) {
		return errors.Join(Stream(old, emit), old.Close())
	}
	if err := errors.Join(err, old.Close()); err != nil {
		return err
	}
	return replace(ctx, target, info, emit)
}

// Stream gives w what emit writes, through a buffer.
func Stream(w io.Writer, emit func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, bufferSize)
	if err := emit(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// replace writes a file beside target and moves it into place. It does not use
// atomic.WriteFile, which waits for the disk and ignores the umask.
func replace(ctx context.Context, target string, old fs.FileInfo, emit func(io.Writer) error) error {
	select {
	case <-ctx.Done(): // asking also has the command catch signals, before there is a file to remove
		return ctx.Err()
	default:
	}
	dir, _ := filepath.Split(target)
	f, err := os.OpenFile(fmt.Sprintf("%s.mirra-%x", dir, rand.Uint64()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	moved := false
	discard := func() {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
	// After an interrupt the process may exit before emit returns.
	stop := context.AfterFunc(ctx, discard)
	defer func() {
		stop()
		if !moved {
			discard()
		}
	}()

	if old != nil {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := Stream(f, emit); err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), f.Close()); err != nil {
		return err
	}
	err = atomic.ReplaceFile(f.Name(), target)
	moved = err == nil
	return err
}

// followLinks returns the file that a write to path would reach. Unlike
// filepath.EvalSymlinks it accepts a link to a file that does not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			return path, nil
		}
		if !filepath.IsAbs(next) {
			// Not Join, which would drop a ".." without following the links before it.
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return "", errors.New("too many levels of symbolic links")
}

// isDescriptor reports whether path names a file that is already open, and that
// its owner would lose sight of if it were replaced.
func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}
