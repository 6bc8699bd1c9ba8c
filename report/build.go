package report

import (
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// audit is one run of the rules over a fleet.
type audit struct {
	Options
	now      time.Time
	clusters []*verdict.Cluster
	memory   *memory
}

// Build runs every rule over the snapshot. The report does not refer to the snapshot, so the memory of
// a context that the caller no longer holds is freed as soon as it has been judged.
func Build(taken *snapshot.Snapshot, options Options) *Report {
	a := &audit{Options: options, now: taken.TakenAt, memory: recall(options.History)}
	fleet := newFleet(taken, &options)
	a.clusters = options.Filter.clusters(fleet)
	if a.memory != nil {
		a.memory.remind(fleet)
	}
	r := &Report{
		Title: "Flux field ownership audit", TakenAt: taken.TakenAt, Scope: options.Filter.String(), Coverage: make([]Coverage, len(a.clusters)),
		Compared: options.Baseline != nil, HasTeams: options.Policy.TeamLabel != "",
	}
	totals := newTotals(r, &options)
	for i, cluster := range a.clusters {
		r.Coverage[i] = coverageOf(cluster)
		totals.add(cluster, &r.Coverage[i], a.judge(cluster))
		r.Resolved = append(r.Resolved, a.vanished(cluster)...)
		cluster.Release()
		if a.memory == nil {
			cluster.Forget()
		}
	}
	totals.finish()
	if a.memory != nil {
		r.History = new(totals.history)
		a.carry(r.History)
		r.History.Trend = a.memory.trendWith(r)
	}
	return r
}
