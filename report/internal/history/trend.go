package history

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

const longestTrend = 30

// Count keeps a cluster's counts for the trend. A part that was not read must not look mended, so then none of them falls.
func (c *Cluster) Count(coverage model.Coverage) {
	counts := coverage.Found
	if isPartial(coverage) {
		counts = combine(counts, c.past.last.Counts[c.formerName], func(a, b int) int { return max(a, b) })
	}
	c.past.Next.Counts[c.cluster.Name] = counts
}

func isPartial(c model.Coverage) bool { return !c.Complete || len(c.Namespaces) > 0 }

// EndTrend adds the report's point to the next history's trend.
func (p *Past) EndTrend(r *api.Report) {
	point := stored.TrendPoint{TakenAt: r.TakenAt, Contexts: len(r.Coverage), Partial: slices.ContainsFunc(r.Coverage, isPartial)}
	for _, counts := range p.Next.Counts {
		point.Counts = combine(point.Counts, counts, func(a, b int) int { return a + b })
	}
	point.Counts.New = r.Counts.New
	for _, coverage := range r.Coverage {
		if coverage.Read {
			point.ContextsRead++
		}
	}
	p.Next.Trend = append(slices.Clone(p.last.Trend[max(0, len(p.last.Trend)+1-longestTrend):]), point)
}

func combine(a, b model.Counts, with func(a, b int) int) model.Counts {
	for i, count := range fieldsOf(&a) {
		*count = with(*count, *fieldsOf(&b)[i])
	}
	return a
}

func fieldsOf(c *model.Counts) []*int {
	return []*int{
		&c.Errors, &c.Warnings, &c.Info, &c.Waived, &c.Undone, &c.Deferred, &c.Stays, &c.CannotTell, &c.DeadOptOuts, &c.TwoOwners,
		&c.Unattributed, &c.Changes, &c.Outages, &c.Stopped, &c.Hazards,
	}
}
