package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// pairWith gives each cluster its counterpart in an earlier fleet.
func (f *Fleet) pairWith(earlier *Fleet) {
	pairs := snapshot.Counterparts(f.contexts(), earlier.contexts())
	for _, cluster := range f.Clusters {
		i := slices.IndexFunc(earlier.Clusters, func(then *Cluster) bool { return then.Context == pairs[cluster.Context] })
		switch {
		case i < 0 || earlier.Clusters[i].Failure != "":
		case cluster.Predates(earlier.Clusters[i].Context):
			cluster.PredatesBaseline = true
		default:
			cluster.Baseline = earlier.Clusters[i]
			cluster.Baseline.pairings++
		}
	}
}

func (f *Fleet) contexts() []*snapshot.Context {
	contexts := make([]*snapshot.Context, len(f.Clusters))
	for i, cluster := range f.Clusters {
		contexts[i] = cluster.Context
	}
	return contexts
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

// NoLongerLists reports whether an applier that listed an object was read again, and is gone or has an inventory without it.
func (f *Fleet) NoLongerLists(by *model.Applier, object snapshot.Ref) bool {
	for _, cluster := range f.Clusters {
		for _, kind := range snapshot.ApplierKinds {
			if by != nil && cluster.Label == by.Context && kind.Kind == by.Kind {
				ref := snapshot.Ref{GroupKind: kind.GroupKind, Namespace: by.Namespace, Name: by.Name}
				applier := cluster.Applier(ref)
				return applier == nil && cluster.Shows(ref) ||
					applier != nil && applier.Spec.Inventory != nil && !slices.Contains(applier.Spec.Inventory, object.InventoryID())
			}
		}
	}
	return false
}

// FormerNames returns the name under which earlier runs keep each cluster's past, which is empty if another cluster takes that.
// A context counts as renamed only if isKnown does not know its new name: that would have a past of its own.
func (f *Fleet) FormerNames(isKnown func(name string) bool) map[*Cluster]string {
	names, taken := map[*Cluster]string{}, map[string]bool{}
	for _, cluster := range f.Clusters {
		if then := cluster.Baseline; then != nil && cluster.Failure == "" && !isKnown(cluster.Name) {
			names[cluster], taken[then.Name] = then.Name, true
		}
	}
	for _, cluster := range f.Clusters {
		if names[cluster] == "" && !taken[cluster.Name] {
			names[cluster] = cluster.Name
		}
	}
	return names
}

// lostItsHub reports whether the baseline has the applier in a hub that does not show it now.
func (c *Cluster) lostItsHub(applier snapshot.Ref) bool {
	return c.Baseline != nil && slices.ContainsFunc(c.Baseline.Fleet.remotes[applier], func(r *remote) bool {
		hub := c.Fleet.counterpart(r.home)
		return r.home != c.Baseline && (hub == nil || !hub.Shows(applier))
	})
}
