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
	for _, part := range parts {
		packed, said = append(packed, part.packed...), append(said, part.said.frames...)
	}
	next, ended := c.carry(c.past.now, func(s stored.FindingRecord) check.Evidence {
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
			} else if record, hasEnded := ended[id]; hasEnded && c.cluster.Baseline != nil {
				resolved = append(resolved, resolvedFrom(id, text, record))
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

// carry returns each item of one context's past that this run's own records lack, and whose evidence is missing.
// ended has, by id, the findings that they lack although the evidence was read again.
func (past lastRun) carry(now time.Time,
	missing func(stored.FindingRecord) check.Evidence) (next stored.ClusterHistory, ended map[string]stored.FindingRecord) {
	ended = map[string]stored.FindingRecord{}
	for s := range past.records.left() {
		// A record of format 1 does not say what it rests on.
		restsOn := cmp.Or(check.Evidence(s.Evidence), check.Object|check.Appliers)
		switch {
		case check.WasReadAgain(restsOn, missing(s)):
			ended[s.ID] = s
		case now.Sub(s.Last) < unreadFor:
			next.Records = append(next.Records, s)
		}
	}
	unjudged := func(ref snapshot.Ref) bool {
		return missing(stored.FindingRecord{Object: ref})&(check.Object|check.Appliers) != 0
	}
	for s := range past.ownerChanges.left() {
		if now.Sub(s.Changed) <= ownerChangeLife && unjudged(s.Object) {
			next.OwnerChanges = append(next.OwnerChanges, s)
		}
	}
	for d := range past.declarations.left() {
		if now.Sub(d.Last) < unreadFor && unjudged(d.Object) {
			next.Declarations = append(next.Declarations, d)
		}
	}
	return next, ended
}
