package archive

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"testing"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// flaky fails to open one file, as a bucket under load may.
type flaky struct {
	store.Store
	failing string
}

func (f flaky) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name == f.failing {
		return nil, errors.New("503 Slow Down")
	}
	return f.Store.Open(ctx, name)
}

func TestRetentionSparesARunWhoseManifestItCannotJudge(t *testing.T) {
	const (
		expired  = "20260101T000000.000000Z-aaaa"
		lastGood = "20260102T000000.000000Z-aaaa"
		newer    = "20260103T000000.000000Z-aaaa"
		saved    = "20260109T000000.000000Z-aaaa"
	)
	files, err := store.At(t.TempDir(), store.S3Options{})
	for _, m := range []manifest{
		{
			Format: 1, ID: expired}, {Format: 1, ID: lastGood, Complete: true},
		{Format: formatVersion + 1, ID: newer, Files: []string{"of-a-later-format"}},
		{Format: 1, ID: saved},
	} {
		err = errors.Join(err, files.Put(t.Context(), path.Join(m.ID, ManifestFile), m.write))
	}
	if err != nil {
		t.Fatal(err)
	}
	removed, err := Archive{flaky{files, path.Join(lastGood, ManifestFile)}}.Prune(t.Context(), Retention{Count: 1}, saved)
	if err != nil || !slices.Equal(removed, []string{expired}) {
		t.Errorf("removed %v: %v", removed, err)
	}
}
