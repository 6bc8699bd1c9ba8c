package history

import (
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
	// attached names the contexts whose part a cluster has taken over.
	attached map[string]bool
	now      time.Time
}

// Load returns nil for nil.
func Load(last *stored.History, now time.Time) *Past {
	if last == nil {
		return nil
	}
	next := &stored.History{Contexts: map[string]stored.ContextHistory{}, Counts: map[string]model.Counts{}}
	return &Past{last: migrated(last), Next: next, attached: map[string]bool{}, now: now}
}

// Knows reports whether the history has a context. p may be nil.
func (p *Past) Knows(context string) (known bool) {
	if p != nil {
		_, known = p.last.Contexts[context]
	}
	return known
}

// Cluster is the past of one cluster. Readers may go through different objects at once.
type Cluster struct {
	past             *Past
	name, formerName string
	last             stored.ContextHistory
	// cluster is nil for a context that this run does not have.
	cluster *verdict.Cluster
	rules   []*check.Rule
}

// Attach opens a cluster's past, and tells it and its baseline what earlier runs showed of declared fields.
func (p *Past) Attach(cluster *verdict.Cluster, formerName string, rules []*check.Rule) *Cluster {
	c := &Cluster{past: p, name: cluster.Name, formerName: formerName, last: p.last.Contexts[formerName], cluster: cluster, rules: rules}
	p.attached[formerName] = true
	if cluster.Baseline != nil {
		cluster.PriorDeclarations = priorDeclarations(c.last.Declarations)
		cluster.Baseline.PriorDeclarations = cluster.PriorDeclarations
	}
	return c
}

// HasFindings reports whether the history has what the cluster's findings said, so that its baseline need not be judged again.
// c may be nil.
func (c *Cluster) HasFindings() bool { return c != nil && c.last.HasFindings }

// Finish gives the next history what the writers made, which together went through all objects in their order.
func (c *Cluster) Finish(all []Written) {
	// A cluster that was not read may still hold findings of an older format, which only its baseline can tell.
	next := stored.ContextHistory{HasFindings: c.HasFindings() || c.cluster != nil && c.cluster.Failure == ""}
	for _, written := range all {
		next.Objects, next.Declarations = append(next.Objects, written.history.Objects...), append(next.Declarations, written.history.Declarations...)
	}
	c.past.Next.Contexts[c.name] = next
}

// CarryAbsent hands on the parts of the contexts that were not judged, unless they are retired.
func (p *Past) CarryAbsent(retired []model.Pattern) {
	for name, last := range p.last.Contexts {
		if p.attached[name] || model.MatchesAny(retired, name) {
			continue
		}
		c := &Cluster{past: p, name: name, formerName: name, last: last}
		written := c.Reader(stored.Range{}).Writer(func(snapshot.Ref) bool { return false }).Finish()
		if len(written.history.Objects)+len(written.history.Declarations) > 0 {
			c.Finish([]Written{written})
			p.Next.Counts[name] = p.last.Counts[name]
		}
	}
}
