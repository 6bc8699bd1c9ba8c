package state

import (
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// read returns nil, and no error, if the file is damaged or gone.
func read[T any](ctx context.Context, files *archive.Reader, run archive.Run, name string, parse func(io.Reader) (*T, error)) (*T, error) {
	var value *T
	sound, err := files.Read(ctx, run, name, func(r io.Reader) (err error) {
		value, err = parse(r)
		return err
	})
	if !sound {
		return nil, err
	}
	return value, err
}

func readSnapshot(ctx context.Context, files *archive.Reader, run archive.Run, name string, pool *snapshot.Pool) (*snapshot.Snapshot, error) {
	return read(ctx, files, run, name, func(r io.Reader) (*snapshot.Snapshot, error) { return snapshot.Read(r, pool) })
}

func parseHistory(r io.Reader) (*report.History, error) {
	history := new(report.History)
	unpacked, err := gzip.NewReader(r)
	if err != nil || json.UnmarshalRead(unpacked, history, jsontext.AllowDuplicateNames(true)) != nil {
		return nil, errors.New("it is not a whole history")
	}
	return history, nil
}

func parseLedger(r io.Reader) (*report.Ledger, error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	return report.ReadLedger(unpacked)
}

func gzipped(name string, level int, fill func(io.Writer) error) archive.File {
	return archive.File{Name: name, Fill: func(out io.Writer) error {
		packed, _ := gzip.NewWriterLevel(out, level) // The level is valid.
		return errors.Join(fill(packed), packed.Close())
	}}
}

// PutSnapshot stores a run's reading, which is the next run's baseline.
func PutSnapshot(ctx context.Context, w *archive.Writer, snap *snapshot.Snapshot) error {
	return w.Put(ctx, archive.SnapshotFile, func(out io.Writer) error { return snapshot.Write(out, snap) })
}
