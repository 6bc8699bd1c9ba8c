package verdict

import (
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var operatorFreezesObjects = version.MustParseGeneric("0.59.0")

// fluxOperator applies the objects of a ResourceSet or FluxInstance as kustomize-controller would, but reads none of its markers.
type fluxOperator struct{}

func (fluxOperator) fate(c *Claim, change Change, given facts) Outcome {
	if marker, stopped := c.OptOut(StopsApply); stopped {
		outcome := optedOut(marker)
		outcome.assuming("the Flux Operator obeys this marker on a live object from 0.59, as is reported but not recorded")
		return outcome
	}
	switch {
	case given.declared:
		return c.undone(&change, Declared, "")
	case len(c.Subject.Entries) == 0:
		return untracked()
	}
	if wiped := c.wipes(&change); wiped.evidence != "" {
		return c.wiped(&change, wiped)
	}
	return c.leftAlone(&change)
}

func (fluxOperator) takesOver(a *Applier, writer *snapshot.Writer) bool {
	return takenOverByAll(writer) || a.overrides(writer.Manager, func(manager, argument string) bool { return manager == argument }) ||
		writer.Manager == snapshot.Kustomization.Manager && writer.Operation == snapshot.Apply ||
		writer.Manager == "helm" && writer.Operation == snapshot.Update ||
		writer.Manager == "flux" && a.Role == snapshot.FluxInstance
}

func (fluxOperator) pace(a *Applier) pace {
	interval := time.Hour
	if a.Unread {
		interval = 0
	}
	if every, err := time.ParseDuration(a.Annotations.Get("fluxcd.controlplane.io/reconcileEvery")); err == nil {
		interval = every
		if every <= 0 {
			return a.stopped("has reconcileEvery: 0s, so it never reconciles on a timer", "is changed or asked to reconcile")
		}
	}
	return a.paceByReadiness(interval, interval)
}

func (fluxOperator) honours(c *Claim, marker Marker) bool {
	if marker.Meant != OperatorDisabled {
		return true
	}
	known := c.version()
	return c.Role == snapshot.ResourceSet && marker.Live && !marker.Label && known != nil && known.AtLeast(operatorFreezesObjects)
}

func (fluxOperator) needs(role *snapshot.ApplierKind) string {
	if role == snapshot.ResourceSet {
		return needsBaseline + ", or a look at the ResourceSet's templates"
	}
	return needsBaseline
}
