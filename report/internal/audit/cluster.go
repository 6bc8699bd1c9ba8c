package audit

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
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

// selection is some of a cluster's objects, and some of those that are missing from it.
type selection struct{ present, missing []*snapshot.Object }

// chunk is what judging some neighbouring objects gave. One goroutine fills it.
type chunk struct {
	*findings.ChunkResult
	records history.Records
	seen    register.Seen
	// resolved are the findings that only the baseline has.
	resolved []history.Resolved
}

func resultsOf(chunks []*chunk) []*findings.ChunkResult {
	results := make([]*findings.ChunkResult, len(chunks))
	for i, chunk := range chunks {
		results[i] = chunk.ChunkResult
	}
	return results
}

func (a *audit) begin(cluster *verdict.Cluster) *clusterAudit {
	c := &clusterAudit{audit: a, cluster: cluster}
	if a.past != nil {
		c.past = a.past.Attach(cluster, a.formerNames[cluster], rules.All)
	}
	return c
}

// beginRecording also opens the cluster's register, if the audit keeps a ledger.
func (a *audit) beginRecording(cluster *verdict.Cluster) *clusterAudit {
	if a.Ledger == nil {
		return a.begin(cluster)
	}
	kept := make(chan *ledger.ClusterRegister)
	go func() { kept <- ledger.ClusterOf(a.Ledger, a.formerNames[cluster]) }() // Unpacking it takes as long as the history.
	c := a.begin(cluster)
	c.recorder = register.NewRecorder(<-kept, cluster, a.policy)
	return c
}

func (c *clusterAudit) all() selection { return selection{c.cluster.Objects, c.cluster.Missing()} }

// isJudged leaves out an applier of a namespace that was not asked for. It was read only to be consulted.
func (c *clusterAudit) isJudged(ref snapshot.Ref) bool {
	read, asked := c.cluster.Namespaces, c.Filter.Namespaces
	return len(read) == 0 || len(asked) == 0 || slices.Contains(read, ref.Namespace) || slices.Contains(asked, ref.Namespace)
}

// judge runs the rules on every core, and returns the chunks in the objects' order.
func (c *clusterAudit) judge(ctx context.Context, objects selection) []*chunk {
	workers := runtime.GOMAXPROCS(0)
	// Equal chunks, as many for each worker, so that none waits for another.
	count := workers * (len(objects.present)/(workers*largestChunk) + 1)
	shares := slices.Collect(slices.Chunk(objects.present, len(objects.present)/count+1))
	chunks := make([]*chunk, len(shares), len(shares)+1)
	parallel.Each(ctx, shares, func(i int, share []*snapshot.Object) { chunks[i] = c.judgeChunk(share, (*verdict.Subject).Reset) })
	if len(objects.missing) > 0 {
		chunks = append(chunks, c.judgeChunk(objects.missing, (*verdict.Subject).ResetToMissing))
	}
	return chunks
}

func (c *clusterAudit) judgeChunk(objects []*snapshot.Object, reset func(*verdict.Subject, *verdict.Cluster, *snapshot.Object)) *chunk {
	result, cache := &chunk{ChunkResult: findings.NewChunkResult()}, advice.NewStringCache()
	defer result.Seal()
	p, comparison := check.NewPass(c.cluster.Name, c.now, cache), history.NewComparison(c.cluster, cache)
	if c.past != nil {
		p.Records = c.past.RecordsOf
		defer result.records.Seal()
	}
	if c.recorder != nil {
		defer c.recorder.Seal(&result.seen)
	}
	for _, object := range objects {
		reset(p.Subject, c.cluster, object)
		countIn(&result.Population, p.Subject)
		if c.isJudged(object.Ref()) {
			c.judgeObject(p, comparison, result)
		}
	}
	return result
}

// judgeObject judges an object that the filter leaves out too, because the totals, the history and the register speak of all.
func (c *clusterAudit) judgeObject(p *check.Pass, comparison history.Comparison, result *chunk) {
	team := config.TeamOf(&c.Policy, c.cluster.Context, p.Object)
	taken := model.TakesObject(&c.Filter, p.Object, team)
	if c.past != nil {
		c.past.Prepare(p, &result.records)
	}
	found := p.Run(rules.All)
	switch {
	case taken && p.IsExamined() && !p.Missing:
		result.Examine(p.Object, team)
		if !c.SkipExamined {
			result.ListExamined(p, team)
		}
	case taken && len(found) > 0:
		result.SeeTeam(team)
	}
	if c.Baseline != nil && !c.past.HasFindings() {
		result.resolved = append(result.resolved, comparison.Compare(p.Subject, found, rules.All)...)
	}
	for _, f := range found {
		f.Team = team
		c.add(p, f, taken, result)
	}
	if c.recorder != nil {
		result.seen.Changes = append(result.seen.Changes, c.recorder.Observe(p, found, team)...)
	}
}

func (c *clusterAudit) add(p *check.Pass, f check.Found, objectTaken bool, result *chunk) {
	at := policy.Circumstances{ContextName: c.cluster.Name, MadeBy: cmp.Or(f.Time, c.now), OutOfScope: !objectTaken}
	if c.cluster.Baseline != nil {
		at.ComparedWith = c.cluster.Baseline.ReadAt
	}
	if c.past == nil {
		result.Add(f, c.policy, at)
		return
	}
	if c.Baseline != nil && c.past.HasFindings() {
		f.Change = model.New
	}
	age := c.past.Date(p.Ref(), f, c.Retries)
	at.MadeBy = cmp.Or(f.Time, age.LastNew)
	result.Add(f, c.policy, at)
	result.records.Add(p, f, age, objectTaken && model.TakesFinding(&c.Filter, f.Finding))
}
