package verdict

import (
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// behaviour is what one of Flux's controllers does. Each has a file of its own.
type behaviour interface {
	// outcomeFor says what becomes of a change, given facts that the caller has settled or is trying both ways.
	outcomeFor(claim *Claim, edit Edit, given facts) Outcome
	// takesOver reports whether the controller folds a writer's entry into its own, and so removes its fields.
	takesOver(applier *Applier, writer *snapshot.Writer) bool
	// state says whether the applier, suspension aside, will apply again unprompted.
	state(applier *Applier) reconcileState
	// honours reports whether an opt-out meant for this controller works where it stands.
	honours(claim *Claim, marker Marker) bool
	traits() *Traits
}

// Traits are the facts about a controller that judging and advice need. None has a default that fits another controller.
type Traits struct {
	// PathNoun is what an applier's Path is: a path or a chart.
	PathNoun string
	// Needs is what would show whether an applier declares a field that someone else holds.
	Needs string
	// AssumedRelease is the release that verdicts assume when the controller's version is not known.
	AssumedRelease string
	// KeepMarker, written in the source, protects an object from deletion.
	KeepMarker string
	// Freeze is the opt-out that keeps the controller from undoing changes to one object, and FreezeStops what it stops. There may be none.
	Freeze      *OptOut
	FreezeStops string
	// WithoutFreeze is the advice if there is no Freeze.
	WithoutFreeze string
	// DeclaresByUpdate is set if the controller's Update entries hold declared fields too.
	DeclaresByUpdate bool
	// WritesUnlisted is set if the controller also makes objects for itself, which carry no owner labels.
	WritesUnlisted bool
	// Stamps are opt-outs of other controllers that this one puts on its objects itself.
	Stamps []*OptOut
}

// Applier is a Kustomization, HelmRelease, ResourceSet or FluxInstance.
type Applier struct {
	*snapshot.Object
	Spec    *snapshot.Applier
	Role    *snapshot.ApplierKind
	Cluster *Cluster
	// Unread is set for an applier known only from owner labels.
	Unread bool

	// previewed makes the applier's Build the truth, and the applier run.
	previewed   bool
	title       string
	knownState  atomic.Pointer[reconcileState]
	knownRunner atomic.Pointer[runner]
}

func newApplier(cluster *Cluster, object *snapshot.Object) *Applier {
	return &Applier{
		Object: object, Spec: object.Detail.Applier, Role: snapshot.ApplierKindOf(object.GroupKind), Cluster: cluster, title: object.Ref().String(),
	}
}

func unreadApplier(cluster *Cluster, ref snapshot.Ref) *Applier {
	applier := newApplier(cluster, &snapshot.Object{
		Type: &snapshot.Type{GroupKind: ref.GroupKind}, Namespace: ref.Namespace, Name: ref.Name,
		Detail: &snapshot.Detail{Applier: &snapshot.Applier{}},
	})
	applier.Unread = true
	if ref.Name == "" {
		applier.title = "an unnamed " + ref.Kind
	}
	return applier
}

// behaviours has one for each of snapshot.ApplierKinds.
var behaviours = map[*snapshot.ApplierKind]behaviour{
	snapshot.Kustomization: kustomizeController{},
	snapshot.HelmRelease:   helmController{},
	snapshot.ResourceSet:   fluxOperator{},
	snapshot.FluxInstance:  fluxOperator{instance: true},
}

func (a *Applier) behaviour() behaviour { return behaviours[a.Role] }

// Traits describes the applier's controller.
func (a *Applier) Traits() *Traits { return a.behaviour().traits() }

// String reads "Kustomization flux-system/apps".
func (a *Applier) String() string { return a.title }

// runner is what is known of the controller that reconciles an applier. Either part may be nil.
type runner struct {
	controller *snapshot.Controller
	version    *version.Version
}

func (a *Applier) runner() *runner {
	known := a.knownRunner.Load()
	if known == nil {
		known = &runner{controller: a.findController()}
		text := a.Cluster.index().reportedVersions[a.Role.Manager]
		if text == "" && known.controller != nil {
			text = known.controller.Version
		}
		if text != "" {
			known.version, _ = version.ParseGeneric(text) // A tag such as latest tells nothing.
		}
		a.knownRunner.Store(known)
	}
	return known
}

func (a *Applier) controller() *snapshot.Controller { return a.runner().controller }

func (a *Applier) version() *version.Version { return a.runner().version }

func (a *Applier) findController() *snapshot.Controller {
	for _, deployment := range a.Cluster.index().controllers {
		controller := deployment.Detail.Controller
		if controller.Name != a.Role.Manager || controller.OwnNamespaceOnly && deployment.Namespace != a.Namespace {
			continue
		}
		if controller.WatchSelector == "" {
			return controller
		}
		if selector, err := labels.Parse(controller.WatchSelector); err == nil && selector.Matches(a.Labels) {
			return controller
		}
	}
	return nil
}

// olderThan reports whether the controller is known to predate a version.
func (a *Applier) olderThan(release *version.Version) bool {
	known := a.version()
	return known != nil && known.LessThan(release)
}

// controllerAssumption says what was taken for granted about a controller that was not seen, if anything.
func (a *Applier) controllerAssumption() string {
	switch read, versioned := a.controller() != nil, a.version() != nil; {
	case read && versioned:
		return ""
	case versioned:
		return "the Deployment of " + a.Role.Manager + " was not read, so it is taken to have no --override-manager"
	case read:
		return "the version of " + a.Role.Manager + " is not known, so it is taken to be that of " + a.Traits().AssumedRelease
	}
	return unseenControllers[a.Role]
}

var unseenControllers = func() map[*snapshot.ApplierKind]string {
	texts := map[*snapshot.ApplierKind]string{}
	for _, role := range snapshot.ApplierKinds {
		texts[role] = "the Deployment of " + role.Manager + " was not read, so it is taken to have the version of " + behaviours[role].traits().AssumedRelease +
			" and no --override-manager"
	}
	return texts
}()

// overrides reports whether an --override-manager argument of the controller names the manager.
func (a *Applier) overrides(manager string, matches func(manager, argument string) bool) bool {
	controller := a.controller()
	return controller != nil && slices.ContainsFunc(controller.OverrideManagers, func(argument string) bool { return matches(manager, argument) })
}

// takenOverByAll reports whether both kustomize-controller and the operator take the writer over.
func takenOverByAll(writer *snapshot.Writer) bool {
	return strings.HasPrefix(writer.Manager, "kubectl") ||
		writer.Operation == snapshot.Update && strings.HasPrefix(writer.Manager, "before-first-apply")
}

// TakesOver reports whether the applier's controller would fold the writer's entry into its own.
func (a *Applier) TakesOver(writer *snapshot.Writer) bool {
	return writer.Subresource == "" && a.behaviour().takesOver(a, writer)
}

// appliedReasons are the Ready reasons of a reconciliation that got as far as applying everything.
var appliedReasons = []string{"ReconciliationSucceeded", "HealthCheckFailed", "HealthCheckCanceled", "PruneFailed"}

// inventoryIsCurrent reports whether an object's absence from the inventory shows that the applier dropped it.
func (a *Applier) inventoryIsCurrent() bool {
	return a.Spec.Inventory != nil && (a.Spec.Ready == "True" || a.Spec.Ready == "" || slices.Contains(appliedReasons, a.Spec.Reason))
}

// HasController reports whether the Deployment of the applier's controller was read.
func (a *Applier) HasController() bool { return a.controller() != nil }
