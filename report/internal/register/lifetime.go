package register

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
)

// lifetime is how far back a ledger keeps what has ended. With a zero start it keeps all.
type lifetime struct{ start time.Time }

func lifetimeOf(now time.Time, life time.Duration) lifetime {
	if life == 0 {
		return lifetime{}
	}
	return lifetime{now.Add(-life)}
}

func (l lifetime) isOld(at time.Time) bool { return at.Before(l.start) }

func (l lifetime) hasEnded(c *ledger.SeenChange) bool {
	return c.Status != ledger.StatusOpen && l.isOld(c.ClosedAt)
}

// forgetEvidence drops the old readings and logs. longOpen are the objects with an old change that stays, and so needs its writes.
func (l lifetime) forgetEvidence(kept *ledger.ClusterRegister, longOpen map[snapshot.Ref]bool) {
	if l.start.IsZero() {
		return
	}
	kept.Readings = slices.DeleteFunc(kept.Readings, func(r ledger.Reading) bool { return l.isOld(r.At) })
	kept.Hours = slices.DeleteFunc(kept.Hours, func(h snapshot.LoggedHour) bool { return l.isOld(h.To) })
	kept.Flawed = slices.DeleteFunc(kept.Flawed, func(log ledger.FlawedLog) bool { return l.isOld(log.To) })
	kept.LogGaps = slices.DeleteFunc(kept.LogGaps, func(gap snapshot.LogGap) bool { return !gap.Overlaps(l.start, time.Time{}) })
	kept.Writes = slices.DeleteFunc(kept.Writes, func(w *ledger.KeptWrite) bool {
		return l.isOld(w.Time) && l.isOld(w.ClosedAt) && w.Status != ledger.StatusOpen && !longOpen[w.Object]
	})
}

// CarryAbsent hands on the register of a context that a run did not have.
func CarryAbsent(next *ledger.Ledger, kept *ledger.ClusterRegister, now time.Time, life time.Duration) {
	l, longOpen := lifetimeOf(now, life), map[snapshot.Ref]bool{}
	kept.Seen = slices.DeleteFunc(kept.Seen, l.hasEnded)
	for _, change := range kept.Seen {
		if l.isOld(change.Time) {
			longOpen[change.Ref()] = true
		}
	}
	l.forgetEvidence(kept, longOpen)
	if life == 0 || len(kept.Readings) > 0 { // Otherwise no one will see its changes close.
		ledger.PutCluster(next, kept)
	}
}
