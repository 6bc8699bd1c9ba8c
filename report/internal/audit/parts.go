package audit

import (
	"context"
	"iter"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// contextPart returns what adds up a cluster's results once more, for a report of its own.
func (a *audit) contextPart(cluster *verdict.Cluster, results []*findings.ChunkResult) func() *api.Report {
	return func() *api.Report {
		r, totals := a.newReport()
		totals.Add(cluster, new(model.Coverage), results)
		totals.Finish()
		return r
	}
}

// ByContext yields a report for each context under the name that it shows. The whole one was made with Options.ByContext.
func ByContext(whole *api.Report) iter.Seq2[string, *api.Report] {
	return func(yield func(string, *api.Report) bool) {
		for i, own := range whole.Contexts {
			part := own()
			part.Coverage = whole.Coverage[i : i+1 : i+1]
			complete(part, whole, func(f *model.Finding) bool { return f.Context == whole.Coverage[i].Context })
			if !yield(whole.Coverage[i].Context, part) {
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
			part := a.teamPart(whole, clusters, objects[team])
			complete(part, whole, func(f *model.Finding) bool { return f.Team == team })
			if !yield(team, part) {
				return
			}
		}
	}
}

// teamPart judges a selection of each cluster.
func (a *audit) teamPart(whole *api.Report, clusters []*clusterAudit, objects []selection) *api.Report {
	r, totals := a.newReport()
	r.Coverage = slices.Clone(whole.Coverage)
	for i, c := range clusters {
		r.Coverage[i].Counts = model.Counts{}
		totals.Add(c.cluster, &r.Coverage[i], resultsOf(c.judge(context.Background(), objects[i])))
		r.Coverage[i].Found = whole.Coverage[i].Found
	}
	totals.Finish()
	r.Found, r.Harms = whole.Found, whole.Harms
	return r
}

// complete gives a part what only the whole report has.
func complete(part, whole *api.Report, isOwn func(*model.Finding) bool) {
	part.Version, part.Checksum, part.Notice = whole.Version, whole.Checksum, whole.Notice
	for _, f := range whole.Resolved {
		if isOwn(f) {
			part.Resolved = append(part.Resolved, f)
		}
	}
	// A waiver that is unused in one part may be used in another.
	part.Waivers = slices.DeleteFunc(part.Waivers, func(use model.WaiverUse) bool { return use.Findings == 0 })
}
