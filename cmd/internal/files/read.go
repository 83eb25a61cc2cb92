// Package files reads the commands' inputs and writes their outputs.
package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest input, in bytes.
const MaxSize = 1 << 30

// ErrTooLarge is the refusal of an input past MaxSize.
var ErrTooLarge = errors.New("larger than the limit of 1 GiB")

const bufferSize = 64 << 10

// Read returns the text of a file, as ReadAll does.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	return ReadAll(f)
}

// Resolve starts a relative name at dir, where "" is the working directory.
func Resolve(dir, name string) string {
	if dir == "" || filepath.IsAbs(name) {
		return name
	}
	// Not Join, which would drop a ".." without following the links before it.
	return dir + string(os.PathSeparator) + name
}

// Peek returns the text of a file that a compiler has named, or "" if that is no
// regular file that can be read. A relative name starts at dir.
func Peek(dir, name string) string {
	name = Resolve(dir, name)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := Read(name) // the compiler reports such a failure
	return text
}

// ReadAll returns the text of r. A byte-order mark selects UTF-8 or UTF-16 and
// is dropped; without one the bytes pass unchanged, so bitcode survives.
func ReadAll(r io.Reader) (string, error) {
	// The text is decoded on its way into the string, so it is in memory once.
	var text strings.Builder
	chunk := int64(bufferSize / 2)
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > MaxSize {
				return "", ErrTooLarge
			}
			text.Grow(int(info.Size()))
			chunk = min(bufferSize, info.Size()+512)
		}
	}
	decoder := transform.NewWriter(&text, unicode.BOMOverride(transform.Nop))
	n, err := io.CopyBuffer(decoder, io.LimitReader(r, MaxSize+1), make([]byte, chunk))
	if err != nil {
		return "", err
	}
	if n > MaxSize {
		return "", ErrTooLarge
	}
	err = decoder.Close()
	return text.String(), err
}

// Cause strips from err the system call and path, which may name a temporary
// file, and leaves the reason.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
