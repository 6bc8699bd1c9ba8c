// Package audit runs the rules over a fleet.
package audit

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/coverage"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// audit is the rules' run over a fleet.
type audit struct {
	api.Options
	now      time.Time
	clusters []*verdict.Cluster
	policy   *policy.Policy
	// past is nil outside an archive. formerNames are those under which it and the ledger know the clusters.
	past        *history.Past
	formerNames map[*verdict.Cluster]string
}

func newAudit(snap *snapshot.Snapshot, options api.Options) *audit {
	a := &audit{Options: options, now: snap.TakenAt, past: history.Load(options.History, snap.TakenAt)}
	fleet := verdict.NewFleet(withExpected(snap, &options.Policy), &a.Options)
	a.clusters = fleet.Chosen(&a.Filter)
	a.formerNames = fleet.FormerNames(func(name string) bool { return a.past.Knows(name) || ledger.HasCluster(a.Ledger, name) })
	if a.Baseline != nil {
		a.Baseline = new(snapshot.Snapshot) // The clusters hold its contexts, and let go of each once it is judged.
	}
	a.policy = policy.New(&a.Options, a.now)
	return a
}

// withExpected adds, as not read, each cluster that the policy expects and the snapshot lacks.
func withExpected(snap *snapshot.Snapshot, policy *config.Policy) *snapshot.Snapshot {
	whole := *snap
	for _, name := range policy.Expected {
		for own, alias := range policy.Aliases {
			if alias == name {
				name = own
				break
			}
		}
		if !model.MatchesAny(policy.Retired, name) && !slices.ContainsFunc(whole.Contexts, func(c *snapshot.Context) bool { return c.Name == name }) {
			whole.Contexts = append(slices.Clip(whole.Contexts),
				&snapshot.Context{Name: name, Failure: "the configuration expects it, and it is not in the input"})
		}
	}
	return &whole
}

func (a *audit) newReport() (*api.Report, *findings.Totals) {
	r := &api.Report{
		Title: "Flux field ownership audit", TakenAt: a.now, Scope: a.Filter.String(), Compared: a.Baseline != nil,
		HasTeams: a.Policy.TeamLabel != "",
	}
	return r, findings.NewTotals(r, &a.Options)
}

// Run audits a snapshot. The report does not refer to it, so a context that the caller no longer holds is freed once it is judged.
func Run(ctx context.Context, snap *snapshot.Snapshot, options api.Options) (*api.Report, error) {
	a := newAudit(snap, options)
	r, totals := a.newReport()
	r.Coverage = make([]model.Coverage, len(a.clusters))
	examined := coverage.Examined{Namespaces: map[string]bool{}}
	if a.Ledger != nil {
		r.Ledger = new(ledger.Ledger)
	}
	notedReleases := false
	for i, cluster := range a.clusters {
		c := a.beginRecording(cluster)
		var covering sync.WaitGroup
		covering.Go(func() {
			r.Coverage[i] = coverage.Of(cluster)
			coverage.NoteIfEmpty(&r.Coverage[i], cluster)
			examined.SeeNamespaces(cluster, a.Filter.Namespaces)
		})
		chunks := c.judge(ctx, c.all())
		covering.Wait()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		results := resultsOf(chunks)
		totals.Add(cluster, &r.Coverage[i], results)
		if a.ByContext {
			r.Contexts = append(r.Contexts, a.contextPart(cluster, results))
		}
		r.Coverage[i].Population = populationOf(cluster, results)
		for _, result := range results {
			examined.Objects += result.Examined
			if result.WantsReleases && !notedReleases {
				coverage.NoteReleases(&r.Coverage[i], cluster)
				notedReleases = true
			}
		}
		c.handOn(r, r.Coverage[i], chunks)
	}
	examined.AddGaps(r.Coverage, &a.Filter)
	totals.Finish()
	a.handOnAbsent(r)
	return r, nil
}
