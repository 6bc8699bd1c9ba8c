package auditlog

import (
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
)

// mostWrites bounds the writes that are kept of one context's logs, beside those that are archived.
var mostWrites = 200_000

// writes keeps the writes that may be people's changes, and counts the rest by the hour.
type writes struct {
	logged []snapshot.LoggedWrite
	// fresh counts those that are not archived, and dropped spans the ones past the limit, if there are any.
	fresh   int
	dropped []snapshot.LogGap
	// byPrograms holds the latest write of each program to each object, under that write without its time.
	byPrograms map[snapshot.LoggedWrite]time.Time
	hours      map[int64]*snapshot.LoggedHour
}

func (w *writes) hourOf(e event) *snapshot.LoggedHour {
	at := e.done.UTC()
	key := at.Truncate(time.Hour).Unix()
	hour := w.hours[key]
	switch {
	case hour == nil:
		hour = &snapshot.LoggedHour{From: at, To: at}
		w.hours[key] = hour
	case at.Before(hour.From):
		hour.From = at
	case at.After(hour.To):
		hour.To = at
	}
	return hour
}

// record keeps or counts a write. known is set if the context holds or lists its object.
func (m *Matcher) record(into *matched, e event, write snapshot.LoggedWrite, known bool) {
	hour := into.hourOf(e)
	switch maker := m.managers.AuthorOf(write.User, write.Client); {
	case !e.wrote:
		hour.Refused++
	case isRoutine(e):
		hour.Routine++
	case maker == catalogue.ByController:
		hour.ByControllers++
		into.addByProgram(write, known && write.Action == snapshot.Deleted)
	case maker != catalogue.ByPerson:
		hour.ByPrograms++
		into.addByProgram(write, known)
	case m.isArchived != nil && m.isArchived(write):
		if known { // It may still be the write behind a finding.
			into.logged = append(into.logged, write)
		}
	case into.fresh < mostWrites:
		into.fresh, into.logged = into.fresh+1, append(into.logged, write)
	default:
		hour.OverLimit++
		into.drop(write.Time)
	}
}

func (w *writes) addByProgram(write snapshot.LoggedWrite, matters bool) {
	at := write.Time
	write.Time, write.ByProgram = time.Time{}, true
	if matters && at.After(w.byPrograms[write]) {
		w.byPrograms[write] = at
	}
}

func (w *writes) drop(at time.Time) {
	if w.dropped == nil {
		w.dropped = []snapshot.LogGap{{From: at, To: at}}
	}
	gap := &w.dropped[0]
	gap.Dropped++
	gap.From, gap.To = earlier(gap.From, at), later(gap.To, at)
}

// isRoutine reports whether the request changes nothing that a source could declare.
func isRoutine(e event) bool {
	switch e.target.group {
	case "authentication.k8s.io", "authorization.k8s.io", "events.k8s.io", "coordination.k8s.io":
		return true
	}
	return e.target.resource == "" || e.target.group == "" && e.target.resource == "events" ||
		!slices.Contains([]string{"", "scale", "resize", "ephemeralcontainers"}, e.subresource)
}

func (w *writes) finish(log *snapshot.AuditLog) {
	for write, at := range w.byPrograms {
		write.Time = at
		w.logged = append(w.logged, write)
	}
	slices.SortFunc(w.logged, snapshot.LoggedWrite.Compare)
	log.Logged = w.logged
	for _, key := range slices.Sorted(maps.Keys(w.hours)) {
		log.Hours = append(log.Hours, *w.hours[key])
	}
}
