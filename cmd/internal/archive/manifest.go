package archive

import (
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// manifest commits a run.
type manifest struct {
	Format   int    `json:"format"`
	ID       string `json:"id"`
	Complete bool   `json:"complete"`
	// LastComplete is the time of the last run with no gap, this one included.
	LastComplete time.Time `json:"lastComplete,omitzero"`
	Files        []string  `json:"files"`
}

const largestManifest = 16 << 20

var (
	errNewerFormat = errors.New("it was written by a newer fluxaudit")
	errNoManifest  = errors.New("it is not a run's manifest")
)

func (a Archive) manifestOf(ctx context.Context, folder string) (m manifest, err error) {
	err = a.read(ctx, path.Join(folder, ManifestFile), func(r io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(r, largestManifest))
		if err != nil {
			return err
		}
		switch err := json.Unmarshal(text, &m); {
		case m.Format > formatVersion:
			return errNewerFormat
		case err != nil || m.Format < 1 || !runID.MatchString(m.ID) || slices.ContainsFunc(m.Files, func(name string) bool { return !isOwn(name) }):
			return errNoManifest
		}
		return nil
	})
	return m, err
}

// ownName matches the names that a run writes, and so the only ones that are ever removed.
var ownName = regexp.MustCompile(`^(` + ReportStem +
	`(-[\w.-]+)?\.(csv|xlsx|md|json)|audit\.snapshot|carried\.snapshot|history\.json\.gz|run\.json)$`)

func isOwn(name string) bool { return ownName.MatchString(name) }

func (m manifest) write(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), m)
}
