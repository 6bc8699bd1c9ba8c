package audit

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/register"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// largestChunk bounds how many objects one goroutine judges into one result.
const largestChunk = 2560

// clusterAudit is the audit of one cluster.
type clusterAudit struct {
	*audit
	cluster *verdict.Cluster
	past    *history.Cluster
	// recorder is nil unless the audit keeps a ledger.
	recorder *register.Recorder
}

// selection is some of a cluster's objects and some of its baseline's, with some of those that are missing from each.
type selection struct{ now, before, missing, missingBefore []*snapshot.Object }

func (a *audit) begin(cluster *verdict.Cluster) *clusterAudit {
	c := &clusterAudit{audit: a, cluster: cluster}
	if a.past != nil {
		c.past = a.past.Attach(cluster)
	}
	return c
}

func (c *clusterAudit) all() selection {
	objects := selection{now: c.cluster.Objects, missing: c.cluster.Missing()}
	if c.cluster.Baseline != nil {
		objects.before, objects.missingBefore = c.cluster.Baseline.Objects, c.cluster.Baseline.Missing()
	}
	return objects
}

// takes returns the object's team, and whether the filter lets the object through.
func (c *clusterAudit) takes(in *verdict.Cluster, object *snapshot.Object) (string, bool) {
	team := model.TeamOf(&c.Policy, in.Context, object)
	return team, model.TakesObject(&c.Filter, object, team)
}

// judge runs the rules on every core, and returns the results in the objects' order.
func (c *clusterAudit) judge(ctx context.Context, objects selection) []*findings.ChunkResult {
	workers := runtime.GOMAXPROCS(0)
	// Equal chunks, as many for each worker, so that none waits for another.
	count := workers * (len(objects.now)/(workers*largestChunk) + 1)
	chunks := slices.Collect(slices.Chunk(objects.now, len(objects.now)/count+1))
	results := make([]*findings.ChunkResult, len(chunks), len(chunks)+2)
	var group errgroup.Group
	group.SetLimit(workers)
	for i, chunk := range chunks {
		group.Go(func() error {
			if ctx.Err() == nil {
				results[i] = c.judgeChunk(chunk, (*verdict.Subject).Reset)
			}
			return nil
		})
	}
	_ = group.Wait() // No task fails.
	if len(objects.missing) > 0 {
		results = append(results, c.judgeChunk(objects.missing, (*verdict.Subject).ResetToMissing))
	}
	if len(objects.before)+len(objects.missingBefore) > 0 {
		results = append(results, c.vanished(objects))
	}
	return results
}

func (c *clusterAudit) judgeChunk(objects []*snapshot.Object,
	reset func(*verdict.Subject, *verdict.Cluster, *snapshot.Object)) *findings.ChunkResult {
	result, cache := findings.NewChunkResult(), advice.NewStringCache()
	defer result.Seal()
	p, comparison := check.NewPass(c.cluster.Name, c.now, cache), history.NewComparison(c.cluster, cache)
	if c.past != nil {
		p.Sightings = c.past.SightingsOf
	}
	for _, object := range objects {
		reset(p.Subject, c.cluster, object)
		countIn(&result.Population, p.Subject)
		if team, taken := c.takes(c.cluster, object); taken {
			c.judgeObject(p, comparison, team, result)
		}
	}
	return result
}

func (c *clusterAudit) judgeObject(p *check.Pass, comparison history.Comparison, team string, result *findings.ChunkResult) {
	if p.IsExamined() && !p.Missing {
		result.Examine(p.Object, team)
		if !c.SkipExamined {
			result.ListExamined(p, team)
		}
	}
	if c.past != nil {
		c.past.Prepare(p, &result.History)
	}
	found := p.Run(rules.All)
	if len(found) > 0 && (p.Missing || !p.IsExamined()) {
		result.SeeTeam(team)
	}
	if c.Baseline != nil {
		c.addResolved(result, team, comparison.Compare(p.Subject, found, rules.All))
	}
	at := findings.Circumstances{ContextName: c.cluster.Name}
	if c.cluster.Baseline != nil {
		at.ComparedWith = c.cluster.Baseline.ReadAt
	}
	for _, f := range found {
		lastNew := c.now
		if c.past != nil {
			lastNew = c.past.Date(p, f, c.Retries, &result.History)
		}
		f.Team, at.MadeBy = team, cmp.Or(f.Time, lastNew)
		if result.Add(f, c.policy, at); c.past != nil {
			result.History.Sightings[len(result.History.Sightings)-1].State.New = f.Change != model.Unchanged
		}
	}
	if c.recorder != nil {
		result.Seen = append(result.Seen, c.recorder.Observe(p, found, team)...)
	}
}

// vanished resolves the findings of the baseline's objects that are gone.
func (c *clusterAudit) vanished(objects selection) *findings.ChunkResult {
	result, comparison := findings.NewChunkResult(), history.NewComparison(c.cluster, advice.NewStringCache())
	defer result.Seal()
	for _, object := range objects.before {
		if team, taken := c.takes(c.cluster.Baseline, object); taken {
			c.addResolved(result, team, comparison.Vanished(object, rules.All))
		}
	}
	for _, object := range objects.missingBefore {
		if team, taken := c.takes(c.cluster.Baseline, object); taken {
			c.addResolved(result, team, comparison.Unlisted(object, rules.All))
		}
	}
	return result
}

func (c *clusterAudit) addResolved(result *findings.ChunkResult, team string, resolved []*model.Finding) {
	for _, f := range resolved {
		f.Change, f.Context, f.Team, f.Severity = model.Resolved, c.cluster.Label, team, model.SeverityOf(&c.Policy, f)
		if c.past != nil {
			f.FirstSeen = c.past.FirstSeen(f.ID)
		}
		if model.TakesFinding(&c.Filter, f) {
			result.Resolved = append(result.Resolved, f)
		}
	}
}
