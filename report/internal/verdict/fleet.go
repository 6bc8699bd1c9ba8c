package verdict

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/catalogue"
)

// Fleet is a snapshot, indexed so that an object's appliers can be found in any of its clusters.
type Fleet struct {
	Clusters  []*Cluster
	Catalogue *catalogue.Catalogue
	remotes   map[snapshot.Ref][]*remote
}

// remote is an applier with spec.kubeConfig.
type remote struct {
	home    *Cluster
	object  *snapshot.Object
	lists   map[string]bool
	targets []*Cluster
}

// Cluster is one context of a Fleet.
type Cluster struct {
	*snapshot.Context
	// Label is the name to show.
	Label string
	// Baseline is the same cluster at an earlier time, if known.
	Baseline *Cluster
	// Recollections are what runs before the baseline showed.
	Recollections map[snapshot.Ref][]Recollection
	Fleet         *Fleet

	hasAppliers, hasRemotes, mayLackAnything bool
	mu                                       sync.Mutex
	indexed                                  atomic.Pointer[index]
}

// NewFleet indexes a snapshot. label gives the name to show for a context.
func NewFleet(taken *snapshot.Snapshot, managers *catalogue.Catalogue, label func(string) string) *Fleet {
	f := &Fleet{Catalogue: managers, remotes: map[snapshot.Ref][]*remote{}}
	for _, context := range taken.Contexts {
		cluster := &Cluster{Context: context, Label: label(context.Name), Fleet: f}
		cluster.mayLackAnything = slices.ContainsFunc(context.Unread, func(u snapshot.Unread) bool { return u.Anything })
		f.Clusters = append(f.Clusters, cluster)
		for _, object := range context.Objects {
			if spec := applierSpec(object); spec != nil {
				cluster.hasAppliers = true
				if spec.Remote {
					f.addRemote(cluster, object)
				}
			}
		}
	}
	if len(f.remotes) > 0 {
		for _, cluster := range f.Clusters {
			f.findTargets(cluster)
		}
	}
	return f
}

func applierSpec(object *snapshot.Object) *snapshot.Applier {
	if object.Detail == nil || snapshot.ApplierKindOf(object.GroupKind) == nil {
		return nil
	}
	return object.Detail.Applier
}

func (f *Fleet) addRemote(home *Cluster, object *snapshot.Object) {
	r := &remote{home: home, object: object, lists: map[string]bool{}}
	for _, id := range object.Detail.Applier.Inventory {
		r.lists[id] = true
	}
	home.hasRemotes = true
	f.remotes[object.Ref()] = append(f.remotes[object.Ref()], r)
}

// findTargets notes which remote appliers apply to the cluster. The kubeconfig that would say is in a Secret.
func (f *Fleet) findTargets(cluster *Cluster) {
	for _, object := range cluster.Objects {
		for _, kind := range snapshot.ApplierKinds {
			ref, _ := kind.NamedBy(object.Labels)
			for _, r := range f.remotes[ref] {
				if r.home != cluster && !slices.Contains(r.targets, cluster) && r.lists[object.Ref().InventoryID()] {
					r.targets = append(r.targets, cluster)
				}
			}
		}
	}
}

// PairWith gives each cluster its counterpart in an earlier fleet: by identity, else by name.
func (f *Fleet) PairWith(earlier *Fleet) {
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

// Read reports whether the object would be in the snapshot if it were in the cluster, as far as is known.
func (c *Cluster) Read(ref snapshot.Ref) bool {
	if c.Failure != "" || slices.ContainsFunc(c.Unread, func(u snapshot.Unread) bool { return u.Covers(ref) }) ||
		c.mayLackAnything && c.Find(ref) == nil {
		return false
	}
	return len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, ref.Namespace) || snapshot.ApplierKindOf(ref.GroupKind) != nil
}

// ListedKinds returns the kinds that inventories say are applied to the cluster.
func (c *Cluster) ListedKinds() map[snapshot.GroupKind]bool {
	kinds := map[snapshot.GroupKind]bool{}
	add := func(applier *snapshot.Object) {
		for _, id := range applier.Detail.Applier.Inventory {
			if ref, ok := snapshot.ParseInventoryID(id); ok && (len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, ref.Namespace)) {
				kinds[ref.GroupKind] = true
			}
		}
	}
	for _, object := range c.Objects {
		if spec := applierSpec(object); spec != nil && !spec.Remote {
			add(object)
		}
	}
	for _, remotes := range c.Fleet.remotes {
		for _, r := range remotes {
			// One whose target is unknown could be applying to any cluster but its own.
			if slices.Contains(r.targets, c) || len(r.targets) == 0 && r.home != c {
				add(r.object)
			}
		}
	}
	return kinds
}

// HasHub reports whether an applier in another cluster is seen to apply to this one.
func (c *Cluster) HasHub() bool {
	for _, remotes := range c.Fleet.remotes {
		if slices.ContainsFunc(remotes, func(r *remote) bool { return slices.Contains(r.targets, c) }) {
			return true
		}
	}
	return false
}
