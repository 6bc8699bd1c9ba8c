package archive

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// unfinishedFile is in a run's folder, and empty, until all that follows its commit has succeeded too.
const unfinishedFile = "unfinished"

// Finish records that the run needs no retry.
func (w *Writer) Finish(ctx context.Context) error {
	return store.Discard(ctx, w.archive, path.Join(w.ID(), unfinishedFile), "finished\n")
}

// IsUnfinished reports whether a run was stored and then failed, was killed, or is still running.
func (a Archive) IsUnfinished(ctx context.Context, id string) (bool, error) {
	text, err := store.ReadFile(ctx, a, path.Join(id, unfinishedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return len(text) == 0, err
}
