package verdict

import (
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// index is made when a cluster is first consulted, and can be dropped to save memory.
type index struct {
	appliers map[snapshot.Ref]*Applier
	// inOrder has them as the objects are, so that one looks up much the same objects as the one before.
	inOrder     []*Applier
	listedBy    map[string][]*Applier
	autoscalers map[snapshot.Ref][]*snapshot.Object
	flux        *reconcile.Cluster
	// kinds holds a version of each kind that has an object, not counting the Secrets of Helm's releases.
	kinds    map[snapshot.GroupKind]string
	absences func() *absences
	// applied tells the namespaces where Flux applies something.
	applied    func() map[string]bool
	kindsIn    map[kindIn]bool
	namespaces map[string]bool
	unlisted   func() map[string]managerActivity
}

type kindIn struct {
	snapshot.GroupKind
	namespace string
}

func (c *Cluster) index() *index {
	if x := c.indexed.Load(); x != nil {
		return x
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.indexed.Load()
	if x == nil {
		x = c.newIndex()
		c.indexed.Store(x)
	}
	return x
}

func (c *Cluster) newIndex() *index {
	x := &index{
		flux: reconcile.NewCluster(c.Context, c.ShowsAbsence), autoscalers: map[snapshot.Ref][]*snapshot.Object{},
		listedBy: make(map[string][]*Applier, len(c.Objects)), kinds: map[snapshot.GroupKind]string{},
		absences: sync.OnceValue(c.findAbsences), applied: sync.OnceValue(c.findAppliedNamespaces),
		kindsIn: map[kindIn]bool{}, namespaces: map[string]bool{}, unlisted: sync.OnceValue(c.studyUnlisted),
	}
	for _, object := range c.Objects {
		if applierSpec(object) != nil {
			x.inOrder = append(x.inOrder, &Applier{Applier: x.flux.NewApplier(object), Cluster: c})
		}
	}
	// Every worker waits for the index, so its two halves are made side by side.
	var inventories sync.WaitGroup
	inventories.Go(func() {
		for _, applier := range x.inOrder {
			x.addInventory(applier)
		}
	})
	for i, object := range c.Objects {
		if (i == 0 || object.Type != c.Objects[i-1].Type || object.Namespace != c.Objects[i-1].Namespace || object.IsSecret()) &&
			!object.IsHelmStorage() {
			x.kinds[object.GroupKind] = object.Version
			x.kindsIn[kindIn{object.GroupKind, object.Namespace}], x.namespaces[object.Namespace] = true, true
		}
		if detail := object.Detail; detail != nil && detail.Scales != nil {
			x.autoscalers[*detail.Scales] = append(x.autoscalers[*detail.Scales], object)
		}
		x.flux.Add(object)
	}
	x.appliers = make(map[snapshot.Ref]*Applier, len(x.inOrder))
	for _, applier := range x.inOrder {
		x.appliers[applier.Ref()] = applier
		applier.FindController()
	}
	inventories.Wait()
	x.addUnscoped(x.inOrder)
	return x
}

// Release frees the index of the cluster and of its baseline, which are made again if needed.
func (c *Cluster) Release() {
	c.indexed.Store(nil)
	if c.Baseline != nil {
		c.Baseline.Release()
	}
}

// Forget lets go of the objects of a cluster that has been judged, unless others may need them, as a hub's.
func (c *Cluster) Forget() {
	c.PriorDeclarations = nil
	if c.Baseline != nil {
		c.Baseline.PriorDeclarations = nil
	}
	if !c.hasRemotes && (c.Baseline == nil || !c.Baseline.hasRemotes) {
		c.dropObjects()
		if c.Baseline != nil && c.Baseline.pairings == 1 {
			c.Baseline.dropObjects()
		}
	}
}

func (c *Cluster) dropObjects() {
	emptied := *c.Context
	emptied.Objects, c.Context = nil, &emptied
}

func (x *index) addInventory(applier *Applier) {
	if applier.Spec.Remote || len(applier.Spec.Inventory) == 0 {
		return
	}
	alone := []*Applier{applier} // Shared by every id that has no other applier; its full capacity makes append copy.
	for _, id := range applier.Spec.Inventory {
		if others := x.listedBy[id]; others == nil {
			x.listedBy[id] = alone
		} else if others[len(others)-1] != applier {
			x.listedBy[id] = append(others, applier)
		}
	}
}

// Applier returns the cluster's applier with that identity, or nil.
func (c *Cluster) Applier(ref snapshot.Ref) *Applier { return c.index().appliers[ref] }

// Autoscalers returns the HorizontalPodAutoscalers and ScaledObjects that scale a workload.
func (c *Cluster) Autoscalers(workload snapshot.Ref) []*snapshot.Object {
	return c.index().autoscalers[workload]
}

// Holds reports whether the snapshot has any object of the kind in this cluster.
func (c *Cluster) Holds(kind snapshot.GroupKind) bool { return c.index().kinds[kind] != "" }

// addUnscoped lists cluster-scoped objects under their true ids. Helm keeps in an id the namespace that a chart gave such an object.
func (x *index) addUnscoped(appliers []*Applier) {
	for _, applier := range appliers {
		if applier.Spec.Helm == nil || applier.Spec.Remote {
			continue
		}
		for _, id := range applier.Spec.Inventory {
			if ref, _ := snapshot.ParseInventoryID(id); ref.Namespace != "" && x.kindsIn[kindIn{ref.GroupKind, ""}] {
				if unscoped := id[len(ref.Namespace):]; !slices.Contains(x.listedBy[unscoped], applier) {
					x.listedBy[unscoped] = append(slices.Clip(x.listedBy[unscoped]), applier)
				}
			}
		}
	}
}

// AppliesIn reports whether Flux applies anything in the namespace.
func (c *Cluster) AppliesIn(namespace string) bool { return c.index().applied()[namespace] }

func (c *Cluster) findAppliedNamespaces() map[string]bool {
	namespaces, s := map[string]bool{}, new(Subject)
	for _, object := range c.Objects {
		if !namespaces[object.Namespace] {
			s.Reset(c, object)
			namespaces[object.Namespace] = len(s.Claims) > 0
		}
	}
	return namespaces
}
