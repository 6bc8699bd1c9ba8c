// Package atomicfile writes files that are whole or absent.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const pendingPrefix = ".fluxaudit-pending-"

// IsPending reports whether a file name is that of a write which has not finished, or never will.
func IsPending(name string) bool { return strings.HasPrefix(filepath.Base(name), pendingPrefix) }

// Write fills a file beside path and then renames it. On any error, and if ctx ends, path is as it was.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if err := write(ctx, path, fill); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // The temporary name would only puzzle.
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	existing, err := os.Stat(path)
	if err == nil && !existing.Mode().IsRegular() {
		return writeInPlace(ctx, path, fill)
	}
	pending := filepath.Join(filepath.Dir(path), pendingPrefix+rand.Text())
	file, err := os.OpenFile(pending, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if existing != nil {
		_ = file.Chmod(existing.Mode().Perm()) // Some volumes have no modes to keep.
	}
	if err = fill(Until(ctx, file)); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(pending, path)
	}
	if err != nil {
		_ = os.Remove(pending) // The first error is the one to report.
	}
	return err
}

// writeInPlace serves a pipe or a device, which a rename would replace.
func writeInPlace(ctx context.Context, path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(Until(ctx, file)), file.Close())
}

// Until returns a writer that fails once ctx has ended.
func Until(ctx context.Context, w io.Writer) io.Writer { return until{ctx.Err, w} }

type until struct {
	ended func() error
	io.Writer
}

// copyStep is how much is copied between two looks at the context.
const copyStep = 16 << 20

// ReadFrom lets the kernel copy one file to another.
func (u until) ReadFrom(r io.Reader) (total int64, err error) {
	for n := int64(copyStep); n == copyStep && err == nil; total += n {
		n, err = 0, u.ended()
		if err == nil {
			n, err = io.Copy(u.Writer, io.LimitReader(r, copyStep))
		}
	}
	return total, err
}

func (u until) Write(p []byte) (int, error) {
	if err := u.ended(); err != nil {
		return 0, err
	}
	return u.Writer.Write(p)
}
