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

// Cluster is the past of one cluster. Its methods, but for Finish, are safe for concurrent use.
type Cluster struct {
	stored.ClusterHistory
	past         *Past
	cluster      *verdict.Cluster
	formerName   string
	records      map[string][]stored.FindingRecord
	ownerChanges map[snapshot.Ref][]stored.OwnerChange
	// renamedIDs has the id that each finding has now, if the context had another name.
	renamedIDs map[string]string
}

// Attach indexes a cluster's past, and tells it and its baseline what earlier runs showed of declared fields.
func (p *Past) Attach(cluster *verdict.Cluster, formerName string, rules []*check.Rule) *Cluster {
	c := &Cluster{ClusterHistory: p.of(formerName), past: p, cluster: cluster, formerName: formerName}
	p.attached[formerName] = true
	if formerName != cluster.Name {
		c.rename(rules)
	}
	c.records, c.ownerChanges = make(map[string][]stored.FindingRecord, len(c.Records)), map[snapshot.Ref][]stored.OwnerChange{}
	for i, record := range c.Records {
		if others := c.records[record.ID]; others != nil {
			c.records[record.ID] = append(others, record)
		} else {
			c.records[record.ID] = c.Records[i : i+1 : i+1]
		}
	}
	for _, ownerChange := range c.OwnerChanges {
		c.ownerChanges[ownerChange.Object] = append(c.ownerChanges[ownerChange.Object], ownerChange)
	}
	if cluster.Baseline != nil {
		prior := map[snapshot.Ref][]verdict.PriorDeclaration{}
		for _, d := range c.Declarations {
			prior[d.Object] = append(prior[d.Object], verdict.PriorDeclaration{Field: d.Field, Manager: d.Manager, Applied: d.Applied,
				Declared: d.Declared})
		}
		cluster.PriorDeclarations, cluster.Baseline.PriorDeclarations = prior, prior
	}
	return c
}

// rename gives the findings the ids that they have under the context's new name.
func (c *Cluster) rename(rules []*check.Rule) {
	c.renamedIDs = map[string]string{}
	for i, s := range c.Records {
		for _, rule := range rules {
			if check.FindingID(c.formerName, rule.ID, s.Object, s.Manager) == s.ID {
				c.Records[i].ID = check.FindingID(c.cluster.Name, rule.ID, s.Object, s.Manager)
				c.renamedIDs[s.ID] = c.Records[i].ID
			}
		}
	}
}

// HasFindings reports whether the history has what the cluster's findings said, so that its baseline need not be judged again.
// c may be nil.
func (c *Cluster) HasFindings() bool { return c != nil && c.past.last.Findings[c.formerName] != nil }

// RecordsOf returns what the last run knew of the findings with an id.
func (c *Cluster) RecordsOf(id string) []stored.FindingRecord { return c.records[id] }

// CarryAbsent hands on the parts of the contexts that were not judged, unless they are retired.
func (p *Past) CarryAbsent(retired []model.Pattern) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(p.last.Packed)), slices.Collect(maps.Keys(p.unpacked))) {
		if p.attached[name] || model.MatchesAny(retired, name) {
			continue
		}
		past := p.of(name)
		next, _ := carry(&past, nil, p.now, func(stored.FindingRecord) check.Evidence { return everything })
		if len(next.Records)+len(next.OwnerChanges)+len(next.Declarations) == 0 {
			continue
		}
		p.Next.Packed[name], p.Next.Counts[name] = stored.Frames{pack(&next)}, p.last.Counts[name]
		if said := p.last.Findings[name]; said != nil {
			p.Next.Findings[name] = said
		}
	}
}
