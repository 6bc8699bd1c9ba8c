package job

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/demo"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// faulty is a folder with faults that a real one will not show on request.
type faulty struct {
	store.Store
	// unreachable ends the names that cannot be opened, and cut those that break while they are read.
	unreachable, cut, readOnly string
	// room, if set, is how many runs the volume holds.
	room int
}

var errUnavailable = errors.New("503 Slow Down")

func (f *faulty) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	switch {
	case f.unreachable != "" && strings.HasSuffix(name, f.unreachable):
		return nil, errUnavailable
	case f.cut != "" && strings.HasSuffix(name, f.cut):
		return io.NopCloser(iotest.ErrReader(errUnavailable)), nil
	}
	return f.Store.Open(ctx, name)
}

func (f *faulty) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	switch {
	case f.readOnly != "" && strings.HasPrefix(name, f.readOnly):
		return errUnavailable
	case f.room > 0 && strings.HasSuffix(name, ".md") && len(f.files("2*/report.md")) >= f.room && !strings.HasPrefix(name, "latest"):
		return syscall.ENOSPC
	}
	return f.Store.Put(ctx, name, fill)
}

func (f *faulty) files(pattern string) []string {
	names, _ := filepath.Glob(f.Locate(pattern)) // The patterns are valid.
	return names
}

// nightly returns a job that has run three times.
func nightly(t *testing.T) (*Job, *faulty) {
	t.Helper()
	folder, err := store.At(t.TempDir(), store.Options{})
	files, now := &faulty{Store: folder}, time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC)
	j := &Job{
		Archive: archive.Archive{Store: files}, Keep: archive.Retention{Count: 3}, Log: slog.New(slog.DiscardHandler),
		Formats: []render.Format{render.CSV, render.Markdown},
		Options: func(context.Context) (report.Options, []byte, error) { return report.Options{}, nil, nil },
		Read: func(ctx context.Context, _ *report.Options) (*snapshot.Snapshot, error) {
			now = now.Add(24 * time.Hour)
			return collect.Files(ctx, demo.Files(), collect.FileOptions{})
		},
		Now: func() time.Time { return now },
	}
	for i := 0; i < 3 && err == nil; i++ {
		_, err = j.Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return j, files
}

func TestALastRunThatCannotBeFetchedFailsTheRunAndChangesNothing(t *testing.T) {
	j, files := nightly(t)
	before := files.files("*/*")
	for _, name := range []string{"history.json.gz", "audit.snapshot", "run.json"} {
		for _, fault := range []*string{&files.unreachable, &files.cut} {
			*fault = name
			if _, err := j.Run(t.Context()); !errors.Is(err, errUnavailable) || !slices.Equal(files.files("*/*"), before) {
				t.Errorf("%s gave %v, and left %v", name, err, files.files("*"))
			}
			*fault = ""
		}
	}
	if r, err := j.Run(t.Context()); err != nil || len(r.History.Trend) != 4 || r.Counts.New != 0 {
		t.Errorf("afterwards: %+v, %v", r, err)
	}
}

func TestAFaultInUpdatingLatestFailsTheRun(t *testing.T) {
	j, files := nightly(t)
	for fault, name := range map[*string]string{&files.readOnly: "latest/report.md", &files.unreachable: "latest/run.json",
		&files.cut: "report.csv"} {
		*fault = name
		if _, err := j.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "latest was not updated") {
			t.Errorf("%s gave %v", name, err)
		}
		*fault = ""
	}
}

func TestAFullVolumeRecoversWithinRetention(t *testing.T) {
	j, files := nightly(t)
	files.room = 3
	if r, err := j.Run(t.Context()); err != nil || len(r.History.Trend) != 4 || len(files.files("2*")) != 3 {
		t.Fatalf("%v, with %v", err, files.files("*"))
	}
	files.room = 1
	if _, err := j.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "keep fewer runs") || len(files.files("2*")) != 2 {
		t.Fatalf("%v, with %v", err, files.files("*"))
	}
	files.room, j.Keep.Count = 2, 1
	if r, err := j.Run(t.Context()); err != nil || len(r.History.Trend) != 5 {
		t.Errorf("with fewer runs to keep: %v", err)
	}
}
