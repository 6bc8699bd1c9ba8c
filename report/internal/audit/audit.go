// Package audit runs the rules over a fleet.
package audit

import (
	"context"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/coverage"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/register"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// audit is the rules' run over a fleet.
type audit struct {
	model.Options
	now      time.Time
	clusters []*verdict.Cluster
	policy   *findings.Policy
	// past is nil outside an archive.
	past *history.Past
}

func newAudit(snap *snapshot.Snapshot, options model.Options) *audit {
	a := &audit{Options: options, now: snap.TakenAt, past: history.Load(options.History, snap.TakenAt)}
	a.clusters = verdict.NewFleet(snap, &a.Options).Chosen(&a.Filter)
	if a.Baseline != nil {
		a.Baseline = new(snapshot.Snapshot) // The clusters hold its contexts, and let go of each once it is judged.
	}
	a.policy = findings.NewPolicy(&a.Options, a.now)
	return a
}

func (a *audit) newReport() (*model.Report, *findings.Totals) {
	r := &model.Report{
		Title: "Flux field ownership audit", TakenAt: a.now, Scope: a.Filter.String(), Compared: a.Baseline != nil,
		HasTeams: a.Policy.TeamLabel != "",
	}
	return r, findings.NewTotals(r, &a.Options)
}

// Run audits a snapshot. The report does not refer to it, so a context that the caller no longer holds is freed once it is judged.
func Run(ctx context.Context, snap *snapshot.Snapshot, options model.Options) (*model.Report, error) {
	a := newAudit(snap, options)
	r, totals := a.newReport()
	r.Coverage = make([]model.Coverage, len(a.clusters))
	examined := coverage.Examined{Namespaces: map[string]bool{}}
	if a.past != nil {
		r.History = a.past.Begin()
	}
	if a.Ledger != nil {
		r.Ledger = model.CopyLedger(a.Ledger)
	}
	notedReleases := false
	for i, cluster := range a.clusters {
		r.Coverage[i] = coverage.Of(cluster)
		coverage.NoteIfEmpty(&r.Coverage[i], cluster)
		examined.SeeNamespaces(cluster, a.Filter.Namespaces)
		c := a.begin(cluster)
		if r.Ledger != nil {
			c.recorder = register.NewRecorder(r.Ledger, history.FormerName(cluster), cluster, a.policy)
		}
		results := c.judge(ctx, c.all())
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		totals.Add(cluster, &r.Coverage[i], results)
		r.Coverage[i].Population = populationOf(cluster, results)
		for _, result := range results {
			examined.Objects += result.Examined
			if result.WantsReleases && !notedReleases {
				coverage.NoteReleases(&r.Coverage[i], cluster)
				notedReleases = true
			}
		}
		c.handOn(r, r.Coverage[i], results)
	}
	examined.AddGaps(r.Coverage, &a.Filter)
	totals.Finish()
	if r.Ledger != nil {
		register.ForgetAbsent(r.Ledger, a.clusters, a.now, a.LedgerLife)
	}
	if a.past != nil {
		a.past.CarryAbsent(r.History, a.clusters, a.Policy.Retired)
		r.History.Trend = a.past.TrendWith(r)
	}
	if len(r.Causes) > 0 && a.InputArgs != nil {
		r.Explain = advice.ExplainCommand(r.Causes[0].Example.Object, a.InputArgs)
	}
	return r, nil
}
