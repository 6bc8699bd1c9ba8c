// Package register keeps the ledger of changes made outside the source, and makes a period's register from it.
package register

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Recorder adds one reading of a cluster to its page of the ledger.
type Recorder struct {
	page    *model.Page
	cluster *verdict.Cluster
	policy  *findings.Policy
	names   *advice.StringCache
	// open are the changes that are still there, by object.
	open map[snapshot.Ref][]*model.SeenChange
	// previous is when the cluster was last read, or zero.
	previous time.Time
}

// NewRecorder opens a cluster's page, which an earlier run may have kept under another name, and closes the changes that are gone.
func NewRecorder(ledger *model.Ledger, formerName string, cluster *verdict.Cluster, policy *findings.Policy) *Recorder {
	r := openPage(ledger, formerName, cluster, policy)
	if cluster.Baseline != nil {
		r.previous = cluster.Baseline.ReadAt
	}
	for _, change := range r.page.Seen {
		if change.Status != model.StatusOpen {
			continue
		}
		if r.follow(change); change.Status == model.StatusOpen {
			r.waive(change)
			r.open[change.Ref()] = append(r.open[change.Ref()], change)
		}
	}
	return r
}

func openPage(ledger *model.Ledger, name string, cluster *verdict.Cluster, policy *findings.Policy) *Recorder {
	r := &Recorder{
		page: model.PageOf(ledger, name), cluster: cluster, policy: policy, names: advice.NewStringCache(),
		open: map[snapshot.Ref][]*model.SeenChange{},
	}
	r.page.Context, r.page.Label = cluster.Name, cluster.Label
	return r
}

// waive gives an open change the waiver that covers it, which may have been written after the change was first seen.
func (r *Recorder) waive(change *model.SeenChange) {
	if change.Waiver == nil && r.cluster.Failure == "" && len(r.policy.Policy.Waivers) > 0 {
		change.Waiver = r.policy.WaiverOf(&model.Finding{
			ID: change.Finding, Rule: change.Rule, Context: r.cluster.Label, Object: change.Object, Managers: change.Managers, Users: change.Users,
			Fields: slices.Concat(change.Fields, change.PossibleFields),
		}, r.cluster.Name, change.Time, r.cluster.ReadAt)
	}
}

// Finish adds the changes that Observe returned, the logged writes and the reading, and returns the page.
func (r *Recorder) Finish(seen []*model.SeenChange, coverage model.Coverage, now time.Time) *model.Page {
	r.page.Seen = append(r.page.Seen, seen...)
	reading := model.Reading{Run: r.policy.Run, At: cmp.Or(r.cluster.ReadAt, now), Read: coverage.Read, Complete: coverage.Complete}
	if len(coverage.Gaps) > 0 {
		reading.Gap = strings.TrimPrefix(coverage.Gaps[0].Resource+": "+coverage.Gaps[0].Reason, ": ")
	}
	r.page.Readings = append(r.page.Readings, reading)
	r.addLog()
	forget(r.page, now, r.policy.LedgerLife)
	return r.page
}

// AddLogs adds the audit logs of a snapshot that the ledger already has, or that holds no objects.
func AddLogs(snap *snapshot.Snapshot, options model.Options) *model.Ledger {
	ledger, policy := model.CopyLedger(options.Ledger), findings.NewPolicy(&options, snap.TakenAt)
	for _, cluster := range verdict.NewFleet(snap, &options).Clusters {
		if cluster.AuditLog != nil {
			r := openPage(ledger, cluster.Name, cluster, policy)
			r.addLog()
			model.PutPage(ledger, cluster.Name, r.page)
		}
	}
	return ledger
}

// ForgetAbsent ages the pages of the contexts that a run did not have.
func ForgetAbsent(ledger *model.Ledger, present []*verdict.Cluster, now time.Time, life time.Duration) {
	for _, name := range model.LedgerContexts(ledger) {
		if life > 0 && !slices.ContainsFunc(present, func(c *verdict.Cluster) bool { return c.Name == name }) {
			page := model.PageOf(ledger, name)
			if forget(page, now, life); len(page.Readings) == 0 {
				page.Seen, page.Writes = nil, nil // No one will see them close.
			}
			model.PutPage(ledger, name, page)
		}
	}
}

// forget drops what ended longer ago than the ledger's life.
func forget(page *model.Page, now time.Time, life time.Duration) {
	if life == 0 {
		return
	}
	cutoff, stillOpen := now.Add(-life), map[snapshot.Ref]bool{}
	page.Readings = slices.DeleteFunc(page.Readings, func(r model.Reading) bool { return r.At.Before(cutoff) })
	page.Hours = slices.DeleteFunc(page.Hours, func(h snapshot.LoggedHour) bool { return h.To.Before(cutoff) })
	page.Flawed = slices.DeleteFunc(page.Flawed, func(log model.FlawedLog) bool { return log.To.Before(cutoff) })
	page.Seen = slices.DeleteFunc(page.Seen, func(c *model.SeenChange) bool {
		old := c.Status != model.StatusOpen && c.ClosedAt.Before(cutoff)
		stillOpen[c.Ref()] = stillOpen[c.Ref()] || !old && c.Time.Before(cutoff)
		return old
	})
	page.Writes = slices.DeleteFunc(page.Writes, func(w *model.KeptWrite) bool {
		return w.Time.Before(cutoff) && w.ClosedAt.Before(cutoff) && w.Status != model.StatusOpen && !stillOpen[w.Object]
	})
}

// idOf is the same in every register that has the row.
func idOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return "ch" + hex.EncodeToString(sum[:7])
}
