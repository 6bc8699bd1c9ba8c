package collect

import (
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// clockSlack is how far ahead of ours another machine's clock may be before its times are taken for wrong.
const clockSlack = 24 * time.Hour

// redateIfFuture dates a snapshot by its newest believable time. One wrong time would otherwise expire every waiver and age.
func redateIfFuture(snap *snapshot.Snapshot, now time.Time) {
	limit := now.Add(clockSlack)
	if !snap.TakenAt.After(limit) {
		return
	}
	var newest time.Time
	for _, context := range snap.Contexts {
		if believable := newestTime(context, snapshot.Time(limit.Unix())); context.ReadAt.After(limit) && believable != 0 {
			context.Unread = append(context.Unread, snapshot.Unread{
				GroupKind: snapshot.GroupKind{Kind: "(time)"}, Resource: "times", Cause: snapshot.Skipped,
				Reason: "its newest time, " + words.Time(context.ReadAt) + ", is in the future, so the one before that dates it",
			})
			context.ReadAt = believable.UTC()
		}
		if context.ReadAt.After(newest) {
			newest = context.ReadAt
		}
	}
	snap.TakenAt = newest
}

func newestTime(context *snapshot.Context, limit snapshot.Time) (newest snapshot.Time) {
	for _, object := range context.Objects {
		newest = max(newest, object.Newest(limit))
	}
	return newest
}
