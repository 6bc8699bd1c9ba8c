package state

import (
	"context"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// Past is a baseline and the history that goes with it.
type Past struct {
	// Baseline holds each cluster as it was last read. It is nil before the first run.
	Baseline *snapshot.Snapshot
	History  *report.History

	// unread names the clusters that the last run expected and could not read.
	unread []string
	// carriedSince is, by context, when the oldest of the baseline's carried objects was read.
	carriedSince map[string]time.Time
}

// newestPast returns the past of the newest run that has it sound, and that run.
func newestPast(ctx context.Context, files *archive.Reader, runs archive.Runs) (Past, archive.Run, error) {
	for _, run := range runs {
		if past, err := pastOf(ctx, files, run); err != nil {
			return Past{}, run, err
		} else if past != nil {
			return *past, run, nil
		}
	}
	return Past{History: &report.History{}}, archive.Run{}, nil
}

// pastOf returns nil if a part of it is damaged.
func pastOf(ctx context.Context, files *archive.Reader, run archive.Run) (*Past, error) {
	history, err := read(ctx, files, run, archive.HistoryFile, parseHistory)
	if history == nil {
		return nil, err
	}
	past := &Past{Baseline: &snapshot.Snapshot{}, History: history, carriedSince: map[string]time.Time{}}
	names := []string{archive.SnapshotFile}
	if run.Has(archive.CarriedFile) {
		names = append(names, archive.CarriedFile)
	}
	var pool snapshot.Pool
	for _, name := range names {
		stored, err := readSnapshot(ctx, files, run, name, &pool)
		if stored == nil {
			return nil, err
		}
		past.add(stored)
	}
	return past, nil
}

// add puts a stored snapshot's contexts in the baseline. A second one of a name holds the objects that were carried for it.
func (p *Past) add(stored *snapshot.Snapshot) {
	p.Baseline.TakenAt = stored.TakenAt
	for _, context := range stored.Contexts {
		i := slices.IndexFunc(p.Baseline.Contexts, func(c *snapshot.Context) bool { return c.Name == context.Name })
		switch {
		case context.Failure != "" && context.Origin != "": // With no origin it was a file that held no cluster.
			p.unread = append(p.unread, context.Name)
		case context.Failure != "":
		case i < 0 || len(context.Objects) == 0 || !context.Objects[0].Is(snapshot.Carried):
			p.Baseline.Contexts = append(p.Baseline.Contexts, context)
		default:
			// Of two copies the carried one comes first, and is kept: the other was damaged.
			all := append(context.Objects, p.Baseline.Contexts[i].Objects...)
			slices.SortStableFunc(all, func(a, b *snapshot.Object) int { return a.Ref().Compare(b.Ref()) })
			p.Baseline.Contexts[i].Objects = slices.CompactFunc(all, func(a, b *snapshot.Object) bool { return a.Ref() == b.Ref() })
			p.carriedSince[context.Name] = context.ReadAt
		}
	}
}
