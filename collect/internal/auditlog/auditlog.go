// Package auditlog reads Kubernetes audit events: it finds the users behind managedFields entries, and keeps people's writes.
package auditlog

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/attribution"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
)

// Matcher matches the events of any number of files, in any order, to one context's entries.
type Matcher struct {
	context  *snapshot.Context
	kinds    kinds
	listed   map[snapshot.Ref]bool
	managers *catalogue.Catalogue
	// clusters holds what each cluster's events gave, since only all of an export shows which is the context's. "" is of events that name none.
	clusters   map[string]*matched
	unreadable int
	// isArchived, if set, tells the writes that an earlier run has kept.
	isArchived func(snapshot.LoggedWrite) bool
	files      []*file
	// seen and seenRoutine hold the writes that were counted, since exports overlap.
	seen, seenRoutine map[uint64]struct{}
	seed              maphash.Seed
}

// mostRemembered bounds seenRoutine. Past it, an overlap counts controllers' writes twice.
const mostRemembered = 2 << 20

// matched is what some events gave.
type matched struct {
	writes
	log     snapshot.AuditLog
	counts  map[snapshot.WriterCount]int
	matches map[*snapshot.Object][]match
}

func newMatched() *matched {
	return &matched{
		writes: writes{byPrograms: map[snapshot.LoggedWrite]time.Time{}, hours: map[int64]*snapshot.LoggedHour{}},
		counts: map[snapshot.WriterCount]int{}, matches: map[*snapshot.Object][]match{},
	}
}

type match struct {
	snapshot.Attribution
	// closeness ranks the matches of one entry, and only the closest are kept.
	closeness int64
}

// NewMatcher prepares to match events to the context's objects. isArchived may be nil.
func NewMatcher(context *snapshot.Context, isArchived func(snapshot.LoggedWrite) bool) *Matcher {
	m := &Matcher{
		context: context, isArchived: isArchived, managers: catalogue.New(nil), clusters: map[string]*matched{"": newMatched()},
		seen: map[uint64]struct{}{}, seenRoutine: map[uint64]struct{}{}, seed: maphash.MakeSeed(),
	}
	m.kinds, m.listed = kindsOf(context)
	return m
}

func (m *Matcher) use(e event) {
	into := m.clusters[e.cluster]
	if into == nil {
		into = newMatched()
		m.clusters[e.cluster] = into
	}
	into.log.Events++
	into.cover(e.began, e.done)
	into.hourOf(e) // Any event shows that its hour is covered.
	if e.action == "" || m.isRepeated(e) {
		return
	}
	write := snapshot.LoggedWrite{
		Time: e.done.UTC(), Object: m.kinds.refOf(e.target), Action: e.action, Subresource: e.subresource, User: e.user, Client: e.client,
		Manager: e.manager,
	}
	object := m.context.Find(write.Object)
	m.record(into, e, write, object != nil || m.listed[write.Object])
	if !e.wrote || object == nil || e.action == snapshot.Deleted {
		return
	}
	counted := cmp.Or(e.manager, e.client, "unknown")
	for i, entry := range object.Entries {
		if closeness, fits := m.fit(e, entry); fits && write.WroteAs(*entry.Writer) {
			by := snapshot.Attribution{Entry: i, User: e.user, Client: e.client}
			if entry.Time == 0 {
				by.Time = snapshot.Time(e.done.Unix())
			}
			into.keep(object, match{by, closeness})
			counted = entry.Manager
		}
	}
	into.counts[snapshot.WriterCount{Manager: counted, User: e.user}]++
}

func (m *Matcher) isRepeated(e event) bool {
	id := maphash.Comparable(m.seed, struct {
		id   string
		done int64
		target
	}{e.id, e.done.UnixNano(), e.target})
	seen := m.seen
	if isRoutine(e) || m.managers.AuthorOf(e.user, e.client) != catalogue.ByPerson {
		seen = m.seenRoutine
		if len(seen) >= mostRemembered {
			clear(seen)
		}
	}
	_, repeated := seen[id]
	seen[id] = struct{}{}
	return repeated
}

// fit reports whether the event's time can be that of the write that an entry records.
func (m *Matcher) fit(e event, entry snapshot.Entry) (closeness int64, fits bool) {
	switch written := int64(entry.Time); {
	case written == 0:
		// An entry with no time, such as a scale's, records the latest write before the reading.
		return e.done.UnixNano(), e.began.Before(m.context.ReadAt.Add(time.Second))
	case e.began.Unix() <= written && written <= e.done.Unix():
		return 1, true
	default:
		return 0, e.began.Unix()-1 <= written && written <= e.done.Unix()+1
	}
}

func (m *matched) cover(from, to time.Time) {
	if m.log.From.IsZero() || from.Before(m.log.From) {
		m.log.From = from.UTC()
	}
	if to.After(m.log.To) {
		m.log.To = to.UTC()
	}
}

func (m *matched) keep(object *snapshot.Object, next match) {
	matches := slices.DeleteFunc(m.matches[object], func(old match) bool { return old.Entry == next.Entry && old.closeness < next.closeness })
	if !slices.ContainsFunc(matches, func(old match) bool { return old == next || old.Entry == next.Entry && old.closeness > next.closeness }) {
		matches = append(matches, next)
	}
	m.matches[object] = matches
}

// absorb adds what other events of the same cluster gave.
func (m *matched) absorb(other *matched) {
	m.log.Events += other.log.Events
	m.cover(other.log.From, other.log.To)
	m.logged = append(m.logged, other.logged...)
	m.dropped = append(m.dropped, other.dropped...)
	maps.Copy(m.byPrograms, other.byPrograms)
	for _, hour := range other.hours {
		m.hourOf(event{done: hour.From})
		m.hourOf(event{done: hour.To}).Add(*hour)
	}
	for writer, count := range other.counts {
		m.counts[writer] += count
	}
	for object, matches := range other.matches {
		for _, found := range matches {
			m.keep(object, found)
		}
	}
}

// logLag is how long before the reading a log may end and still be taken to hold the latest write.
const logLag = 5 * time.Minute

// Finish records the users on the objects, and the log on the context. others name the snapshot's other contexts.
// An error, which the log also has as a gap, says that the export's clusters could not be told apart.
func (m *Matcher) Finish(others []string) error {
	all, named := m.clusters[""], slices.Sorted(maps.Keys(m.clusters))[1:]
	own, err := ownCluster(named, m.context.Name, others)
	if own != "" {
		all.absorb(m.clusters[own])
	}
	log := all.log
	log.Unreadable, log.OtherClusters = m.unreadable, slices.DeleteFunc(named, func(name string) bool { return name == own })
	log.Gaps = append(gapsIn(m.files), all.dropped...)
	if err != nil {
		log.Gaps = append(log.Gaps, snapshot.LogGap{Reason: err.Error()})
	}
	for _, object := range m.context.Objects {
		attribution.Set(object, m.attributionsOf(object, all.matches[object], &log))
	}
	log.Writes = slices.SortedFunc(maps.Keys(all.counts), func(a, b snapshot.WriterCount) int {
		return cmp.Or(strings.Compare(a.Manager, b.Manager), strings.Compare(a.User, b.User))
	})
	for i, writer := range log.Writes {
		log.Writes[i].Count = all.counts[writer]
	}
	all.finish(&log)
	m.context.AuditLog = &log
	return err
}

func (m *Matcher) attributionsOf(object *snapshot.Object, matches []match, log *snapshot.AuditLog) (attributions []snapshot.Attribution) {
	for _, found := range matches {
		// An entry with no time is of the latest write, which only a log that is whole from there on shows.
		if object.Entries[found.Entry].Time != 0 ||
			log.To.Add(logLag).After(m.context.ReadAt) && !log.HasGapBetween(found.Time.UTC().Add(time.Second), m.context.ReadAt) {
			attributions = append(attributions, found.Attribution)
		}
	}
	// What a snapshot already knew stays, where this log is silent.
	found := len(attributions)
	for _, by := range object.Details().Attributions {
		if by.Earlier || !slices.ContainsFunc(attributions[:found], func(now snapshot.Attribution) bool { return now.Entry == by.Entry }) {
			attributions = append(attributions, by)
		}
	}
	return attributions
}
