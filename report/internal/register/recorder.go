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
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
)

// Recorder adds one reading of a cluster to its register.
type Recorder struct {
	kept    *ledger.ClusterRegister
	cluster *verdict.Cluster
	policy  *policy.Policy
	names   *advice.StringCache
	// open are the changes that are still there, by object.
	open map[snapshot.Ref][]*ledger.SeenChange
	// logged are the objects that have a logged write.
	logged map[snapshot.Ref]bool
	// previous is when the cluster was last read, or zero.
	previous time.Time
}

// NewRecorder takes a cluster's register, which an earlier run may have kept under another name, and closes the changes that are gone.
func NewRecorder(kept *ledger.ClusterRegister, cluster *verdict.Cluster, waivers *policy.Policy) *Recorder {
	r := openCluster(kept, cluster, waivers)
	if cluster.Baseline != nil {
		r.previous = cluster.Baseline.ReadAt
	}
	for _, change := range r.kept.Seen {
		if change.Status == ledger.StatusOpen {
			r.follow(change)
		}
		if change.Status == ledger.StatusOpen {
			r.waive(change)
			r.open[change.Ref()] = append(r.open[change.Ref()], change)
		}
	}
	return r
}

func openCluster(kept *ledger.ClusterRegister, cluster *verdict.Cluster, waivers *policy.Policy) *Recorder {
	if kept.Context != cluster.Name && kept.Context != "" && !slices.Contains(kept.FormerNames, kept.Context) {
		kept.FormerNames = append(kept.FormerNames, kept.Context)
	}
	kept.Context, kept.Label = cluster.Name, cluster.Label
	logged := map[snapshot.Ref]bool{}
	for _, write := range kept.Writes {
		logged[write.Object] = true
	}
	for _, write := range cmp.Or(cluster.AuditLog, new(snapshot.AuditLog)).Logged {
		logged[write.Object] = true
	}
	return &Recorder{
		kept: kept, cluster: cluster, policy: waivers, names: advice.NewStringCache(), open: map[snapshot.Ref][]*ledger.SeenChange{}, logged: logged,
	}
}

// waive gives an open change the waiver that covers it now, which may have been written or renewed after the change was first seen.
func (r *Recorder) waive(change *ledger.SeenChange) {
	if change.Waiver != nil && !model.Expired(change.Waiver, r.cluster.ReadAt) || r.cluster.Failure != "" || len(r.policy.Policy.Waivers) == 0 {
		return
	}
	if waiver := r.policy.WaiverOf(findingOf(&change.Row, r.cluster.Label), r.cluster.Name, change.Time, r.cluster.ReadAt); waiver != nil {
		change.ApprovedAfterwards = change.ApprovedAfterwards || change.Waiver == nil && change.SeenBy != r.policy.Run
		change.Waiver = waiver
	}
}

// Seen are the changes of some objects that no earlier run saw.
type Seen struct {
	Changes []*ledger.SeenChange
	packed  []ledger.PackedChanges
}

// Seal packs the changes that wait for the whole cluster only to be stored. Logged writes are still to be set beside the others.
func (r *Recorder) Seal(seen *Seen) {
	isLogged := func(change *ledger.SeenChange) bool { return r.logged[change.Ref()] }
	seen.packed = ledger.Pack(slices.DeleteFunc(slices.Clone(seen.Changes), isLogged))
	seen.Changes = slices.DeleteFunc(seen.Changes, func(change *ledger.SeenChange) bool { return !isLogged(change) })
}

// Finish adds the changes that Observe returned, the logged writes and the reading, and returns the register.
func (r *Recorder) Finish(all []Seen, coverage model.Coverage, now time.Time) *ledger.ClusterRegister {
	for _, seen := range all {
		r.kept.Seen, r.kept.Packed = append(r.kept.Seen, seen.Changes...), append(r.kept.Packed, seen.packed...)
	}
	// A gap in a log is kept under its own times, since a later log may fill it.
	i := slices.IndexFunc(coverage.Gaps, func(gap model.Gap) bool { return !gap.InLog })
	reading := ledger.Reading{
		Run: r.policy.Run, At: cmp.Or(r.cluster.ReadAt, now), Read: coverage.Read, Complete: i < 0, Namespaces: coverage.Namespaces,
	}
	if i >= 0 {
		reading.Gap = strings.TrimPrefix(coverage.Gaps[i].Resource+": "+coverage.Gaps[i].Reason, ": ")
	}
	r.kept.Readings = append(r.kept.Readings, reading)
	r.addLog()
	r.addLogGaps()
	forget(r.kept, now, r.policy.LedgerLife)
	return r.kept
}

// addLogGaps keeps the times that the cluster's log lacks, and drops those of earlier logs that it makes good.
func (r *Recorder) addLogGaps() {
	log := r.cluster.AuditLog
	if log == nil {
		return
	}
	r.kept.LogGaps = slices.DeleteFunc(r.kept.LogGaps, func(gap snapshot.LogGap) bool {
		return log.Events > 0 && !gap.From.IsZero() && !gap.From.Before(log.From) && !gap.To.After(log.To.Add(blame.ReadingSlack)) &&
			!log.HasGapBetween(gap.From, gap.To)
	})
	for _, gap := range log.Gaps {
		if gap.Dropped == 0 { // Those are counted by the hour.
			gap.From, gap.To = cmp.Or(gap.From, r.previous), cmp.Or(gap.To, r.cluster.ReadAt)
			r.kept.LogGaps = ledger.WithLogGap(r.kept.LogGaps, gap)
		}
	}
}

// AddLogs adds the audit logs of a snapshot that the ledger already has, or that holds no objects.
func AddLogs(snap *snapshot.Snapshot, options api.Options) *ledger.Ledger {
	recorded, waivers := ledger.CopyLedger(options.Ledger), policy.New(&options, snap.TakenAt)
	for _, cluster := range verdict.NewFleet(snap, &options).Clusters {
		if cluster.AuditLog != nil {
			r := openCluster(ledger.ClusterOf(recorded, cluster.Name), cluster, waivers)
			r.addLog()
			r.addLogGaps()
			ledger.PutCluster(recorded, r.kept)
		}
	}
	return recorded
}

// CarryAbsent hands on the register of a context that a run did not have.
func CarryAbsent(next *ledger.Ledger, kept *ledger.ClusterRegister, now time.Time, life time.Duration) {
	forget(kept, now, life)
	if life == 0 || len(kept.Readings) > 0 { // Otherwise no one will see its changes close.
		ledger.PutCluster(next, kept)
	}
}

// forget drops what ended longer ago than the ledger's life.
func forget(kept *ledger.ClusterRegister, now time.Time, life time.Duration) {
	if life == 0 {
		return
	}
	cutoff, stillOpen := now.Add(-life), map[snapshot.Ref]bool{}
	kept.Readings = slices.DeleteFunc(kept.Readings, func(r ledger.Reading) bool { return r.At.Before(cutoff) })
	kept.Hours = slices.DeleteFunc(kept.Hours, func(h snapshot.LoggedHour) bool { return h.To.Before(cutoff) })
	kept.Flawed = slices.DeleteFunc(kept.Flawed, func(log ledger.FlawedLog) bool { return log.To.Before(cutoff) })
	kept.LogGaps = slices.DeleteFunc(kept.LogGaps, func(gap snapshot.LogGap) bool { return !gap.Overlaps(cutoff, time.Time{}) })
	kept.Seen = slices.DeleteFunc(kept.Seen, func(c *ledger.SeenChange) bool {
		old := c.Status != ledger.StatusOpen && c.ClosedAt.Before(cutoff)
		if !old && c.Time.Before(cutoff) {
			stillOpen[c.Ref()] = true
		}
		return old
	})
	kept.Writes = slices.DeleteFunc(kept.Writes, func(w *ledger.KeptWrite) bool {
		return w.Time.Before(cutoff) && w.ClosedAt.Before(cutoff) && w.Status != ledger.StatusOpen && !stillOpen[w.Object]
	})
}

// idOf is the same in every register that has the row.
func idOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return "ch" + hex.EncodeToString(sum[:7])
}
