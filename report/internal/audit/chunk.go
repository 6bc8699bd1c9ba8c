package audit

import (
	"cmp"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/register"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
)

// chunk is what judging a range of objects gave.
type chunk struct {
	// missing is nil if no object of the range is.
	present, missing *findings.ChunkResult
	// resolved are the findings that only the baseline has.
	resolved []history.Resolved
	history  history.Written
	changes  register.Updated
}

// resultsOf puts those of the missing objects last.
func resultsOf(chunks []chunk) (results []*findings.ChunkResult) {
	var missing []*findings.ChunkResult
	for _, chunk := range chunks {
		results = append(results, chunk.present)
		if chunk.missing != nil {
			missing = append(missing, chunk.missing)
		}
	}
	return append(results, missing...)
}

// chunkAudit judges the objects of a chunk in their order, on one goroutine.
type chunkAudit struct {
	*clusterAudit
	pass       *check.Pass
	comparison history.Comparison
	resolved   []history.Resolved
	// Each of these is nil unless the audit keeps it.
	earlier *history.Reader
	next    *history.Writer
	changes *register.Changes
}

func (c *clusterAudit) beginChunk(objects selection) *chunkAudit {
	cache := advice.NewStringCache()
	a := &chunkAudit{clusterAudit: c, pass: check.NewPass(c.cluster.Name, c.now, cache), comparison: history.NewComparison(c.cluster, cache)}
	if c.past != nil {
		a.earlier = c.past.Reader(objects.within)
	}
	if c.writesHistory {
		a.next = a.earlier.Writer(c.isJudged)
	}
	if c.recorder != nil {
		a.changes = c.recorder.Changes(objects.within)
	}
	return a
}

func (c *clusterAudit) judgeChunk(objects selection) (result chunk) {
	a, missing := c.beginChunk(objects), objects.missing
	result.present = findings.NewChunkResult()
	defer result.present.Seal()
	if len(missing) > 0 {
		result.missing = findings.NewChunkResult()
		defer result.missing.Seal()
	}
	judgeMissingBefore := func(limit *snapshot.Object) {
		for ; len(missing) > 0 && (limit == nil || missing[0].Ref().Compare(limit.Ref()) < 0); missing = missing[1:] {
			a.pass.ResetToMissing(c.cluster, missing[0])
			a.judgeObject(result.missing)
		}
	}
	for _, object := range objects.present {
		judgeMissingBefore(object)
		a.pass.Reset(c.cluster, object)
		a.judgeObject(result.present)
	}
	judgeMissingBefore(nil)
	result.resolved = a.resolved
	if a.next != nil {
		result.history = a.next.Finish()
	}
	if a.changes != nil {
		result.changes = a.changes.Finish()
	}
	return result
}

// judgeObject judges an object that the filter leaves out too, because the totals, the history and the register speak of all.
func (a *chunkAudit) judgeObject(result *findings.ChunkResult) {
	p, object := a.pass, a.pass.Ref()
	countIn(&result.Population, p.Subject)
	if !a.isJudged(object) {
		return
	}
	team := config.TeamOf(&a.Policy, a.cluster.Context, p.Object)
	taken := model.TakesObject(&a.Filter, p.Object, team)
	if a.next != nil {
		a.next.PassOver(&object)
		defer a.next.Leave(p)
	}
	if a.earlier != nil {
		a.earlier.Enter(p)
	}
	found := p.Run(rules.All)
	switch {
	case taken && p.IsExamined() && !p.Missing:
		result.Examine(p.Object, team)
		if !a.SkipExamined {
			result.ListExamined(p, team)
		}
	case taken && len(found) > 0:
		result.SeeTeam(team)
	}
	if a.Baseline != nil && !a.past.HasFindings() {
		a.resolved = append(a.resolved, a.comparison.Compare(p.Subject, found, rules.All)...)
	}
	for _, f := range found {
		f.Team = team
		a.add(f, taken, result)
	}
	if a.changes != nil {
		a.changes.Observe(p, found, team)
	}
}

func (a *chunkAudit) add(f check.Found, objectTaken bool, result *findings.ChunkResult) {
	at := policy.Circumstances{ContextName: a.cluster.Name, MadeBy: cmp.Or(f.Time, a.now), OutOfScope: !objectTaken}
	if a.cluster.Baseline != nil {
		at.ComparedWith = a.cluster.Baseline.ReadAt
	}
	if a.earlier == nil {
		result.Add(f, a.policy, at)
		return
	}
	if a.Baseline != nil && a.past.HasFindings() {
		f.Change = model.New
	}
	age := a.earlier.Date(f, a.Retries)
	at.MadeBy = cmp.Or(f.Time, age.LastNew)
	result.Add(f, a.policy, at)
	if a.next != nil {
		a.next.Add(a.pass, f, age, objectTaken && model.TakesFinding(&a.Filter, f.Finding))
	}
}
