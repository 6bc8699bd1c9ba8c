package store

import (
	"context"
	"errors"
	"io"
	"path"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
)

// ReadFile returns a small file's content.
func ReadFile(ctx context.Context, s Store, name string) ([]byte, error) {
	file, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(file)
	return text, errors.Join(err, file.Close())
}

// WriteFile stores a small file.
func WriteFile(ctx context.Context, s Store, name string, text []byte) error {
	return s.Put(ctx, name, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// Discard removes a file or, in a bucket that refuses deletes, replaces it with a text that makes it harmless.
func Discard(ctx context.Context, s Store, name, harmless string) error {
	if s.Remove(ctx, name) == nil {
		return nil
	}
	return WriteFile(ctx, s, name, []byte(harmless))
}

// Sweep removes the pending files that killed writers left in a folder. A writer that is still at work starts again.
func Sweep(ctx context.Context, s Store, folder string) error {
	names, _, err := s.List(ctx, folder)
	for _, name := range names {
		if atomicfile.IsPending(name) {
			err = errors.Join(err, s.Remove(ctx, path.Join(folder, name)))
		}
	}
	return err
}
