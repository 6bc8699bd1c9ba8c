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
	// logged are the objects that have a logged write.
	logged map[snapshot.Ref]bool
	// previous is when the cluster was last read, or zero.
	previous, now time.Time
	lifetime      lifetime
}

// NewRecorder takes a cluster's packed register, which an earlier run may have kept under another name. now is the run's time.
func NewRecorder(kept *ledger.ClusterRegister, cluster *verdict.Cluster, waivers *policy.Policy, now time.Time) *Recorder {
	r := openCluster(kept, cluster, waivers)
	r.now, r.lifetime = now, lifetimeOf(now, waivers.LedgerLife)
	if cluster.Baseline != nil {
		r.previous = cluster.Baseline.ReadAt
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
	return &Recorder{kept: kept, cluster: cluster, policy: waivers, names: advice.NewStringCache(), logged: logged}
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

// Finish adds the changes of all ranges of objects, the logged writes and the reading, and returns the register.
func (r *Recorder) Finish(all []Updated, coverage model.Coverage) *ledger.ClusterRegister {
	seen, longOpen := map[snapshot.Ref]bool{}, map[snapshot.Ref]bool{}
	r.kept.Packed = nil
	for _, updated := range all {
		r.kept.Packed = append(r.kept.Packed, updated.packed...)
		for _, object := range updated.seen {
			seen[object] = true
		}
		for _, object := range updated.longOpen {
			longOpen[object] = true
		}
	}
	// A gap in a log is kept under its own times, since a later log may fill it.
	i := slices.IndexFunc(coverage.Gaps, func(gap model.Gap) bool { return !gap.InLog })
	reading := ledger.Reading{
		Run: r.policy.Run, At: cmp.Or(r.cluster.ReadAt, r.now), Read: coverage.Read, Complete: i < 0, Namespaces: coverage.Namespaces,
	}
	if i >= 0 {
		reading.Gap = strings.TrimPrefix(coverage.Gaps[i].Resource+": "+coverage.Gaps[i].Reason, ": ")
	}
	r.kept.Readings = append(r.kept.Readings, reading)
	r.addLog(seen)
	r.addLogGaps()
	r.lifetime.forgetEvidence(r.kept, longOpen)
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
			r := openCluster(ledger.PackedClusterOf(recorded, cluster.Name), cluster, waivers)
			r.addLog(r.loggedAndSeen())
			r.addLogGaps()
			ledger.PutCluster(recorded, r.kept)
		}
	}
	return recorded
}

// idOf is the same in every register that has the row.
func idOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return "ch" + hex.EncodeToString(sum[:7])
}
