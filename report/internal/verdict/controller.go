package verdict

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// controllerFacts is what is known of the controller that reconciles an applier. Either part may be nil.
type controllerFacts struct {
	controller *snapshot.Controller
	version    *version.Version
	// unwatched is set if controllers of its name were read, and none takes the applier.
	unwatched bool
}

func (a *Applier) controllerFacts() *controllerFacts {
	known := a.knownController.Load()
	if known == nil {
		controller, anyRead := a.findController()
		known = &controllerFacts{controller: controller, unwatched: anyRead && controller == nil && !a.Unread}
		text := a.Cluster.index().reportedVersions[a.Role.Manager]
		if text == "" && known.controller != nil {
			text = known.controller.Version
		}
		if text != "" {
			known.version, _ = version.ParseGeneric(text) // A tag such as latest tells nothing.
		}
		a.knownController.Store(known)
	}
	return known
}

func (a *Applier) controller() *snapshot.Controller { return a.controllerFacts().controller }

func (a *Applier) version() *version.Version { return a.controllerFacts().version }

// olderThan reports whether the controller is known to predate a version.
func (a *Applier) olderThan(release *version.Version) bool {
	known := a.version()
	return known != nil && known.LessThan(release)
}

// controllerAssumption says what was taken for granted about a controller that was not seen, if anything.
func (a *Applier) controllerAssumption() string {
	switch read, versioned := a.controller() != nil, a.version() != nil; {
	case a.controllerFacts().unwatched:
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

// HasController reports whether the Deployment of the applier's controller was read.
func (a *Applier) HasController() bool { return a.controller() != nil || a.controllerFacts().unwatched }

// findController returns the controller that takes the applier, preferring one that runs, and whether any of its name was read.
func (a *Applier) findController() (found *snapshot.Controller, anyRead bool) {
	for _, deployment := range a.Cluster.index().controllers {
		controller := deployment.Detail.Controller
		if controller.Name != a.Role.Manager {
			continue
		}
		anyRead = true
		// A selector that does not parse, such as a variable, may take anything.
		selector, err := labels.Parse(controller.WatchSelector)
		takes := (err != nil || selector.Matches(a.Labels)) && (!controller.OwnNamespaceOnly || deployment.Namespace == a.Namespace)
		if takes && (found == nil || found.ScaledToZero) {
			found = controller
		}
	}
	return found, anyRead
}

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
