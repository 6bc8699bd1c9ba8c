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
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Recorder adds one reading of a cluster to its page of the ledger.
type Recorder struct {
	page    *model.Page
	cluster *verdict.Cluster
	policy  *policy.Policy
	names   *advice.StringCache
	// open are the changes that are still there, by object.
	open map[snapshot.Ref][]*model.SeenChange
	// previous is when the cluster was last read, or zero.
	previous time.Time
}

// NewRecorder takes a cluster's page, which an earlier run may have kept under another name, and closes the changes that are gone.
func NewRecorder(page *model.Page, cluster *verdict.Cluster, waivers *policy.Policy) *Recorder {
	r := openPage(page, cluster, waivers)
	if cluster.Baseline != nil {
		r.previous = cluster.Baseline.ReadAt
	}
	for _, change := range r.page.Seen {
		if change.Status == model.StatusOpen {
			r.follow(change)
		}
		if change.Status == model.StatusOpen {
			r.waive(change)
			r.open[change.Ref()] = append(r.open[change.Ref()], change)
		}
	}
	return r
}

func openPage(page *model.Page, cluster *verdict.Cluster, waivers *policy.Policy) *Recorder {
	if page.Context != cluster.Name && page.Context != "" && !slices.Contains(page.FormerNames, page.Context) {
		page.FormerNames = append(page.FormerNames, page.Context)
	}
	page.Context, page.Label = cluster.Name, cluster.Label
	return &Recorder{page: page, cluster: cluster, policy: waivers, names: advice.NewStringCache(), open: map[snapshot.Ref][]*model.SeenChange{}}
}

// waive gives an open change the waiver that covers it now, which may have been written or renewed after the change was first seen.
func (r *Recorder) waive(change *model.SeenChange) {
	if change.Waiver != nil && !model.Expired(change.Waiver, r.cluster.ReadAt) || r.cluster.Failure != "" || len(r.policy.Policy.Waivers) == 0 {
		return
	}
	if waiver := r.policy.WaiverOf(findingOf(&change.Row, r.cluster.Label), r.cluster.Name, change.Time, r.cluster.ReadAt); waiver != nil {
		change.ApprovedAfterwards = change.ApprovedAfterwards || change.Waiver == nil && change.SeenBy != r.policy.Run
		change.Waiver = waiver
	}
}

// Finish adds the changes that Observe returned, the logged writes and the reading, and returns the page.
func (r *Recorder) Finish(seen []*model.SeenChange, coverage model.Coverage, now time.Time) *model.Page {
	r.page.Seen = append(r.page.Seen, seen...)
	// A gap in a log is kept under its own times, since a later log may fill it.
	i := slices.IndexFunc(coverage.Gaps, func(gap model.Gap) bool { return !gap.InLog })
	reading := model.Reading{
		Run: r.policy.Run, At: cmp.Or(r.cluster.ReadAt, now), Read: coverage.Read, Complete: i < 0, Namespaces: coverage.Namespaces,
	}
	if i >= 0 {
		reading.Gap = strings.TrimPrefix(coverage.Gaps[i].Resource+": "+coverage.Gaps[i].Reason, ": ")
	}
	r.page.Readings = append(r.page.Readings, reading)
	r.addLog()
	r.addLogGaps()
	forget(r.page, now, r.policy.LedgerLife)
	return r.page
}

// addLogGaps keeps the times that the cluster's log lacks, and drops those of earlier logs that it makes good.
func (r *Recorder) addLogGaps() {
	log := r.cluster.AuditLog
	if log == nil {
		return
	}
	r.page.LogGaps = slices.DeleteFunc(r.page.LogGaps, func(gap snapshot.LogGap) bool {
		return log.Events > 0 && !gap.From.IsZero() && !gap.From.Before(log.From) && !gap.To.After(log.To.Add(verdict.ReadingSlack)) &&
			!log.HasGapBetween(gap.From, gap.To)
	})
	for _, gap := range log.Gaps {
		if gap.Dropped == 0 { // Those are counted by the hour.
			gap.From, gap.To = cmp.Or(gap.From, r.previous), cmp.Or(gap.To, r.cluster.ReadAt)
			r.page.LogGaps = model.WithLogGap(r.page.LogGaps, gap)
		}
	}
}

// AddLogs adds the audit logs of a snapshot that the ledger already has, or that holds no objects.
func AddLogs(snap *snapshot.Snapshot, options model.Options) *model.Ledger {
	recorded, waivers := model.CopyLedger(options.Ledger), policy.New(&options, snap.TakenAt)
	for _, cluster := range verdict.NewFleet(snap, &options).Clusters {
		if cluster.AuditLog != nil {
			r := openPage(model.PageOf(recorded, cluster.Name), cluster, waivers)
			r.addLog()
			r.addLogGaps()
			model.PutPage(recorded, r.page)
		}
	}
	return recorded
}

// CarryAbsent hands on the page of a context that a run did not have.
func CarryAbsent(next *model.Ledger, page *model.Page, now time.Time, life time.Duration) {
	forget(page, now, life)
	if life == 0 || len(page.Readings) > 0 { // Otherwise no one will see its changes close.
		model.PutPage(next, page)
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
	page.LogGaps = slices.DeleteFunc(page.LogGaps, func(gap snapshot.LogGap) bool { return !gap.Overlaps(cutoff, time.Time{}) })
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
