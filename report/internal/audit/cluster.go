package audit

import (
	"context"
	"runtime"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
	"github.com/fluxaudit/fluxaudit/report/internal/history"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/register"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// clusterAudit is the audit of one cluster.
type clusterAudit struct {
	*audit
	cluster *verdict.Cluster
	past    *history.Cluster
	// writesHistory is not set for a part of a report, which only reads it.
	writesHistory bool
	// recorder is nil unless the audit keeps a ledger.
	recorder *register.Recorder
}

func (a *audit) begin(cluster *verdict.Cluster) *clusterAudit {
	c := &clusterAudit{audit: a, cluster: cluster}
	if a.past != nil {
		c.past = a.past.Attach(cluster, a.formerNames[cluster], rules.All)
	}
	return c
}

// beginRecording also makes the next history and register, if the audit keeps them.
func (a *audit) beginRecording(cluster *verdict.Cluster) *clusterAudit {
	c := a.begin(cluster)
	c.writesHistory = c.past != nil
	if a.Ledger != nil {
		c.recorder = register.NewRecorder(ledger.PackedClusterOf(a.Ledger, a.formerNames[cluster]), cluster, a.policy, a.now)
	}
	return c
}

// selection is some of a cluster's objects, and some of those that are missing from it, each in order.
type selection struct {
	present, missing []*snapshot.Object
	within           stored.Range
}

func (c *clusterAudit) all() selection {
	return selection{present: c.cluster.Objects, missing: c.cluster.Missing()}
}

// largestChunk bounds how many objects one goroutine judges into one result.
const largestChunk = 2560

// split cuts a selection of the whole range into equal ones, as many for each worker, so that none waits for another.
func (s selection) split() (shares []selection) {
	workers := runtime.GOMAXPROCS(0)
	size := len(s.present)/(workers*(len(s.present)/(workers*largestChunk)+1)) + 1
	for len(s.present) > size {
		next := s.present[size].Ref()
		missing, _ := slices.BinarySearchFunc(s.missing, next, func(o *snapshot.Object, ref snapshot.Ref) int { return o.Ref().Compare(ref) })
		shares = append(shares, selection{s.present[:size], s.missing[:missing], stored.Range{From: s.within.From, Before: &next}})
		s = selection{s.present[size:], s.missing[missing:], stored.Range{From: next}}
	}
	return append(shares, s)
}

// isJudged leaves out an applier of a namespace that was not asked for. It was read only to be consulted.
func (c *clusterAudit) isJudged(ref snapshot.Ref) bool {
	read, asked := c.cluster.Namespaces, c.Filter.Namespaces
	return len(read) == 0 || len(asked) == 0 || slices.Contains(read, ref.Namespace) || slices.Contains(asked, ref.Namespace)
}

// judge runs the rules on every core, and returns the chunks in the objects' order.
func (c *clusterAudit) judge(ctx context.Context, objects selection) []chunk {
	shares := objects.split()
	chunks := make([]chunk, len(shares))
	parallel.Each(ctx, shares, func(i int, share selection) { chunks[i] = c.judgeChunk(share) })
	return chunks
}
