package verdict

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func (a *Applier) controller() *snapshot.Controller { return a.runBy.controller }

func (a *Applier) version() *version.Version { return a.runBy.version }

// olderThan reports whether the controller is known to predate a version.
func (a *Applier) olderThan(release *version.Version) bool {
	known := a.version()
	return known != nil && known.LessThan(release)
}

// controllerAssumption says what was taken for granted about a controller that was not seen, if anything.
func (a *Applier) controllerAssumption() string {
	switch read, versioned := a.controller() != nil, a.version() != nil; {
	case a.runBy.unwatched:
		return "every Deployment of " + a.Role.Manager + " was read"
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
		texts[role] = "the Deployment of " + role.Manager + " was not read, so it is taken to have the version of " +
			behaviours[role].traits().AssumedRelease +
			" and no --override-manager"
	}
	return texts
}()

// overrides reports whether an --override-manager argument of the controller names the manager.
func (a *Applier) overrides(manager string, matches func(manager, argument string) bool) bool {
	controller := a.controller()
	return controller != nil && slices.ContainsFunc(controller.OverrideManagers, func(argument string) bool { return matches(manager, argument) })
}

// HasController reports whether the Deployment of the applier's controller was read.
func (a *Applier) HasController() bool { return a.controller() != nil || a.runBy.unwatched }

// atLeast reports whether the controller is known to be of that version or a later one.
func (a *Applier) atLeast(release *version.Version) bool {
	known := a.version()
	return known != nil && known.AtLeast(release)
}

func (a *Applier) hasGate(name string) bool {
	return a.controller() != nil && slices.Contains(a.controller().FeatureGates, name)
}

// CanMigrateVersions reports whether the controller is known to have the MigrateAPIVersion gate. One that lacks it exits if it is set.
func (a *Applier) CanMigrateVersions() bool {
	return a.Traits().MigratesVersions != nil && a.atLeast(a.Traits().MigratesVersions)
}

// controllerFacts is what is known of the controller that reconciles an applier. Either pointer may be nil.
type controllerFacts struct {
	controller *snapshot.Controller
	version    *version.Version
	// unwatched is set if controllers of its name were read, and none takes the applier.
	unwatched bool
}

// deployedController is a controller's Deployment, with its arguments parsed.
type deployedController struct {
	controllerFacts
	namespace string
	selector  labels.Selector
}

func newDeployedController(deployment *snapshot.Object) deployedController {
	d := deployedController{controllerFacts: controllerFacts{controller: deployment.Detail.Controller}, namespace: deployment.Namespace}
	d.version, _ = version.ParseGeneric(d.controller.Version) // A tag such as latest tells nothing.
	var err error
	if d.selector, err = labels.Parse(d.controller.WatchSelector); err != nil {
		d.selector = labels.Everything() // It holds a variable, and may take anything.
	}
	return d
}

// controllerOf finds the controller of that name that takes the object, and prefers one that runs.
func (x *index) controllerOf(name string, object *snapshot.Object) (found controllerFacts) {
	for i := range x.controllers {
		d := &x.controllers[i]
		switch {
		case d.controller.Name != name || found.controller != nil && !found.controller.ScaledToZero:
		case (!d.controller.OwnNamespaceOnly || d.namespace == object.Namespace) && object.Labels.Match(d.selector):
			found = d.controllerFacts
		case found.controller == nil:
			found.unwatched = true
		}
	}
	found.version = cmp.Or(x.reportedVersions[name], found.version)
	return found
}
