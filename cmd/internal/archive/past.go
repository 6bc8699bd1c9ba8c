package archive

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// carryFor is how long a cluster that is not read keeps its baseline.
const carryFor = 90 * 24 * time.Hour

// Past is what the newest sound run hands to the next.
type Past struct {
	// Baseline holds each cluster as it was last read. It is nil before the first run.
	Baseline     *snapshot.Snapshot
	History      *report.History
	LastComplete time.Time
	// Damaged says why each newer run was passed over.
	Damaged []Damage
}

// Damage is a run that could not be read.
type Damage struct {
	Run string
	Err error
}

// Recall loads the newest run that can be read whole.
func (a Archive) Recall(ctx context.Context) (*Past, error) {
	ids, err := a.runs(ctx)
	if err != nil {
		return nil, err
	}
	var damaged []Damage
	for _, id := range ids {
		m, err := a.manifestOf(ctx, id)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was killed, or is still running.
		}
		var past *Past
		if err == nil {
			past, err = a.load(ctx, id, m)
		}
		if err == nil {
			past.Damaged = damaged
			return past, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		damaged = append(damaged, Damage{id, err})
	}
	return &Past{History: &report.History{}, Damaged: damaged}, nil
}

func (a Archive) load(ctx context.Context, id string, m manifest) (*Past, error) {
	past := &Past{Baseline: &snapshot.Snapshot{}, History: &report.History{}, LastComplete: m.LastComplete}
	names := []string{SnapshotFile}
	if slices.Contains(m.Files, carriedFile) {
		names = append(names, carriedFile)
	}
	var pool snapshot.Pool
	for _, name := range names {
		err := a.read(ctx, path.Join(id, name), func(r io.Reader) error {
			stored, err := snapshot.Read(r, &pool)
			if err == nil {
				read := slices.DeleteFunc(stored.Contexts, func(c *snapshot.Context) bool { return c.Failure != "" })
				past.Baseline.TakenAt = stored.TakenAt
				past.Baseline.Contexts = append(past.Baseline.Contexts, read...)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return past, a.read(ctx, path.Join(id, historyFile), func(r io.Reader) error {
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		return json.UnmarshalRead(unpacked, past.History)
	})
}

// carry returns the baseline's clusters that were not read this time. They travel with each run, so retention cannot lose them.
func (p *Past) carry(now *snapshot.Snapshot) *snapshot.Snapshot {
	carried := &snapshot.Snapshot{TakenAt: now.TakenAt}
	if p.Baseline == nil {
		return carried
	}
	for _, then := range p.Baseline.Contexts {
		read := slices.ContainsFunc(now.Contexts, func(c *snapshot.Context) bool {
			return c.Failure == "" && (c.Name == then.Name || c.SameCluster(then))
		})
		if !read && now.TakenAt.Sub(then.ReadAt) < carryFor {
			carried.Contexts = append(carried.Contexts, then)
		}
	}
	return carried
}
