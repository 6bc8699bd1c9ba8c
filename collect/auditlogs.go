package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/auditlog"
	"github.com/fluxaudit/fluxaudit/collect/internal/input"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// AuditLogOptions are for a run that is one of many.
type AuditLogOptions struct {
	// PassOver makes a gap even of a mistake: a lone cluster's log that is not there or is something else, or a log of no context that was read.
	PassOver bool
	// Archived, if set, returns the test of whether an earlier run has kept a write in that context, or nil. Those do not count toward the limit.
	Archived func(*snapshot.Context) func(snapshot.LoggedWrite) bool
}

// AddAuditLogs finds the users behind the snapshot's entries. A file needs a Context unless the snapshot has only one.
// What cannot be read of a log is one of its Gaps.
func AddAuditLogs(ctx context.Context, snap *snapshot.Snapshot, files []File) error {
	return AuditLogOptions{}.Add(ctx, snap, files)
}

// Add is AddAuditLogs with options.
func (o AuditLogOptions) Add(ctx context.Context, snap *snapshot.Snapshot, files []File) error {
	logs, err := o.byContext(snap, files)
	if err != nil {
		return err
	}
	var names []string
	for _, cluster := range snap.Contexts {
		names = append(names, cluster.Name)
	}
	for i, cluster := range snap.Contexts {
		if logs[cluster] == nil {
			continue
		}
		mistake := o.read(ctx, cluster, logs[cluster], slices.Delete(slices.Clone(names), i, i+1))
		if ctx.Err() != nil || mistake != nil && !o.PassOver && len(snap.Contexts) == 1 {
			return cmp.Or(ctx.Err(), mistake)
		}
	}
	return nil
}

func (o AuditLogOptions) byContext(snap *snapshot.Snapshot, files []File) (map[*snapshot.Context][]File, error) {
	logs, read := map[*snapshot.Context][]File{}, len(snap.Contexts)
	for _, file := range files {
		i := slices.IndexFunc(snap.Contexts, func(c *snapshot.Context) bool { return c.Name == file.Context || file.Context == "" && read == 1 })
		switch {
		case i >= 0:
			logs[snap.Contexts[i]] = append(logs[snap.Contexts[i]], file)
		case snap.Shard != nil && slices.Contains(snap.Shard.Fleet, file.Context): // Another shard's.
		case o.PassOver && file.Context != "":
			absent := &snapshot.Context{Name: file.Context, Origin: snapshot.Live, Failure: "it has an audit log, and is not in this run's input"}
			snap.Contexts, logs[absent] = append(snap.Contexts, absent), []File{file}
		default:
			return nil, fmt.Errorf("%s: say which of the contexts that were read it belongs to, as CONTEXT=PATH", file.Path)
		}
	}
	return logs, nil
}

// read gives a context its log. It returns the first of the gaps that comes of naming the wrong file, and not of damage.
func (o AuditLogOptions) read(ctx context.Context, cluster *snapshot.Context, files []File, others []string) (mistake error) {
	var isArchived func(snapshot.LoggedWrite) bool
	if o.Archived != nil {
		isArchived = o.Archived(cluster)
	}
	matcher := auditlog.NewMatcher(cluster, isArchived)
	var passedOver error
	for _, file := range files {
		err := file.read(ctx, func(text *input.Text) error { return matcher.Read(file.Path, text) })
		isOther := errors.Is(err, auditlog.ErrNoEvents)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isOther && file.InFolder:
			passedOver = cmp.Or(passedOver, err)
		case err != nil:
			matcher.Miss(file.Path, err.Error())
		}
		if !file.InFolder && (isOther || errors.Is(err, fs.ErrNotExist)) {
			mistake = cmp.Or(mistake, err)
		}
	}
	mistake = cmp.Or(mistake, matcher.Finish(others))
	switch log := cluster.AuditLog; {
	case log.Events+len(log.Gaps) > 0:
	case len(log.OtherClusters) > 0:
		log.Gaps = []snapshot.LogGap{{Reason: files[0].Path + ": it holds only other clusters' events"}}
	case passedOver != nil:
		log.Gaps, mistake = []snapshot.LogGap{{Reason: passedOver.Error()}}, passedOver
	}
	return mistake
}
