package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// pairWith gives each cluster its counterpart in an earlier fleet: by identity, else by name.
func (f *Fleet) pairWith(earlier *Fleet) {
	for _, cluster := range f.Clusters {
		best := 0
		for _, candidate := range earlier.Clusters {
			if fit := likeness(cluster.Context, candidate.Context); fit > best {
				best, cluster.Baseline = fit, candidate
			}
		}
	}
	if len(f.Clusters) == 1 && len(earlier.Clusters) == 1 {
		// A dump's name is an accident of its file, so a lone one pairs with whatever is not known to be another cluster.
		now, then := f.Clusters[0], earlier.Clusters[0]
		if (now.Origin == snapshot.Dump || then.Origin == snapshot.Dump) && then.Failure == "" && !differ(now.Context, then.Context) {
			now.Baseline = then
		}
	}
	for _, cluster := range f.Clusters {
		if cluster.Baseline != nil && cluster.Predates(cluster.Baseline.Context) {
			cluster.Baseline, cluster.PredatesBaseline = nil, true
		} else if cluster.Baseline != nil {
			cluster.Baseline.pairings++
		}
	}
}

func differ(a, b *snapshot.Context) bool {
	return a.ClusterUID != "" && b.ClusterUID != "" && a.ClusterUID != b.ClusterUID
}

func likeness(now, then *snapshot.Context) (fit int) {
	if then.Failure != "" || differ(now, then) {
		return 0
	}
	if now.SameCluster(then) {
		fit += 2
	}
	if now.Name == then.Name {
		fit++
	}
	return fit
}

// counterpart returns the cluster of this fleet whose baseline is that one, or nil.
func (f *Fleet) counterpart(then *Cluster) *Cluster {
	if i := slices.IndexFunc(f.Clusters, func(now *Cluster) bool { return now.Baseline == then }); i >= 0 {
		return f.Clusters[i]
	}
	return nil
}

// WasReadAgain reports whether the fleet shows what became of an applier of the baseline.
func (f *Fleet) WasReadAgain(then *Applier) bool {
	now := f.counterpart(then.Cluster)
	return now != nil && now.Shows(then.Ref())
}

// lostItsHub reports whether the baseline has the applier in a hub that does not show it now.
func (c *Cluster) lostItsHub(applier snapshot.Ref) bool {
	return c.Baseline != nil && slices.ContainsFunc(c.Baseline.Fleet.remotes[applier], func(r *remote) bool {
		hub := c.Fleet.counterpart(r.home)
		return r.home != c.Baseline && (hub == nil || !hub.Shows(applier))
	})
}
