package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// instanceFile holds a name that tells this archive's metrics from another's.
const instanceFile = "instance"

// Instance returns a lasting name for the archive. Every cluster mounts its volume at the same path, so a folder gets a random one.
func (a Archive) Instance(ctx context.Context) string {
	location := a.Locate("")
	if store.IsBucket(location) {
		return location
	}
	name, err := store.ReadFile(ctx, a, instanceFile)
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(strings.ToLower(rand.Text()[:8]) + "\n")
		err = store.WriteFile(ctx, a, instanceFile, name)
	}
	if err != nil {
		return location
	}
	return strings.TrimSpace(string(name))
}
