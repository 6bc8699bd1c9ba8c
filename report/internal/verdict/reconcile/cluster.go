// Package reconcile tells whether Flux's controllers are reconciling an applier or a source, how often, and if not why.
package reconcile

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Cluster is what one reading shows of Flux's controllers.
type Cluster struct {
	context *snapshot.Context
	// showsAbsence reports whether an object that was not read is known not to exist.
	showsAbsence func(snapshot.Ref) bool
	controllers  []deployedController
	// reportedVersions are those that a controller reports of itself, by its name.
	reportedVersions  map[string]*version.Version
	appliers, sources []*snapshot.Object
	// lastActivity is the newest timestamp on anything of Flux's, up to latest.
	lastActivity, latest snapshot.Time
	stalls               func() *stalls
}

// NewCluster returns a cluster to which each object of the context must be added.
func NewCluster(context *snapshot.Context, showsAbsence func(snapshot.Ref) bool) *Cluster {
	// Writes go on while a cluster is read, but a time far past that is wrong.
	c := &Cluster{context: context, showsAbsence: showsAbsence, latest: snapshot.Time(context.ReadAt.Add(time.Hour).Unix())}
	c.stalls = sync.OnceValue(c.findStalls)
	return c
}

// Add takes note of an object.
func (c *Cluster) Add(object *snapshot.Object) {
	if object.IsFlux() || slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) }) {
		c.lastActivity = max(c.lastActivity, object.Newest(c.latest))
	}
	switch detail := object.Detail; {
	case object.IsSource():
		c.sources = append(c.sources, object)
	case detail == nil:
	case detail.Applier != nil:
		c.appliers = append(c.appliers, object)
	case detail.Controller != nil:
		c.controllers = append(c.controllers, newDeployedController(object))
	case detail.OperatorVersion != "":
		reported, _ := version.ParseGeneric(detail.OperatorVersion) // One that does not parse tells nothing.
		c.reportedVersions = map[string]*version.Version{snapshot.ResourceSet.Manager: reported}
	}
}

// Applier is a Kustomization, HelmRelease, ResourceSet or FluxInstance.
type Applier struct {
	*snapshot.Object
	Spec *snapshot.Applier
	Role *snapshot.ApplierKind
	// Unread is set for an applier known only from owner labels.
	Unread bool
	RunBy  Controller

	title   string
	cluster *Cluster
}

// NewApplier returns the object as an applier. Call its FindController once every object is added.
func (c *Cluster) NewApplier(object *snapshot.Object) Applier {
	a := Applier{
		Object: object, Spec: object.Detail.Applier, Role: snapshot.ApplierKindOf(object.GroupKind), title: object.Ref().String(), cluster: c,
	}
	if object.Name == "" {
		a.title = "an unnamed " + object.Kind
	}
	return a
}

// FindController sets RunBy.
func (a *Applier) FindController() {
	a.RunBy = a.cluster.controllerOf(a.Role.Manager, a.Object)
	a.RunBy.Unwatched = a.RunBy.Unwatched && !a.Unread
}

// String reads "Kustomization flux-system/apps".
func (a *Applier) String() string { return a.title }
