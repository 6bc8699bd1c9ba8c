package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// Lineage is how a new run stands to the earlier ones.
type Lineage struct {
	// These are as in the Manifest.
	Sequence     int
	Follows      []Link
	LastComplete time.Time
	SignedSince  time.Time
	Retries      bool
	// Supersedes has the runs whose rows the new run holds too. Retention removes no other.
	Supersedes map[string]bool
}

// Plan is what is known of a run before it begins.
type Plan struct {
	Lineage
	At        time.Time
	Keep      Retention
	Version   string
	Arguments []string
	// Keys sign the run, unless they are nil.
	Keys *Keys
}

// Writer stores the files of one run.
type Writer struct {
	archive             Archive
	plan                Plan
	manifest            Manifest
	committed, madeRoom bool
}

// Begin starts a run. If the volume is full, it first removes what retention would remove after this run.
func (a Archive) Begin(plan Plan) *Writer {
	return &Writer{archive: a, plan: plan, manifest: Manifest{
		Format: formatVersion, ID: Stamp(plan.At) + "-" + strings.ToLower(rand.Text()[:4]),
		Sequence: plan.Sequence, Follows: plan.Follows, LastComplete: plan.LastComplete, Retries: plan.Retries, SHA256: map[string]string{},
		Keep: plan.Keep.Count, KeepFor: int64(plan.Keep.Age / time.Second), KeepRowsFor: int64(plan.Keep.Rows / time.Second),
		Version: plan.Version, Arguments: plan.Arguments,
	}}
}

// Manifest returns the run's manifest as it is so far.
func (w *Writer) Manifest() Manifest { return w.manifest }

// ID names the run's folder.
func (w *Writer) ID() string { return w.manifest.ID }

// whenFull does a write again after making room, if the volume was full.
func (w *Writer) whenFull(ctx context.Context, write func() error) error {
	isFull := func(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
	err := write()
	if isFull(err) && !w.madeRoom {
		w.madeRoom = true
		_, err = w.Prune(ctx)
		err = cmp.Or(err, write())
	}
	if isFull(err) {
		return fmt.Errorf("%w; keep fewer runs, or make the volume larger", err)
	}
	return err
}

// Put adds a file, of which the first must be the snapshot. fill may be called more than once.
func (w *Writer) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	return w.PutAll(ctx, File{name, fill})
}

// File is a file of a run. Fill may be called more than once, and beside another file's.
type File struct {
	Name string
	Fill func(io.Writer) error
}

// filesAtOnce lets one file be made while another waits for the store. Each takes some memory.
const filesAtOnce = 6

// PutAll adds several files.
func (w *Writer) PutAll(ctx context.Context, files ...File) error {
	sums := make([]string, len(files))
	err := w.whenFull(ctx, func() error {
		writers, ctx := errgroup.WithContext(ctx)
		writers.SetLimit(filesAtOnce)
		for i, file := range files {
			writers.Go(func() error {
				return w.archive.Put(ctx, path.Join(w.ID(), file.Name), func(out io.Writer) error {
					sum := sha256.New()
					err := file.Fill(io.MultiWriter(out, sum))
					sums[i] = hex.EncodeToString(sum.Sum(nil))
					return err
				})
			})
		}
		return writers.Wait()
	})
	for i, file := range files {
		w.manifest.Files, w.manifest.SHA256[file.Name] = append(w.manifest.Files, file.Name), sums[i]
	}
	return err
}

// Commit writes the manifest, from which moment the run counts.
func (w *Writer) Commit(ctx context.Context, complete bool) error {
	m := w.manifest
	m.Complete = complete
	if complete {
		m.LastComplete = w.plan.At.UTC()
	}
	if w.plan.Keys != nil {
		m.SignedSince = cmp.Or(w.plan.SignedSince, w.plan.At.UTC())
	}
	err := w.whenFull(ctx, func() error { return w.putManifest(ctx, m.marshal()) })
	if err == nil {
		w.manifest, w.committed, w.madeRoom = m, true, false
	}
	return err
}

func (w *Writer) putManifest(ctx context.Context, text []byte) error {
	if err := store.WriteFile(ctx, w.archive, path.Join(w.ID(), unfinishedFile), nil); err != nil {
		return err
	}
	if w.plan.Keys != nil {
		signature, err := w.plan.Keys.sign(text)
		if err == nil {
			err = store.WriteFile(ctx, w.archive, path.Join(w.ID(), signatureFile), signature)
		}
		if err != nil {
			return err
		}
	}
	return store.WriteFile(ctx, w.archive, path.Join(w.ID(), ManifestFile), text)
}

// Publish copies the run to latest, unless a newer one has finished.
func (w *Writer) Publish(ctx context.Context) error {
	if err := w.whenFull(ctx, func() error { return w.archive.publish(ctx, w.plan.At) }); err != nil {
		return fmt.Errorf("the run is archived, but %s was not updated: %w", w.archive.Locate(latestFolder), err)
	}
	return nil
}

// Abandon removes a run that was not committed.
func (w *Writer) Abandon(ctx context.Context) {
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_ = w.archive.removeRun(cleanup, w.ID(), nil) // What is left is ignored, and a later run removes it.
}
