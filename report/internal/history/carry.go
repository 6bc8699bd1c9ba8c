package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// unreadFor is how long a finding keeps its age while its evidence cannot be read.
const unreadFor = 90 * 24 * time.Hour

const everything = ^check.Evidence(0)

// Finish gives the next history the cluster's records, with what this run could not look at again. It returns the findings that have ended.
// judged tells the objects that the rules ran on.
func (c *Cluster) Finish(parts []*Records, judged func(snapshot.Ref) bool) (resolved []Resolved) {
	var packed, said stored.Frames
	var own []superseded
	for _, part := range parts {
		packed, said, own = append(packed, part.packed...), append(said, part.said.frames...), append(own, part.superseded)
	}
	next, ended := carry(&c.ClusterHistory, own, c.past.now, func(s stored.FindingRecord) check.Evidence {
		if !judged(s.Object) {
			return everything
		}
		return c.missingFor(s)
	})
	var kept findingLines
	if len(ended)+len(next.Records) > 0 {
		carried := map[string]bool{}
		for _, record := range next.Records {
			carried[record.ID] = true
		}
		for id, text := range findingsIn(c.past.last.Findings[c.formerName]) {
			id = cmp.Or(c.renamedIDs[id], id)
			if carried[id] {
				kept.add(id, text)
			} else if ended[id] && c.cluster.Baseline != nil {
				resolved = append(resolved, resolvedFrom(id, text, c.records[id][0]))
			}
		}
	}
	c.past.Next.Packed[c.cluster.Name] = append(packed, pack(&next))
	// A cluster that was not read may still hold findings of an older format, which only its baseline can tell.
	if c.cluster.Failure == "" || c.HasFindings() {
		c.past.Next.Findings[c.cluster.Name] = append(said, kept.finish()...)
	}
	return resolved
}

// missingFor returns the evidence that this reading lacks to tell whether a finding has ended.
func (c *Cluster) missingFor(s stored.FindingRecord) check.Evidence {
	object := c.cluster.Find(s.Object)
	switch {
	case !c.cluster.Shows(s.Object):
		return everything
	case object != nil:
	case !c.cluster.ShowsAbsence(s.Object):
		return check.Presence
	case s.ListedBy != nil && c.cluster.FindMissing(s.Object) == nil && !c.cluster.Fleet.NoLongerLists(s.ListedBy, s.Object):
		return check.Appliers
	default:
		return 0
	}
	now := c.cluster.Subject(object)
	if slices.ContainsFunc(s.Removed, func(field snapshot.Path) bool { return isStillRemoved(now, field) }) {
		return everything
	}
	var then *verdict.Subject
	if now.Before != nil {
		then = c.cluster.Baseline.Subject(now.Before)
	}
	return check.Missing(now, then, s.Manager)
}

// isStillRemoved reports whether no one has put a field back, and an applier may still declare it.
func isStillRemoved(s *verdict.Subject, field snapshot.Path) bool {
	return len(ownership.Owners(s.Object, field)) == 0 && slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool {
		return c.Manifest == nil || c.Manifest.Fields.Touches(field) && !c.IsAsDeclared(field)
	})
}

// superseded is what this run has its own items for, of the past's findings and of the objects that had owner changes or declarations.
type superseded struct {
	findings                   []string
	ownerChanges, declarations []*snapshot.Object
}

func setsOf(own []superseded) (open map[string]bool, changed, declared map[snapshot.Ref]bool) {
	open, changed, declared = map[string]bool{}, map[snapshot.Ref]bool{}, map[snapshot.Ref]bool{}
	for _, c := range own {
		for _, id := range c.findings {
			open[id] = true
		}
		for _, object := range c.ownerChanges {
			changed[object.Ref()] = true
		}
		for _, object := range c.declarations {
			declared[object.Ref()] = true
		}
	}
	return open, changed, declared
}

// carry returns each item of one context's past that this run's own records lack, and whose evidence is missing.
// ended has the ids of the findings that they lack although the evidence was read again.
func carry(past *stored.ClusterHistory, own []superseded, now time.Time,
	missing func(stored.FindingRecord) check.Evidence) (next stored.ClusterHistory, ended map[string]bool) {
	open, changed, declared := setsOf(own)
	ended = map[string]bool{}
	for _, s := range past.Records {
		// A record of format 1 does not say what it rests on.
		restsOn := cmp.Or(check.Evidence(s.Evidence), check.Object|check.Appliers)
		switch {
		case open[s.ID]:
		case check.WasReadAgain(restsOn, missing(s)):
			ended[s.ID] = true
		case now.Sub(s.Last) < unreadFor:
			next.Records = append(next.Records, s)
		}
	}
	unjudged := func(ref snapshot.Ref) bool {
		return missing(stored.FindingRecord{Object: ref})&(check.Object|check.Appliers) != 0
	}
	for _, s := range past.OwnerChanges {
		if !changed[s.Object] && now.Sub(s.Changed) <= ownerChangeLife && unjudged(s.Object) {
			next.OwnerChanges = append(next.OwnerChanges, s)
		}
	}
	for _, d := range past.Declarations {
		if !declared[d.Object] && now.Sub(d.Last) < unreadFor && unjudged(d.Object) {
			next.Declarations = append(next.Declarations, d)
		}
	}
	return next, ended
}
