package archive

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
)

// Manifest commits a run.
type Manifest struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Sequence is one more than that of the run it was compared with. It orders runs even if a clock was wrong.
	Sequence int  `json:"sequence,omitzero"`
	Complete bool `json:"complete"`
	// LastComplete is the time of the last run with no gap, this one included.
	LastComplete time.Time `json:"lastComplete,omitzero"`
	Files        []string  `json:"files"`
	// SHA256 has the digest of each file, by name.
	SHA256 map[string]string `json:"sha256,omitempty"`
	// Follows names the run that was the newest when this one began, and then any others whose state it took over.
	Follows []Link `json:"follows,omitempty"`
	// Keep and KeepFor are the run's retention, which accounts for the runs that it removed.
	Keep    int   `json:"keep,omitzero"`
	KeepFor int64 `json:"keepForSeconds,omitzero"`
	// KeepRowsFor is how long its register keeps a row that has ended.
	KeepRowsFor int64 `json:"keepRowsForSeconds,omitzero"`
	// Retries is set if the run before it did not finish.
	Retries bool `json:"retries,omitzero"`
	// SignedSince is set in a signed run. All that it took from earlier runs has been signed since then.
	SignedSince time.Time `json:"signedSince,omitzero"`
	// Version and Arguments say how the run was made.
	Version   string   `json:"version,omitempty"`
	Arguments []string `json:"arguments,omitempty"`

	// text is the manifest's own file, and digest its SHA-256.
	text, digest string
}

// Link names a run, and the digest of its manifest.
type Link struct {
	ID       string `json:"id"`
	Sequence int    `json:"sequence,omitzero"`
	// SHA256 is empty if that manifest was damaged or gone.
	SHA256 string `json:"sha256"`
}

const largestManifest = 16 << 20

var (
	errNewerFormat = errors.New("it was written by a newer fluxaudit")
	errNoManifest  = errors.New("it is not a run's manifest")
)

// ManifestOf reads the manifest of a run, or of latest.
func (a Archive) ManifestOf(ctx context.Context, folder string) (m Manifest, err error) {
	err = a.read(ctx, path.Join(folder, ManifestFile), func(r io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(r, largestManifest))
		if err != nil {
			return err
		}
		err = json.Unmarshal(text, &m)
		m.text, m.digest = string(text), fmt.Sprintf("%x", sha256.Sum256(text))
		switch {
		case m.Format > formatVersion:
			return errNewerFormat
		case err != nil || m.Format < 1 || !runID.MatchString(m.ID) || folder != latestFolder && folder != m.ID ||
			slices.ContainsFunc(m.Files, func(name string) bool { return !plainName.MatchString(name) }):
			return errNoManifest
		}
		return nil
	})
	if err != nil {
		return Manifest{}, err
	}
	return m, nil
}

// plainName matches the names that a manifest may list: any format's, in the run's own folder.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

// isOwn reports whether a run writes files of that name. It decides what is removed of a run that has no manifest.
func isOwn(name string) bool {
	if _, isFormat := output.FormatOfFile(name); isFormat && (strings.HasPrefix(name, ReportStem+".") || strings.HasPrefix(name, ReportStem+"-")) {
		return true
	}
	return slices.Contains([]string{SnapshotFile, CarriedFile, HistoryFile, RegisterFile, ConfigFile, ManifestFile, signatureFile}, name)
}

// isBesideManifest reports whether a file is a run's own, although its manifest cannot list it.
func isBesideManifest(name string) bool {
	return name == unfinishedFile || name == signatureFile || atomicfile.IsPending(name)
}

func (m Manifest) marshal() []byte {
	text, _ := json.Marshal(m, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true)) // Its types all encode.
	return append(text, '\n')
}
