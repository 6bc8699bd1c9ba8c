// Package secrecy follows what may come from a Secret or from SOPS through every chain of appliers, and keeps it out of a snapshot.
// Whatever was not read may be secret.
package secrecy

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// Withhold takes the values that may be secret out of every build, and marks the objects whose labels may be.
// It needs all contexts at once, since one cluster's applier may apply to another.
func Withhold(contexts []*snapshot.Context) {
	f := newFleet(contexts)
	for _, c := range f.clusters {
		for _, applier := range c.appliers {
			c.withholdValues(applier)
		}
		c.markObjects()
		for _, applier := range c.appliers {
			if applier.Is(snapshot.MayHoldSecrets) {
				applier.Detail.Applier.BuildSpec = buildspec.Conceal(applier.Detail.Applier.BuildSpec)
			}
		}
	}
}

// withholdValues leaves an applier's own SOPS files to its build, which sees exactly what is encrypted.
func (c *cluster) withholdValues(a *applier) {
	spec := a.Detail.Applier
	if spec.Build == nil {
		return
	}
	for i := range spec.Build.Manifests {
		manifest := &spec.Build.Manifests[i]
		manifest.Withhold(func(snapshot.Value) bool {
			return a.takesSecrets || !spec.Remote && c.othersMaySetSecrets(manifest.Ref, a)
		})
		if manifest.HasSecretLabel {
			c.markEverywhere(manifest.Ref)
		}
	}
}

func (c *cluster) othersMaySetSecrets(ref snapshot.Ref, but *applier) bool {
	appliers, known := c.appliersOf(ref)
	return !known || slices.ContainsFunc(appliers, func(a *applier) bool { return a != but && a.appliesSecrets() })
}

func (f *fleet) markEverywhere(ref snapshot.Ref) {
	for _, c := range f.clusters {
		mark(c.Find(ref))
	}
}

func mark(object *snapshot.Object) {
	if object != nil {
		object.Flags |= snapshot.MayHoldSecrets
	}
}

func (c *cluster) markObjects() {
	for _, a := range c.appliers {
		if a.appliesSecrets() {
			c.markAppliedBy(a)
		}
	}
	parallel.All(parallel.Runs(c.Objects), func(_ int, objects []*snapshot.Object) {
		for _, object := range objects {
			if c.isLabelledBySecretApplier(object) {
				mark(object)
			}
		}
	})
	namespaces := map[string]bool{}
	for _, object := range c.Objects {
		if object.Is(snapshot.MayHoldSecrets) {
			namespaces[object.Namespace] = true
		}
	}
	// What a controller makes, such as a Pod, takes its labels from a template.
	for _, object := range c.Objects {
		if object.Is(snapshot.Owned) && namespaces[object.Namespace] {
			mark(object)
		}
	}
}

// markAppliedBy marks the applier too, for the labels in its build.
func (c *cluster) markAppliedBy(a *applier) {
	mark(a.Object)
	if a.Detail.Applier.Remote {
		return
	}
	for _, id := range a.Detail.Applier.Inventory {
		if ref, ok := snapshot.ParseInventoryID(id); ok {
			mark(c.Find(ref))
		}
	}
}

func (c *cluster) isLabelledBySecretApplier(object *snapshot.Object) bool {
	return slices.ContainsFunc(snapshot.ApplierKinds, func(kind *snapshot.ApplierKind) bool {
		ref, isNamed := kind.NamedBy(object.Labels)
		if !isNamed || object.Is(snapshot.MayHoldSecrets) {
			return false
		}
		named := c.named(ref)
		return len(named) == 0 || slices.ContainsFunc(named, (*applier).appliesSecrets)
	})
}
