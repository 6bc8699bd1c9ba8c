package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// unreadFor is how long a finding keeps its age while its evidence cannot be read.
const unreadFor = 90 * 24 * time.Hour

const everything = ^check.Evidence(0)

// Finish gives the next history the cluster's records, with what this run could not look at again. It returns the findings that have ended.
// judged tells the objects that the rules ran on.
func (c *Cluster) Finish(parts []*Records, judged func(snapshot.Ref) bool) (resolved []Resolved) {
	next, said := model.ClusterHistory{}, compress(nil)
	next.Sightings = slices.Grow(next.Sightings, len(c.Sightings))
	for _, part := range parts {
		extend(&next, &part.ClusterHistory)
		said = append(said, part.said...)
	}
	ended, carried := carry(&c.ClusterHistory, &next, c.past.now, func(s model.Sighting) check.Evidence {
		if !judged(s.Object) {
			return everything
		}
		return c.missingFor(s)
	})
	if len(ended)+len(carried) > 0 {
		var kept []byte
		for id, text := range findingsIn(c.past.last.Findings[c.formerName]) {
			id = cmp.Or(c.renamedIDs[id], id)
			if carried[id] {
				kept = appendLine(kept, id, text)
			} else if ended[id] && c.cluster.Baseline != nil {
				resolved = append(resolved, resolvedFrom(id, text, c.sightings[id][0]))
			}
		}
		said = append(said, compress(kept)...)
	}
	c.past.Next.Packed[c.cluster.Name] = pack(&next)
	// A cluster that was not read may still hold findings of an older format, which only its baseline can tell.
	if c.cluster.Failure == "" || c.HasFindings() {
		c.past.Next.Findings[c.cluster.Name] = said
	}
	return resolved
}

// missingFor returns the evidence that this reading lacks to tell whether a finding has ended.
func (c *Cluster) missingFor(s model.Sighting) check.Evidence {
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
	return len(verdict.Owners(s.Object, field)) == 0 && slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool {
		return c.Manifest == nil || c.Manifest.Fields.Touches(field) && !c.IsAsDeclared(field)
	})
}

// carry adds each item of one context's past that next lacks, and whose evidence is missing.
// Of the findings that next lacked, it returns the ids of those that have ended, and of those that it added.
func carry(past, next *model.ClusterHistory, now time.Time, missing func(model.Sighting) check.Evidence) (ended, carried map[string]bool) {
	open := make(map[string]bool, len(next.Sightings))
	for _, sighting := range next.Sightings {
		open[sighting.ID] = true
	}
	ended, carried = map[string]bool{}, map[string]bool{}
	for _, s := range past.Sightings {
		// A sighting of format 1 does not say what it rests on.
		restsOn := cmp.Or(check.Evidence(s.Evidence), check.Object|check.Appliers)
		switch {
		case open[s.ID]:
		case check.WasReadAgain(restsOn, missing(s)):
			ended[s.ID] = true
		case now.Sub(s.Last) < unreadFor:
			next.Sightings, carried[s.ID] = append(next.Sightings, s), true
		}
	}
	unjudged := func(ref snapshot.Ref) bool {
		return missing(model.Sighting{Object: ref})&(check.Object|check.Appliers) != 0
	}
	next.Swings = carryByObject(past.Swings, next.Swings, func(s model.Swing) snapshot.Ref { return s.Object },
		func(s model.Swing) bool { return now.Sub(s.Changed) <= swingMemory && unjudged(s.Object) })
	next.Declarations = carryByObject(past.Declarations, next.Declarations, func(d model.Declaration) snapshot.Ref { return d.Object },
		func(d model.Declaration) bool { return now.Sub(d.Last) < unreadFor && unjudged(d.Object) })
	return ended, carried
}

// carryByObject adds the past's items that still hold, for the objects of which next has none.
func carryByObject[T any](past, next []T, objectOf func(T) snapshot.Ref, holds func(T) bool) []T {
	renewed := map[snapshot.Ref]bool{}
	for _, item := range next {
		renewed[objectOf(item)] = true
	}
	for _, item := range past {
		if !renewed[objectOf(item)] && holds(item) {
			next = append(next, item)
		}
	}
	return next
}
