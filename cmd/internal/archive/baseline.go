package archive

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// carryFor is how long what is not read again keeps its baseline.
const carryFor = 90 * 24 * time.Hour

// vanished is why a cluster that the last run knew was not read.
const vanished = "it was in an earlier run and is not in this one's input; if it is gone for good, " + inputs.Retire

// add puts a stored snapshot's contexts in the baseline. A second one of a name holds the objects that were carried for it.
func (p *Past) add(stored *snapshot.Snapshot) {
	p.Baseline.TakenAt = stored.TakenAt
	for _, context := range stored.Contexts {
		i := slices.IndexFunc(p.Baseline.Contexts, func(c *snapshot.Context) bool { return c.Name == context.Name })
		switch {
		case context.Failure != "" && context.Origin != "": // With no origin it was a file that held no cluster.
			p.unread = append(p.unread, context.Name)
		case context.Failure != "":
		case i < 0 || len(context.Objects) == 0 || !context.Objects[0].Is(snapshot.Carried):
			p.Baseline.Contexts = append(p.Baseline.Contexts, context)
		default:
			// Of two copies the carried one comes first, and is kept: the other was damaged.
			all := append(context.Objects, p.Baseline.Contexts[i].Objects...)
			slices.SortStableFunc(all, func(a, b *snapshot.Object) int { return a.Ref().Compare(b.Ref()) })
			p.Baseline.Contexts[i].Objects = slices.CompactFunc(all, func(a, b *snapshot.Object) bool { return a.Ref() == b.Ref() })
			p.carriedSince[context.Name] = context.ReadAt
		}
	}
}

// Reconcile sets a reading beside the baseline. A cluster that it lacks, unless retired, or shows at an earlier time, becomes a gap.
// It returns the baseline's clusters that were not read again.
func (p *Past) Reconcile(snap *snapshot.Snapshot, retired []report.Pattern, now time.Time) (unread []*snapshot.Context) {
	if p.Baseline == nil {
		return nil
	}
	isRetired := func(name string) bool {
		return slices.ContainsFunc(retired, func(pattern report.Pattern) bool { return pattern.Matches(name) })
	}
	expected := p.unread
	for _, then := range p.Baseline.Contexts {
		if then.ReadAt.After(now.Add(24 * time.Hour)) {
			then.ReadAt = snap.TakenAt.Add(-24 * time.Hour) // Its clock was wrong, and this reading must not seem older.
		}
		i := p.counterpart(snap, then)
		if i >= 0 && snap.Contexts[i].Predates(then) {
			snap.Contexts[i] = &snapshot.Context{
				Name: snap.Contexts[i].Name, Origin: snap.Contexts[i].Origin,
				Failure: "this reading, of " + words.Time(snap.Contexts[i].ReadAt) + ", is older than the archived one, of " +
					words.Time(then.ReadAt),
			}
		}
		if i < 0 {
			expected = append(expected, then.Name)
		}
		if (i < 0 && !isRetired(then.Name) || i >= 0 && snap.Contexts[i].Failure != "") && snap.TakenAt.Sub(then.ReadAt) < carryFor {
			unread = append(unread, then)
		}
	}
	for _, name := range expected {
		if !isRetired(name) && !slices.ContainsFunc(snap.Contexts, func(c *snapshot.Context) bool { return c.Name == name }) {
			snap.Contexts = append(snap.Contexts, &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: vanished})
		}
	}
	return unread
}

// counterpart returns the position of the baseline's cluster in the reading, or -1. It prefers one that was read.
func (p *Past) counterpart(snap *snapshot.Snapshot, then *snapshot.Context) int {
	for _, fits := range []func(*snapshot.Context) bool{
		func(c *snapshot.Context) bool { return c.Failure == "" && c.Name == then.Name },
		func(c *snapshot.Context) bool { return c.Failure == "" && c.SameCluster(then) },
		func(c *snapshot.Context) bool { return c.Name == then.Name },
		// A lone dump is often named by its date, and pairs whatever its name.
		func(c *snapshot.Context) bool {
			return len(snap.Contexts)+len(p.Baseline.Contexts) == 2 && c.Origin == snapshot.Dump && (c.ClusterUID == "" || then.ClusterUID == "")
		},
	} {
		if i := slices.IndexFunc(snap.Contexts, fits); i >= 0 {
			return i
		}
	}
	return -1
}

// Carried joins the clusters that were not read with the parts of the others that were not, and drops parts that are too old.
// They travel with each run, so retention cannot lose them.
func (p *Past) Carried(r *report.Report, unread []*snapshot.Context) *snapshot.Snapshot {
	carried := &snapshot.Snapshot{TakenAt: r.TakenAt, Contexts: unread}
	for _, part := range r.Carried {
		if part.ReadAt = cmp.Or(p.carriedSince[part.Name], part.ReadAt); r.TakenAt.Sub(part.ReadAt) < carryFor {
			carried.Contexts = append(carried.Contexts, part)
		}
	}
	return carried
}
