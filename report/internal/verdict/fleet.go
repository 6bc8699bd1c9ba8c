package verdict

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Fleet is a snapshot, indexed so that an object's appliers can be found in any of its clusters.
type Fleet struct {
	Clusters  []*Cluster
	Catalogue *catalogue.Catalogue
	// ShowsValues is Options.ShowValues.
	ShowsValues bool
	// Reword applies Options.Reword to a reason that a snapshot holds, which is a sentence in every format. All else uses Ask.
	Reword  func(string) string
	reword  *strings.Replacer
	remotes map[snapshot.Ref][]*remote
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
	// PredatesBaseline is set, in place of Baseline, if that shows the cluster at a later time.
	PredatesBaseline bool
	// PriorDeclarations are what runs before the baseline showed.
	PriorDeclarations map[snapshot.Ref][]PriorDeclaration
	Fleet             *Fleet

	// writtenByHelm are the objects with an entry of Helm's CLI, by the name of their release.
	writtenByHelm map[string][]*snapshot.Object
	// pairings counts the clusters whose baseline this is.
	pairings int

	hasAppliers, hasRemotes, mayLackAnything bool
	mu                                       sync.Mutex
	indexed                                  atomic.Pointer[index]
}

// NewFleet indexes a snapshot, and pairs it with the options' baseline.
func NewFleet(snap *snapshot.Snapshot, options *api.Options) *Fleet {
	var rows []catalogue.Manager
	for _, manager := range options.Policy.Managers {
		if row, err := config.CatalogueRow(manager); err == nil {
			rows = append(rows, row)
		}
	}
	managers := catalogue.New(rows)
	fleet := newFleet(snap, managers, options)
	if options.Baseline != nil {
		fleet.pairWith(newFleet(options.Baseline, managers, options))
	}
	return fleet
}

func newFleet(snap *snapshot.Snapshot, managers *catalogue.Catalogue, options *api.Options) *Fleet {
	f := &Fleet{
		Catalogue: managers, ShowsValues: options.ShowValues, reword: options.Reword,
		Reword: cmp.Or(options.Reword, strings.NewReplacer()).Replace, remotes: map[snapshot.Ref][]*remote{},
	}
	for _, context := range snap.Contexts {
		cluster := &Cluster{Context: context, Label: cmp.Or(options.Policy.Aliases[context.Name], context.Name), Fleet: f}
		cluster.mayLackAnything = slices.ContainsFunc(context.Unread, func(u snapshot.Unread) bool { return u.Anything })
		cluster.writtenByHelm = map[string][]*snapshot.Object{}
		f.Clusters = append(f.Clusters, cluster)
		for _, object := range context.Objects {
			cluster.noteHelmWrites(object)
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

// Ask names an input, with what the program calls it.
func (f *Fleet) Ask(input inputs.Input) string { return input.Named(f.reword) }

// Chosen returns the clusters that a filter lets through.
func (f *Fleet) Chosen(filter *model.Filter) []*Cluster {
	return slices.DeleteFunc(slices.Clone(f.Clusters), func(c *Cluster) bool { return !model.TakesContext(filter, c.Name) })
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
		if at := strings.IndexByte(id, '_'); at > 0 && object.Detail.Applier.Helm != nil {
			r.lists[id[at:]] = true // The object may be cluster-scoped all the same.
		}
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

// Hubs returns the clusters whose appliers are seen to apply to this one.
func (c *Cluster) Hubs() (hubs []*Cluster) {
	for _, remotes := range c.Fleet.remotes {
		for _, r := range remotes {
			if slices.Contains(r.targets, c) && !slices.Contains(hubs, r.home) {
				hubs = append(hubs, r.home)
			}
		}
	}
	slices.SortFunc(hubs, func(a, b *Cluster) int { return strings.Compare(a.Name, b.Name) })
	return hubs
}
