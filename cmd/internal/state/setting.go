package state

import (
	"context"
	"io"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/report"
)

// Setting is what a run was judged with, beside its snapshot.
type Setting struct {
	Arguments []string
	Retries   bool
	// Config is the text of its configuration, if it had one.
	Config []byte
	// Past is that of the run before it. Partial is set if that run is gone, and what this one handed on stands in for it.
	Past    *Past
	Partial bool
}

// SettingOf returns the setting of the run in a folder of the archive, which may be latest.
func SettingOf(ctx context.Context, files archive.Archive, folder string, now time.Time) (Setting, error) {
	m, err := files.ManifestOf(ctx, folder)
	if err != nil {
		return Setting{}, err
	}
	own, reader := archive.Run{Manifest: m}, &archive.Reader{Archive: files}
	setting := Setting{Arguments: m.Arguments, Retries: m.Retries}
	if setting.Config, err = configOf(ctx, reader, own); err != nil {
		return setting, err
	}
	if m.Format > 1 && len(m.Follows) == 0 {
		setting.Past = &Past{History: &report.History{}} // It was the first.
		return setting, nil
	}
	runs, err := files.Runs(ctx, now)
	if err != nil {
		return setting, err
	}
	if before := runBefore(runs, own); before != nil {
		setting.Past, err = pastOf(ctx, reader, *before)
	}
	if setting.Past == nil && err == nil && m.Format > 1 {
		setting.Partial = true
		setting.Past, err = pastOf(ctx, reader, own)
	}
	return setting, err
}

func configOf(ctx context.Context, files *archive.Reader, run archive.Run) (text []byte, err error) {
	if !run.Has(archive.ConfigFile) {
		return nil, nil
	}
	sound, err := files.Read(ctx, run, archive.ConfigFile, func(r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	if !sound && err == nil {
		err = files.Damaged[0].Err
	}
	return text, err
}

// runBefore returns the run that another was compared with, or nil.
func runBefore(runs archive.Runs, own archive.Run) *archive.Run {
	i := runs.Index(own.ID) + 1 // A run of format 1 names none.
	if len(own.Follows) > 0 {
		i = runs.Index(own.Follows[0].ID)
	} else if i == 0 {
		return nil
	}
	if i < 0 || i >= len(runs) {
		return nil
	}
	return &runs[i]
}
