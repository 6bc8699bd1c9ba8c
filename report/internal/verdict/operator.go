package verdict

import (
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

var operatorFreezesObjects = version.MustParseGeneric("0.59.0")

// fluxOperator applies the objects of a ResourceSet or FluxInstance as kustomize-controller would, but reads none of its markers.
type fluxOperator struct{ instance bool }

func (fluxOperator) outcomeFor(c *Claim, edit Edit, given facts) Outcome {
	if marker, stopped := c.OptOut(StopsApply); stopped {
		outcome := optedOut(marker)
		outcome.assuming("the Flux Operator obeys this marker on a live object from 0.59, as is reported but not recorded")
		return outcome
	}
	switch {
	case given.declared:
		return c.undone(&edit, Declared, "")
	case len(c.Subject.Entries) == 0:
		return untracked()
	}
	if wiped := c.wipes(&edit); wiped.evidence != "" {
		return c.wiped(&edit, wiped)
	}
	return c.leftAlone(&edit)
}

func (fluxOperator) takesOver(a *Applier, writer *snapshot.Writer) bool {
	return takenOverByAll(writer) || a.overrides(writer.Manager, func(manager, argument string) bool { return manager == argument }) ||
		writer.Manager == snapshot.Kustomization.Manager && writer.Operation == snapshot.Apply ||
		writer.Manager == "helm" && writer.Operation == snapshot.Update ||
		writer.Manager == "flux" && a.Role == snapshot.FluxInstance
}

func (fluxOperator) state(a *Applier) reconcileState {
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
	return a.stateByReadiness(interval, interval)
}

func (fluxOperator) honours(c *Claim, marker Marker) bool {
	if marker.Meant != OperatorDisabled {
		return true
	}
	known := c.version()
	return c.Role == snapshot.ResourceSet && marker.Live && !marker.Label && known != nil && known.AtLeast(operatorFreezesObjects)
}

const operatorHasNoFreeze = "The Flux Operator has no marker that skips one object, and " + OperatorReconcileKey +
	": disabled in a template deletes the object. To stop all applies, put that annotation on the applier itself."

var (
	resourceSetTraits = Traits{
		PathNoun: "path", Needs: inputs.Baseline + ", or a look at the ResourceSet's templates", AssumedRelease: "Flux Operator 0.58",
		KeepMarker: OperatorNoPrune.String(), WithoutFreeze: operatorHasNoFreeze, WritesUnlisted: true,
	}
	fluxInstanceTraits = Traits{
		PathNoun: "path", Needs: inputs.Baseline, AssumedRelease: "Flux Operator 0.58",
		KeepMarker: OperatorNoPrune.String(), WithoutFreeze: operatorHasNoFreeze, WritesUnlisted: true, Stamps: []*OptOut{SSAIgnore, PruneDisabled},
	}
)

func (o fluxOperator) traits() *Traits {
	if o.instance {
		return &fluxInstanceTraits
	}
	return &resourceSetTraits
}
