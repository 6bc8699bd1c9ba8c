// Package archive stores each run under its time. A run counts only once its manifest is written, which comes last,
// so no lock is needed: a run that is killed, or overlaps another, leaves every earlier one as it was.
package archive

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// The names in a run's folder.
const (
	ManifestFile = "run.json"
	SnapshotFile = "audit.snapshot"
	// ReportStem begins the name of every report.
	ReportStem  = "report"
	carriedFile = "carried.snapshot"
	historyFile = "history.json.gz"

	latestFolder  = "latest"
	formatVersion = 1
	idLayout      = "20060102T150405.000000Z"
)

// runID is a time and a few random letters, which keep apart two runs that start together.
var runID = regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z-[a-z2-7]{4}$`)

func timeOf(id string) time.Time {
	at, _ := time.Parse(idLayout, id[:len(idLayout)]) // An impossible date is older than any run.
	return at
}

// Archive is a store of runs.
type Archive struct{ store.Store }

// File is one more file of a run.
type File struct {
	Name string
	Fill func(io.Writer) error
}

// Run is what one run leaves.
type Run struct {
	At       time.Time
	Snapshot *snapshot.Snapshot
	Report   *report.Report
	Reports  iter.Seq[File]
}

// runs returns the ids of the run folders, committed or not, newest first.
func (a Archive) runs(ctx context.Context) ([]string, error) {
	_, folders, err := a.List(ctx, "")
	folders = slices.DeleteFunc(folders, func(name string) bool { return !runID.MatchString(name) })
	slices.Reverse(folders)
	return folders, err
}

func (a Archive) read(ctx context.Context, name string, use func(io.Reader) error) error {
	file, err := a.Open(ctx, name)
	if err != nil {
		return err
	}
	if err := errors.Join(use(file), file.Close()); err != nil {
		return fmt.Errorf("%s: %w", a.Locate(name), err)
	}
	return nil
}

// Save stores a run, makes it the latest unless a newer one has finished, and returns its id.
func (a Archive) Save(ctx context.Context, run Run, past *Past) (string, error) {
	m := manifest{
		Format: formatVersion, ID: run.At.UTC().Format(idLayout) + "-" + strings.ToLower(rand.Text()[:4]),
		Complete: run.Report.Complete(), LastComplete: past.LastComplete,
	}
	if m.Complete {
		m.LastComplete = run.At.UTC()
	}
	if err := a.putRun(ctx, &m, run, past.carry(run.Snapshot)); err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_ = a.removeRun(cleanup, m.ID, nil) // What is left is passed over, and removed by a later run.
		return "", err
	}
	past.LastComplete = m.LastComplete
	return m.ID, a.publish(ctx)
}

func (a Archive) putRun(ctx context.Context, m *manifest, run Run, carried *snapshot.Snapshot) error {
	own := []File{
		{SnapshotFile, func(w io.Writer) error { return snapshot.Write(w, run.Snapshot) }},
		{historyFile, func(w io.Writer) error {
			packed := gzip.NewWriter(w)
			return errors.Join(json.MarshalWrite(packed, run.Report.History, jsontext.AllowInvalidUTF8(true)), packed.Close())
		}},
	}
	if len(carried.Contexts) > 0 {
		own = append(own, File{carriedFile, func(w io.Writer) error { return snapshot.Write(w, carried) }})
	}
	for _, files := range []iter.Seq[File]{slices.Values(own), run.Reports} {
		for file := range files {
			if err := a.Put(ctx, path.Join(m.ID, file.Name), file.Fill); err != nil {
				return err
			}
			m.Files = append(m.Files, file.Name)
		}
	}
	return a.Put(ctx, path.Join(m.ID, ManifestFile), m.write)
}
