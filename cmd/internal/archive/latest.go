package archive

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// publish copies the newest run to latest, again and again until no newer one has finished meanwhile.
func (a Archive) publish(ctx context.Context, now time.Time) error {
	var published string
	var failure error
	for {
		newest, err := a.newest(ctx, now)
		if err != nil {
			return err
		}
		if newest.ID == published {
			return failure
		}
		published, failure = newest.ID, a.copyToLatest(ctx, newest)
	}
}

func (a Archive) newest(ctx context.Context, now time.Time) (Run, error) {
	// A newer run may remove all that was listed.
	for range 3 {
		folders, err := a.folders(ctx, now)
		if err != nil {
			return Run{}, err
		}
		for run := range folders {
			if run.Err == nil || mayPass(run.Err) {
				return run, run.Err
			}
		}
	}
	return Run{}, errors.New("the run that was just stored cannot be read back")
}

// copyToLatest copies the state too, so that one damaged file costs nothing even if only one run is kept.
func (a Archive) copyToLatest(ctx context.Context, run Run) error {
	before, err := a.ManifestOf(ctx, latestFolder) // If it is damaged, nothing there is known to be ours.
	if mayPass(err) {
		return err
	}
	var copies errgroup.Group
	copies.SetLimit(filesAtOnce)
	for _, name := range run.copiedFiles() {
		copies.Go(func() error { return a.copyFile(ctx, run.ID, name) })
	}
	if err := copies.Wait(); err != nil {
		return err
	}
	for _, name := range before.copiedFiles() {
		if !slices.Contains(run.copiedFiles(), name) {
			_ = a.Remove(ctx, path.Join(latestFolder, name)) // A bucket may refuse deletes. The manifest tells which files count.
		}
	}
	return a.copyFile(ctx, run.ID, ManifestFile)
}

func (m Manifest) copiedFiles() []string {
	if m.SignedSince.IsZero() {
		return m.Files
	}
	return append(slices.Clip(m.Files), signatureFile)
}

func (a Archive) copyFile(ctx context.Context, id, name string) error {
	return a.Put(ctx, path.Join(latestFolder, name), func(w io.Writer) error {
		file, err := a.Open(ctx, path.Join(id, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(w, file)
		return errors.Join(err, file.Close())
	})
}
