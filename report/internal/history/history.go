package history

import (
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Past reads the last run's History, and fills the next.
type Past struct {
	last, Next *model.History
	// unpacked holds the parts of a history of format 1.
	unpacked map[string]*model.ClusterHistory
	// attached names the contexts whose part a cluster has taken over.
	attached map[string]bool
	now      time.Time
}

// Load returns nil for nil.
func Load(last *model.History, now time.Time) *Past {
	if last == nil {
		return nil
	}
	return &Past{
		last: last, unpacked: byContext(&last.ClusterHistory), attached: map[string]bool{}, now: now,
		Next: &model.History{Packed: map[string][]byte{}, Findings: map[string][]byte{}, Counts: map[string]model.Counts{}},
	}
}

// Knows reports whether the history has a context. p may be nil.
func (p *Past) Knows(context string) bool {
	return p != nil && (p.last.Packed[context] != nil || p.unpacked[context] != nil)
}

// Cluster is the past of one cluster. Its methods, but for Finish, are safe for concurrent use.
type Cluster struct {
	model.ClusterHistory
	past       *Past
	cluster    *verdict.Cluster
	formerName string
	sightings  map[string][]model.Sighting
	swings     map[snapshot.Ref][]model.Swing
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
	c.sightings, c.swings = make(map[string][]model.Sighting, len(c.Sightings)), map[snapshot.Ref][]model.Swing{}
	for i, sighting := range c.Sightings {
		if others := c.sightings[sighting.ID]; others != nil {
			c.sightings[sighting.ID] = append(others, sighting)
		} else {
			c.sightings[sighting.ID] = c.Sightings[i : i+1 : i+1]
		}
	}
	for _, swing := range c.Swings {
		c.swings[swing.Object] = append(c.swings[swing.Object], swing)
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
	for i, s := range c.Sightings {
		for _, rule := range rules {
			if check.FindingID(c.formerName, rule.ID, s.Object, s.Manager) == s.ID {
				c.Sightings[i].ID = check.FindingID(c.cluster.Name, rule.ID, s.Object, s.Manager)
				c.renamedIDs[s.ID] = c.Sightings[i].ID
			}
		}
	}
}

// HasFindings reports whether the history has what the cluster's findings said, so that its baseline need not be judged again.
// c may be nil.
func (c *Cluster) HasFindings() bool { return c != nil && c.past.last.Findings[c.formerName] != nil }

// SightingsOf returns what the last run knew of the findings with an id.
func (c *Cluster) SightingsOf(id string) []model.Sighting { return c.sightings[id] }

// CarryAbsent hands on the parts of the contexts that were not judged, unless they are retired.
func (p *Past) CarryAbsent(retired []model.Pattern) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(p.last.Packed)), slices.Collect(maps.Keys(p.unpacked))) {
		if p.attached[name] || model.MatchesAny(retired, name) {
			continue
		}
		past := p.of(name)
		next, _ := carry(&past, nil, p.now, func(model.Sighting) check.Evidence { return everything })
		if len(next.Sightings)+len(next.Swings)+len(next.Declarations) == 0 {
			continue
		}
		p.Next.Packed[name], p.Next.Counts[name] = pack(&next), p.last.Counts[name]
		if said := p.last.Findings[name]; said != nil {
			p.Next.Findings[name] = said
		}
	}
}
