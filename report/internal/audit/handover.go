package audit

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/register"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// handOn gives the report the cluster's resolved findings, and what the next run must know of it.
func (c *clusterAudit) handOn(r *api.Report, coverage model.Coverage, chunks []chunk) {
	var changes []register.Updated
	var resolved []history.Resolved
	var written []history.Written
	for _, chunk := range chunks {
		changes, resolved, written = append(changes, chunk.changes), append(resolved, chunk.resolved...), append(written, chunk.history)
	}
	if c.recorder != nil {
		ledger.PutCluster(r.Ledger, c.recorder.Finish(changes, coverage))
	}
	if !c.past.HasFindings() {
		resolved = append(resolved, history.NewComparison(c.cluster, advice.NewStringCache()).Gone(rules.All)...)
	}
	if c.past != nil {
		c.past.DateResolved(resolved)
		for _, part := range written {
			resolved = append(resolved, part.Resolved...)
		}
		c.past.Finish(written)
		c.past.Count(coverage)
		if carried := history.Carried(c.cluster); carried != nil {
			r.Carried = append(r.Carried, carried)
		}
	}
	for _, f := range resolved {
		if c.takesResolved(f) {
			r.Resolved = append(r.Resolved, f.Finding)
		}
	}
	c.cluster.Release()
	c.cluster.Forget()
}

// takesResolved completes a resolved finding, and reports whether the filter lets it through.
func (c *clusterAudit) takesResolved(f history.Resolved) bool {
	in, object := c.cluster, c.cluster.Find(f.Ref)
	if object == nil {
		in = c.cluster.Baseline
		object = cmp.Or(in.Find(f.Ref), in.FindMissing(f.Ref), &snapshot.Object{Type: &snapshot.Type{}, Namespace: f.Ref.Namespace})
	}
	f.Context, f.Team, f.Severity = c.cluster.Label, config.TeamOf(&c.Policy, in.Context, object), config.SeverityOf(&c.Policy, f.Finding)
	return model.TakesObject(&c.Filter, object, f.Team) && model.TakesFinding(&c.Filter, f.Finding)
}

// handOnAbsent completes the next history and ledger, with the contexts that this run did not judge.
func (a *audit) handOnAbsent(r *api.Report) {
	if a.past != nil {
		a.past.CarryAbsent(a.Policy.Retired)
		a.past.EndTrend(r)
		r.History = a.past.Next
	}
	if a.Ledger == nil {
		return
	}
	for _, name := range ledger.LedgerContexts(a.Ledger) {
		if !slices.ContainsFunc(a.clusters, func(c *verdict.Cluster) bool { return a.formerNames[c] == name }) {
			register.CarryAbsent(r.Ledger, ledger.ClusterOf(a.Ledger, name), a.now, a.LedgerLife)
		}
	}
}
