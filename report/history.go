package report

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

const (
	// sightingMemory is how long a finding keeps its age while its object cannot be read.
	sightingMemory = 90 * 24 * time.Hour
	longestTrend   = 30
)

// History is what one archived run hands to the next. Its JSON is part of the archive's format.
type History struct {
	Sightings    []Sighting    `json:"sightings,omitempty"`
	Swings       []Swing       `json:"swings,omitempty"`
	Declarations []Declaration `json:"declarations,omitempty"`
	Trend        []TrendPoint  `json:"trend,omitempty"`
}

// Declaration is whether an applier declared a field before someone changed it, which only the run after the change can see.
type Declaration struct {
	Context  string        `json:"context"`
	Object   snapshot.Ref  `json:"object"`
	Field    snapshot.Path `json:"field"`
	Declared bool          `json:"declared"`
	// Manager is the applier's, and Applied the time of its entry. A later write by it ends the declaration's use.
	Manager string        `json:"manager"`
	Applied snapshot.Time `json:"applied"`
	// Last is when the object was last read.
	Last time.Time `json:"last"`
}

// Sighting is a finding that was open when its object was last read.
type Sighting struct {
	ID      string       `json:"id"`
	Context string       `json:"context"`
	Object  snapshot.Ref `json:"object"`
	First   time.Time    `json:"first"`
	Last    time.Time    `json:"last"`
}

// TrendPoint is the totals of one run.
type TrendPoint struct {
	TakenAt      time.Time `json:"takenAt"`
	Counts       Counts    `json:"counts"`
	Contexts     int       `json:"contexts"`
	ContextsRead int       `json:"contextsRead"`
}

type place struct {
	context string
	object  snapshot.Ref
}

// memory is a History, indexed.
type memory struct {
	*History
	firstSeen map[string]time.Time
	swings    map[place][]Swing
	// recollections are by context.
	recollections map[string]map[snapshot.Ref][]verdict.Recollection
}

func recall(history *History) *memory {
	if history == nil {
		return nil
	}
	m := &memory{history, map[string]time.Time{}, map[place][]Swing{}, map[string]map[snapshot.Ref][]verdict.Recollection{}}
	for _, sighting := range history.Sightings {
		m.firstSeen[sighting.ID] = sighting.First
	}
	for _, swing := range history.Swings {
		at := place{swing.Context, swing.Object}
		m.swings[at] = append(m.swings[at], swing)
	}
	for _, d := range history.Declarations {
		if m.recollections[d.Context] == nil {
			m.recollections[d.Context] = map[snapshot.Ref][]verdict.Recollection{}
		}
		known := m.recollections[d.Context]
		known[d.Object] = append(known[d.Object], verdict.Recollection{Field: d.Field, Manager: d.Manager, Applied: d.Applied, Declared: d.Declared})
	}
	return m
}

// remind tells each cluster that has a baseline, and that baseline, what earlier runs showed.
func (m *memory) remind(fleet *verdict.Fleet) {
	for _, cluster := range fleet.Clusters {
		if then := cluster.Baseline; then != nil {
			cluster.Recollections = m.recollections[then.Name]
			then.Recollections = m.recollections[then.Name]
		}
	}
}

func (p *pass) declarations() (all []Declaration) {
	for _, r := range p.Recollections() {
		all = append(all, Declaration{p.Cluster.Name, p.Ref(), r.Field, r.Declared, r.Manager, r.Applied, p.now})
	}
	return all
}

func (h *History) extend(more *History) {
	h.Sightings = append(h.Sightings, more.Sightings...)
	h.Swings = append(h.Swings, more.Swings...)
	h.Declarations = append(h.Declarations, more.Declarations...)
}

// formerName is the name under which the history knows a cluster whose context may have been renamed.
func formerName(cluster *verdict.Cluster) string {
	if cluster.Baseline != nil {
		return cluster.Baseline.Name
	}
	return cluster.Name
}

// date gives a finding its age, and reports whether an earlier run saw it.
func (m *memory) date(p *pass, f found) bool {
	first, known := m.firstSeen[f.ID]
	if former := formerName(p.Cluster); !known && former != p.Cluster.Name {
		first, known = m.firstSeen[findingID(former, f.Rule, p.Ref(), f.idManager)]
	}
	f.FirstSeen = p.now
	if known {
		f.FirstSeen = first
	}
	return known
}

// carry adds to the next history what this run could not look at.
func (a *audit) carry(next *History) {
	clusters := map[string]*verdict.Cluster{}
	for _, cluster := range a.clusters {
		clusters[formerName(cluster)], clusters[cluster.Name] = cluster, cluster
	}
	unjudged := func(context string, ref snapshot.Ref) bool {
		cluster := clusters[context]
		if cluster == nil || !cluster.Read(ref) {
			return true
		}
		object := cluster.Find(ref)
		return object != nil && (!a.Filter.takesObject(object, a.Policy.team(cluster, object)) || hasUnreadApplier(cluster.Subject(object)))
	}
	open := make(map[string]bool, len(next.Sightings))
	for _, sighting := range next.Sightings {
		open[sighting.ID] = true
	}
	for _, sighting := range a.memory.Sightings {
		if !open[sighting.ID] && a.now.Sub(sighting.Last) < sightingMemory && unjudged(sighting.Context, sighting.Object) {
			next.Sightings = append(next.Sightings, sighting)
		}
	}
	advanced := map[place]bool{}
	for _, swing := range next.Swings {
		advanced[place{swing.Context, swing.Object}] = true
	}
	for _, swing := range a.memory.Swings {
		if !advanced[place{swing.Context, swing.Object}] && a.now.Sub(swing.Changed) <= swingMemory && unjudged(swing.Context, swing.Object) {
			next.Swings = append(next.Swings, swing)
		}
	}
	renewed := map[place]bool{}
	for _, d := range next.Declarations {
		renewed[place{d.Context, d.Object}] = true
	}
	for _, d := range a.memory.Declarations {
		if !renewed[place{d.Context, d.Object}] && a.now.Sub(d.Last) < sightingMemory && unjudged(d.Context, d.Object) {
			next.Declarations = append(next.Declarations, d)
		}
	}
}

func (m *memory) trendWith(r *Report) []TrendPoint {
	point := TrendPoint{TakenAt: r.TakenAt, Counts: r.Counts, Contexts: len(r.Coverage)}
	for _, coverage := range r.Coverage {
		if coverage.Read {
			point.ContextsRead++
		}
	}
	return append(slices.Clone(m.Trend[max(0, len(m.Trend)+1-longestTrend):]), point)
}
