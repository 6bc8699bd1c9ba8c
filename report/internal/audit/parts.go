package audit

import (
	"context"
	"iter"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// ByContext yields a report for each context of the whole one, under the name that it shows.
func ByContext(snap *snapshot.Snapshot, options api.Options, whole *api.Report) iter.Seq2[string, *api.Report] {
	return func(yield func(string, *api.Report) bool) {
		a := newAudit(snap, options)
		for i, cluster := range a.clusters {
			c := a.begin(cluster)
			part := a.part(whole, whole.Coverage[i:i+1], []*clusterAudit{c}, []selection{c.all()})
			part.Found = whole.Coverage[i].Found
			cluster.Release()
			if !yield(cluster.Label, part) {
				return
			}
		}
	}
}

// ByTeam yields a report for each team of the whole one.
func ByTeam(snap *snapshot.Snapshot, options api.Options, whole *api.Report) iter.Seq2[string, *api.Report] {
	return func(yield func(string, *api.Report) bool) {
		a := newAudit(snap, options)
		clusters, objects := make([]*clusterAudit, len(a.clusters)), map[string][]selection{}
		for i, cluster := range a.clusters {
			of := func(object *snapshot.Object) *selection {
				team := config.TeamOf(&a.Policy, cluster.Context, object)
				if objects[team] == nil {
					objects[team] = make([]selection, len(clusters))
				}
				return &objects[team][i]
			}
			clusters[i] = a.begin(cluster)
			for _, object := range cluster.Objects {
				of(object).present = append(of(object).present, object)
			}
			for _, object := range cluster.Missing() {
				of(object).missing = append(of(object).missing, object)
			}
		}
		for _, team := range whole.Teams {
			a.Filter.Team = &team
			part := a.part(whole, whole.Coverage, clusters, objects[team])
			part.Found, part.Harms = whole.Found, whole.Harms
			if !yield(team, part) {
				return
			}
		}
	}
}

// part judges a selection of each cluster.
func (a *audit) part(whole *api.Report, coverage []model.Coverage, clusters []*clusterAudit, objects []selection) *api.Report {
	r, totals := a.newReport()
	r.Version, r.Checksum, r.Notice, r.Coverage = whole.Version, whole.Checksum, whole.Notice, slices.Clone(coverage)
	for i, c := range clusters {
		r.Coverage[i].Counts = model.Counts{}
		totals.Add(c.cluster, &r.Coverage[i], resultsOf(c.judge(context.Background(), objects[i])))
		r.Coverage[i].Found = coverage[i].Found
	}
	totals.Finish()
	r.Resolved = slices.DeleteFunc(slices.Clone(whole.Resolved), func(f *model.Finding) bool {
		return a.Filter.Team != nil && f.Team != *a.Filter.Team ||
			!slices.ContainsFunc(coverage, func(c model.Coverage) bool { return c.Context == f.Context })
	})
	// A waiver that is unused in one part may be used in another.
	r.Waivers = slices.DeleteFunc(r.Waivers, func(use model.WaiverUse) bool { return use.Findings == 0 })
	return r
}
