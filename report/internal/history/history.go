package history

import (
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Past reads the last run's History, and fills the next.
type Past struct {
	last, Next *stored.History
	// unpacked holds the parts of a history of format 1.
	unpacked map[string]*stored.ClusterHistory
	// attached names the contexts whose part a cluster has taken over.
	attached map[string]bool
	now      time.Time
}

// Load returns nil for nil.
func Load(last *stored.History, now time.Time) *Past {
	if last == nil {
		return nil
	}
	return &Past{
		last: last, unpacked: byContext(&last.ClusterHistory), attached: map[string]bool{}, now: now,
		Next: &stored.History{Packed: map[string]stored.Frames{}, Findings: map[string]stored.Frames{}, Counts: map[string]model.Counts{}},
	}
}

// Knows reports whether the history has a context. p may be nil.
func (p *Past) Knows(context string) bool {
	return p != nil && (p.last.Packed[context] != nil || p.unpacked[context] != nil)
}

// Cluster is the past of one cluster. Its methods, but for Finish, may run for different objects at once.
type Cluster struct {
	lastRun
	past       *Past
	cluster    *verdict.Cluster
	formerName string
	// renamedIDs has the id that each finding has now, if the context had another name.
	renamedIDs map[string]string
}

// Attach indexes a cluster's past, and tells it and its baseline what earlier runs showed of declared fields.
func (p *Past) Attach(cluster *verdict.Cluster, formerName string, rules []*check.Rule) *Cluster {
	c, last := &Cluster{past: p, cluster: cluster, formerName: formerName}, p.of(formerName)
	p.attached[formerName] = true
	if formerName != cluster.Name {
		c.rename(last.Records, rules)
	}
	c.lastRun = lastRunOf(last)
	if cluster.Baseline != nil {
		prior := map[snapshot.Ref][]verdict.PriorDeclaration{}
		for _, d := range last.Declarations {
			prior[d.Object] = append(prior[d.Object], verdict.PriorDeclaration{Field: d.Field, Manager: d.Manager, Applied: d.Applied,
				Declared: d.Declared})
		}
		cluster.PriorDeclarations, cluster.Baseline.PriorDeclarations = prior, prior
	}
	return c
}

// rename gives the findings the ids that they have under the context's new name.
func (c *Cluster) rename(records []stored.FindingRecord, rules []*check.Rule) {
	c.renamedIDs = map[string]string{}
	for i, s := range records {
		for _, rule := range rules {
			if check.FindingID(c.formerName, rule.ID, s.Object, s.Manager) == s.ID {
				records[i].ID = check.FindingID(c.cluster.Name, rule.ID, s.Object, s.Manager)
				c.renamedIDs[s.ID] = records[i].ID
			}
		}
	}
}

// HasFindings reports whether the history has what the cluster's findings said, so that its baseline need not be judged again.
// c may be nil.
func (c *Cluster) HasFindings() bool { return c != nil && c.past.last.Findings[c.formerName] != nil }

// RecordsOf returns what the last run knew of an object's findings with an id.
func (c *Cluster) RecordsOf(object snapshot.Ref, id string) []stored.FindingRecord {
	return c.records.of(key{object, id})
}

// CarryAbsent hands on the parts of the contexts that were not judged, unless they are retired.
func (p *Past) CarryAbsent(retired []model.Pattern) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(p.last.Packed)), slices.Collect(maps.Keys(p.unpacked))) {
		if p.attached[name] || model.MatchesAny(retired, name) {
			continue
		}
		next, _ := lastRunOf(p.of(name)).carry(p.now, func(stored.FindingRecord) check.Evidence { return everything })
		if len(next.Records)+len(next.OwnerChanges)+len(next.Declarations) == 0 {
			continue
		}
		p.Next.Packed[name], p.Next.Counts[name] = stored.Frames{pack(&next)}, p.last.Counts[name]
		if said := p.last.Findings[name]; said != nil {
			p.Next.Findings[name] = said
		}
	}
}
