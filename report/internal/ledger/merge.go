package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Holds reports whether the ledger has all that a run recorded.
func (l *Ledger) Holds(run string) bool {
	for _, kept := range l.clusters {
		if lost, named := kept.isLost[run]; named && !lost {
			return true
		}
	}
	return false
}

// Lost reports whether Lose has been called for a run, and no ledger that holds the run has been merged since.
func (l *Ledger) Lost(run string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.clusters)), func(kept packedCluster) bool { return kept.isLost[run] })
}

// Lose records that a run is missing or damaged, as a gap of the contexts that it read or, if that is not known, of all.
func (l *Ledger) Lose(run string, at time.Time, why string) {
	if l.Lost(run) {
		return
	}
	held := l.Holds(run)
	for _, context := range LedgerContexts(l) {
		kept := PackedClusterOf(l, context)
		if i := slices.IndexFunc(kept.Readings, func(r Reading) bool { return r.Run == run }); i >= 0 {
			kept.Readings[i].Complete, kept.Readings[i].Lost, kept.Readings[i].Gap = false, true, why
		} else if !held {
			kept.Readings = mergeReadings(kept.Readings, []Reading{{Run: run, At: at, Lost: true, Gap: why}})
		}
		PutCluster(l, kept)
	}
}

// Merge adds what another ledger has, such as that of a run which overlapped the one that made this.
func (l *Ledger) Merge(other *Ledger) {
	if len(l.clusters) == 0 {
		l.clusters = maps.Clone(other.clusters)
		return
	}
	renamed := map[string]string{}
	for _, context := range LedgerContexts(l) {
		for _, former := range PackedClusterOf(l, context).FormerNames {
			renamed[former] = context
		}
	}
	for _, context := range LedgerContexts(other) {
		more := ClusterOf(other, context)
		if !HasCluster(l, context) {
			names := append([]string{renamed[context]}, more.FormerNames...)
			if i := slices.IndexFunc(names, func(name string) bool { return HasCluster(l, name) && !HasCluster(other, name) }); i >= 0 {
				context = names[i]
			}
		}
		kept := ClusterOf(l, context)
		kept.merge(more)
		PutCluster(l, kept)
	}
}

func (p *ClusterRegister) merge(other *ClusterRegister) {
	p.Label = cmp.Or(p.Label, other.Label)
	p.FormerNames = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.FormerNames, other.FormerNames, []string{other.Context}))))
	p.FormerNames = slices.DeleteFunc(p.FormerNames, func(name string) bool { return name == p.Context })
	p.mergeSeen(other)
	p.Readings, p.Hours = mergeReadings(p.Readings, other.Readings), MergeHours(other.Hours, p.Hours)
	p.Writes = append(p.Writes, other.Writes...)
	// Of two copies of a write, the one that knows more comes first and stays.
	slices.SortStableFunc(p.Writes, func(a, b *KeptWrite) int { return cmp.Or(a.Compare(b.LoggedWrite), b.certainty()-a.certainty()) })
	p.Writes = slices.CompactFunc(p.Writes, func(a, b *KeptWrite) bool { return a.Compare(b.LoggedWrite) == 0 })
	for _, log := range other.Flawed {
		if !slices.ContainsFunc(p.Flawed, func(own FlawedLog) bool { return own.From.Equal(log.From) }) {
			p.Flawed = append(p.Flawed, log)
		}
	}
	for _, gap := range other.LogGaps {
		p.LogGaps = WithLogGap(p.LogGaps, gap)
	}
}

func (w *KeptWrite) certainty() int {
	switch {
	case !w.ClosedAt.IsZero():
		return 3
	case w.Status == StatusOpen:
		return 2
	case w.Status != "" || w.LeftOut != "":
		return 1
	}
	return 0
}

// mergeSeen must come before the readings are merged, since they tell which runs each register knows.
func (p *ClusterRegister) mergeSeen(other *ClusterRegister) {
	ownRuns, otherRuns := p.lostRuns(), other.lostRuns()
	holds := func(isLost map[string]bool, run string) bool {
		lost, named := isLost[run]
		return named && !lost
	}
	unmatched := map[snapshot.Ref][]*SeenChange{}
	for _, own := range p.Seen {
		unmatched[own.Ref()] = append(unmatched[own.Ref()], own)
	}
	for _, change := range other.Seen {
		candidates := unmatched[change.Ref()]
		i := slices.IndexFunc(candidates, func(own *SeenChange) bool { return own.ID == change.ID && own.SeenBy == change.SeenBy })
		if i < 0 {
			// Two runs that did not know of each other may both have seen it first.
			i = slices.IndexFunc(candidates, func(own *SeenChange) bool {
				return (own.SeenBy == change.SeenBy || !holds(otherRuns, own.SeenBy)) && own.isSameChange(change)
			})
		}
		if i >= 0 {
			candidates[i].merge(change)
			unmatched[change.Ref()] = slices.Delete(candidates, i, i+1)
		} else if !holds(ownRuns, change.SeenBy) {
			p.Seen = append(p.Seen, change)
		}
	}
}

func (c *SeenChange) isSameChange(other *SeenChange) bool {
	endedBefore := func(a, b *SeenChange) bool { return a.Status != StatusOpen && a.ClosedAt.Before(b.To) }
	return c.ID == other.ID || c.Action == other.Action && slices.Equal(c.Managers, other.Managers) && slices.Equal(c.Fields, other.Fields) &&
		(c.Time.Equal(other.Time) || (c.Undated || other.Undated) && !endedBefore(c, other) && !endedBefore(other, c))
}

// merge keeps the account of the run that saw the change first, and the end of the run that first saw it gone.
func (c *SeenChange) merge(other *SeenChange) {
	first, second := *c, *other
	if second.To.Before(first.To) {
		first, second = second, first
	}
	if second.Status != StatusOpen && (first.Status == StatusOpen || second.ClosedAt.Before(first.ClosedAt)) {
		first.Status, first.ClosedBy, first.ClosedAt = second.Status, second.ClosedBy, second.ClosedAt
	}
	if first.Waiver == nil {
		first.Waiver, first.ApprovedAfterwards = second.Waiver, second.ApprovedAfterwards
	}
	if len(first.Users) == 0 {
		first.Users = second.Users
	}
	first.Held = slices.DeleteFunc(first.Held, func(field snapshot.Path) bool { return !slices.Contains(second.Held, field) })
	first.Written = max(first.Written, second.Written)
	if len(first.Held) == 0 && first.Status == StatusOpen {
		first.Held = second.Held // Each saw another of its fields go. The next run sees both.
	}
	*c = first
}

func mergeReadings(own, more []Reading) []Reading {
	at := make(map[string]int, len(own))
	for i, reading := range own {
		at[reading.Run] = i
	}
	for _, reading := range more {
		if i, known := at[reading.Run]; !known {
			own = append(own, reading)
		} else if own[i].Lost {
			own[i] = reading
		}
	}
	slices.SortStableFunc(own, func(a, b Reading) int { return a.At.Compare(b.At) })
	return own
}

// MergeHours adds the hours of a later log to those of others. Where they overlap, it keeps the larger count.
// But a log that has all of an hour knows best how many of its writes are still past the limit.
func MergeHours(known, later []snapshot.LoggedHour) (merged []snapshot.LoggedHour) {
	all := slices.Concat(known, later)
	for i, hour := range known {
		if hour.OverLimit > 0 && slices.ContainsFunc(later,
			func(h snapshot.LoggedHour) bool { return !h.From.After(hour.From) && !h.To.Before(hour.To) }) {
			all[i].OverLimit = 0
		}
	}
	slices.SortStableFunc(all, func(a, b snapshot.LoggedHour) int { return a.From.Compare(b.From) })
	for _, hour := range all {
		if len(merged) == 0 || hour.From.After(merged[len(merged)-1].To) {
			merged = append(merged, hour)
			continue
		}
		last := &merged[len(merged)-1]
		if hour.To.After(last.To) {
			last.To = hour.To
		}
		last.Refused, last.Routine = max(last.Refused, hour.Refused), max(last.Routine, hour.Routine)
		last.ByControllers, last.ByPrograms = max(last.ByControllers, hour.ByControllers), max(last.ByPrograms, hour.ByPrograms)
		last.OverLimit = max(last.OverLimit, hour.OverLimit)
	}
	return merged
}

// WithLogGap adds a gap, or widens one that has the same cause and touches it.
func WithLogGap(gaps []snapshot.LogGap, gap snapshot.LogGap) []snapshot.LogGap {
	i := slices.IndexFunc(gaps, func(known snapshot.LogGap) bool {
		return known.Reason == gap.Reason && known.Overlaps(gap.From, gap.To)
	})
	if i < 0 {
		return append(gaps, gap)
	}
	if gap.From.Before(gaps[i].From) {
		gaps[i].From = gap.From
	}
	if gap.To.After(gaps[i].To) {
		gaps[i].To = gap.To
	}
	return gaps
}
