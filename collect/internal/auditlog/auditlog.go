// Package auditlog finds the users behind managedFields entries in Kubernetes audit events.
package auditlog

import (
	"cmp"
	"hash/maphash"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Matcher matches the events of any number of files, in any order, to one context's entries.
type Matcher struct {
	context *snapshot.Context
	objects map[target]*snapshot.Object
	log     snapshot.AuditLog
	writes  map[snapshot.WriterCount]int
	// seen holds the writes that were counted, since exports overlap.
	seen    map[uint64]struct{}
	seed    maphash.Seed
	matches map[*snapshot.Object][]match
}

type match struct {
	snapshot.Attribution
	// closeness ranks the matches of one entry, and only the closest are kept.
	closeness int64
}

// NewMatcher prepares to match events to the context's objects.
func NewMatcher(context *snapshot.Context) *Matcher {
	m := &Matcher{
		context: context, objects: make(map[target]*snapshot.Object, len(context.Objects)), writes: map[snapshot.WriterCount]int{},
		seen: map[uint64]struct{}{}, seed: maphash.MakeSeed(), matches: map[*snapshot.Object][]match{},
	}
	plurals := map[snapshot.GroupKind]string{}
	for _, object := range context.Objects {
		if plurals[object.GroupKind] == "" {
			kind, _ := context.Kind(object.GroupKind)
			plurals[object.GroupKind] = kind.Plural
		}
		m.objects[target{object.Group, plurals[object.GroupKind], object.Namespace, object.Name}] = object
	}
	return m
}

// Read streams one file.
func (m *Matcher) Read(text io.Reader) error {
	unreadable, err := read(text, m.use)
	m.log.Unreadable += unreadable
	return err
}

func (m *Matcher) use(e event) {
	m.log.Events++
	if m.log.From.IsZero() || e.began.Before(m.log.From) {
		m.log.From = e.began.UTC()
	}
	if e.done.After(m.log.To) {
		m.log.To = e.done.UTC()
	}
	if e.target.group == "" && e.target.resource == "namespaces" {
		e.target.namespace = "" // The event puts a Namespace in itself.
	}
	object := m.objects[e.target]
	if !e.wrote || object == nil {
		return
	}
	id := maphash.Comparable(m.seed, struct {
		id   string
		done int64
		target
	}{e.id, e.done.UnixNano(), e.target})
	if _, repeated := m.seen[id]; repeated {
		return
	}
	m.seen[id] = struct{}{}
	counted := cmp.Or(e.manager, e.client, "unknown")
	for i, entry := range object.Entries {
		if closeness, fits := m.fit(e, entry); fits {
			m.keep(object, match{snapshot.Attribution{Entry: i, User: e.user, Client: e.client}, closeness})
			counted = entry.Manager
		}
	}
	m.writes[snapshot.WriterCount{Manager: counted, User: e.user}]++
}

// fit reports whether the event can be the write that an entry records.
func (m *Matcher) fit(e event, entry snapshot.Entry) (closeness int64, fits bool) {
	named := entry.Manager == e.manager
	if client := cmp.Or(e.client, "unknown"); e.manager == "" {
		// Without the request's parameters the client's name must do: kubectl writes as kubectl-edit and the like.
		named = strings.EqualFold(entry.Manager, client) || strings.HasPrefix(entry.Manager, strings.TrimSuffix(client, ".exe")+"-")
	}
	written := int64(entry.Time)
	switch {
	case !named || entry.Subresource != e.subresource:
		return 0, false
	case written == 0:
		// An entry with no time, such as a scale's, records the latest write before the reading.
		return e.done.UnixNano(), e.began.Before(m.context.ReadAt.Add(time.Second))
	case e.began.Unix() <= written && written <= e.done.Unix():
		return 1, true
	}
	return 0, e.began.Unix()-1 <= written && written <= e.done.Unix()+1
}

func (m *Matcher) keep(object *snapshot.Object, next match) {
	matches := slices.DeleteFunc(m.matches[object], func(old match) bool { return old.Entry == next.Entry && old.closeness < next.closeness })
	if !slices.ContainsFunc(matches, func(old match) bool { return old == next || old.Entry == next.Entry && old.closeness > next.closeness }) {
		matches = append(matches, next)
	}
	m.matches[object] = matches
}

// logLag is how long before the reading a log may end and still be taken to hold the latest write.
const logLag = 5 * time.Minute

// Finish records the users on the objects, and the log's period on the context.
func (m *Matcher) Finish() {
	current := m.log.To.Add(logLag).After(m.context.ReadAt)
	for _, object := range m.context.Objects {
		var attributions []snapshot.Attribution
		for _, found := range m.matches[object] {
			if current || object.Entries[found.Entry].Time != 0 {
				attributions = append(attributions, found.Attribution)
			}
		}
		slices.SortFunc(attributions, func(a, b snapshot.Attribution) int {
			return cmp.Or(a.Entry-b.Entry, strings.Compare(a.User, b.User), strings.Compare(a.Client, b.Client))
		})
		if detail := object.Details(); attributions != nil || detail.Attributions != nil {
			detail.Attributions = attributions
			object.Detail = &detail
		}
	}
	m.log.Writes = slices.SortedFunc(maps.Keys(m.writes), func(a, b snapshot.WriterCount) int {
		return cmp.Or(strings.Compare(a.Manager, b.Manager), strings.Compare(a.User, b.User))
	})
	for i, writer := range m.log.Writes {
		m.log.Writes[i].Count = m.writes[writer]
	}
	m.context.AuditLog = &m.log
}
