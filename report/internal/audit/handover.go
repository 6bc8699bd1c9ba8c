package audit

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// handOn gives the report what the next run must know of the cluster. It lets go of the objects before it packs that, which takes memory too.
func (c *clusterAudit) handOn(r *model.Report, coverage model.Coverage, results []*findings.ChunkResult) {
	cluster, formerName := c.cluster, history.FormerName(c.cluster)
	var page *model.Page
	if c.recorder != nil {
		var seen []*model.SeenChange
		for _, result := range results {
			seen, result.Seen = append(seen, result.Seen...), nil
		}
		page = c.recorder.Finish(seen, coverage, c.now)
	}
	var next *model.History
	if c.past != nil {
		next = c.nextHistory(results)
		if carried := history.Carried(cluster); carried != nil {
			r.Carried = append(r.Carried, carried)
		}
	}
	c.recorder, c.past = nil, nil
	cluster.Release()
	cluster.Forget()
	if page != nil {
		model.PutPage(r.Ledger, formerName, page)
	}
	if next != nil {
		history.Add(r.History, cluster.Name, next)
	}
}

func (c *clusterAudit) nextHistory(results []*findings.ChunkResult) *model.History {
	next := new(model.History)
	sightings := 0
	for _, result := range results {
		sightings += len(result.History.Sightings)
	}
	next.Sightings = slices.Grow(next.Sightings, sightings)
	for _, result := range results {
		history.Extend(next, &result.History)
		result.History = model.History{}
	}
	c.past.Carry(next, func(object *snapshot.Object) bool {
		_, taken := c.takes(c.cluster, object)
		return taken
	})
	return next
}
