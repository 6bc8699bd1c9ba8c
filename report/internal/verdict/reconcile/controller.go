package reconcile

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Controller is what is known of the controller that reconciles an object. Either pointer may be nil.
type Controller struct {
	Deployment *snapshot.Controller
	Version    *version.Version
	// Unwatched is set if controllers of its name were read, and none takes the object.
	Unwatched bool
}

// OlderThan reports whether the controller is known to predate a version.
func (c Controller) OlderThan(release *version.Version) bool {
	return c.Version != nil && c.Version.LessThan(release)
}

// AtLeast reports whether the controller is known to be of that version or a later one.
func (c Controller) AtLeast(release *version.Version) bool {
	return c.Version != nil && c.Version.AtLeast(release)
}

// HasGate reports whether an argument turns the feature gate on.
func (c Controller) HasGate(name string) bool {
	return c.Deployment != nil && slices.Contains(c.Deployment.FeatureGates, name)
}

// Overrides reports whether an --override-manager argument names the manager.
func (c Controller) Overrides(manager string, matches func(manager, argument string) bool) bool {
	return c.Deployment != nil && slices.ContainsFunc(c.Deployment.OverrideManagers, func(argument string) bool { return matches(manager, argument) })
}

// IsOff reports whether no controller takes the object, or the one that does is scaled to zero.
func (c Controller) IsOff() bool {
	return c.Unwatched || c.Deployment != nil && c.Deployment.ScaledToZero
}

// deployedController is a controller's Deployment, with its arguments parsed.
type deployedController struct {
	Controller
	namespace string
	selector  labels.Selector
}

func newDeployedController(deployment *snapshot.Object) deployedController {
	d := deployedController{Controller: Controller{Deployment: deployment.Detail.Controller}, namespace: deployment.Namespace}
	d.Version, _ = version.ParseGeneric(d.Deployment.Version) // A tag such as latest tells nothing.
	var err error
	if d.selector, err = labels.Parse(d.Deployment.WatchSelector); err != nil {
		d.selector = labels.Everything() // It holds a variable, and may take anything.
	}
	return d
}

// controllerOf finds the controller of that name that takes the object, and prefers one that runs.
func (c *Cluster) controllerOf(name string, object *snapshot.Object) (found Controller) {
	for i := range c.controllers {
		d := &c.controllers[i]
		switch {
		case d.Deployment.Name != name || found.Deployment != nil && !found.Deployment.ScaledToZero:
		case (!d.Deployment.OwnNamespaceOnly || d.namespace == object.Namespace) && object.Labels.Match(d.selector):
			found = d.Controller
		case found.Deployment == nil:
			found.Unwatched = true
		}
	}
	found.Version = cmp.Or(c.reportedVersions[name], found.Version)
	return found
}
