// Package attribution keeps the users behind managedFields entries, from one reading to the next.
package attribution

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Set gives an object its users, if there are any.
func Set(object *snapshot.Object, attributions []snapshot.Attribution) {
	if attributions == nil {
		return
	}
	slices.SortFunc(attributions, func(a, b snapshot.Attribution) int {
		return cmp.Or(a.Entry-b.Entry, strings.Compare(a.User, b.User), strings.Compare(a.Client, b.Client))
	})
	detail := object.Details()
	detail.Attributions = attributions
	object.Detail = &detail
}

// Inherit gives entries the users that a baseline knew, so that a name outlasts the log that held it. The baseline may be nil.
func Inherit(snap, baseline *snapshot.Snapshot) {
	if baseline == nil {
		return
	}
	for now, then := range snapshot.Counterparts(snap.Contexts, baseline.Contexts) {
		for _, before := range then.Objects {
			if before.Detail == nil || before.Detail.Attributions == nil {
				continue
			}
			if object := now.Find(before.Ref()); object != nil && object.Created == before.Created {
				Set(object, inherited(now, object, before))
			}
		}
	}
}

func inherited(now *snapshot.Context, object, before *snapshot.Object) []snapshot.Attribution {
	known := object.Details().Attributions
	all := slices.Clone(known)
	for _, by := range before.Detail.Attributions {
		old := before.Entries[by.Entry]
		by.Entry = slices.IndexFunc(object.Entries, func(e snapshot.Entry) bool { return *e.Writer == *old.Writer })
		if by.Entry < 0 || slices.ContainsFunc(all, func(a snapshot.Attribution) bool { return a.Entry == by.Entry && a.User == by.User }) {
			continue
		}
		entry := object.Entries[by.Entry]
		named := slices.ContainsFunc(known, func(a snapshot.Attribution) bool { return a.Entry == by.Entry })
		switch unchanged := entry.Time == old.Time && (entry.Time != 0 || !named && !wasWrittenAgain(now, object, entry, by)); {
		case unchanged && (!named || by.Earlier):
			all = append(all, by)
		case !unchanged && named && keepsSomeOf(entry, old):
			by.Earlier = true
			all = append(all, by)
		}
	}
	return all
}

// wasWrittenAgain is for an entry with no time, of which only the log shows a later write.
func wasWrittenAgain(now *snapshot.Context, object *snapshot.Object, entry snapshot.Entry, by snapshot.Attribution) bool {
	return slices.ContainsFunc(now.AuditLog.WritesTo(object.Ref()), func(w snapshot.LoggedWrite) bool {
		return w.WroteAs(*entry.Writer) && w.Time.Unix() > int64(by.Time)
	})
}

// keepsSomeOf reports whether the entry's latest write added a field, and left one that it had before.
func keepsSomeOf(entry, old snapshot.Entry) bool {
	kept, gained := false, false
	for field := range entry.Fields.Leaves() {
		had := old.Fields.HasLeaf(field)
		kept, gained = kept || had, gained || !had
	}
	return kept && gained
}
