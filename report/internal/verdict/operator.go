package verdict

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

var (
	operatorTakesOverFluxUpdates = version.MustParseGeneric("0.26.0")
	operatorFreezesObjects       = version.MustParseGeneric("0.59.0")
)

// fluxOperator applies the objects of a ResourceSet or FluxInstance as kustomize-controller would, but reads none of its markers.
type fluxOperator struct{ instance bool }

func (fluxOperator) outcomeFor(c *Claim, edit Edit, given facts) Outcome {
	if marker, stopped := c.OptOut(optout.StopsApply); stopped {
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

func (o fluxOperator) takesOver(a *Applier, writer *snapshot.Writer) bool {
	return takenOverByAll(writer) || a.RunBy.Overrides(writer.Manager, func(manager, argument string) bool { return manager == argument }) ||
		writer.Manager == snapshot.Kustomization.Manager && writer.Operation == snapshot.Apply ||
		writer.Manager == "helm" && writer.Operation == snapshot.Update ||
		writer.Manager == "flux" && o.instance && (writer.Operation == snapshot.Apply || !a.RunBy.OlderThan(operatorTakesOverFluxUpdates))
}

func (fluxOperator) unlisted(*Subject, *Applier) (Relation, string) { return Applied, "" }

func (fluxOperator) honours(c *Claim, marker optout.Marker) bool {
	if marker.Meant != optout.OperatorDisabled {
		return true
	}
	known := c.RunBy.Version
	return c.Role == snapshot.ResourceSet && marker.Live && !marker.Label && known != nil && known.AtLeast(operatorFreezesObjects)
}

const operatorHasNoFreeze = "The Flux Operator has no marker that skips one object, and " + optout.OperatorReconcileKey +
	": disabled in a template deletes the object. To stop all applies, put that annotation on the applier itself."

var (
	resourceSetTraits = Traits{
		PathNoun: "path", Declarer: "the source", Needs: model.Need{Input: inputs.Baseline, Rest: ", or a look at the ResourceSet's templates"},
		AssumedRelease: "Flux Operator 0.58",
		KeepMarker:     optout.OperatorNoPrune.String(), WithoutFreeze: operatorHasNoFreeze, WritesUnlisted: true,
	}
	fluxInstanceTraits = Traits{
		PathNoun: "path", Declarer: "the source", Needs: model.Need{Input: inputs.Baseline}, AssumedRelease: "Flux Operator 0.58",
		KeepMarker: optout.OperatorNoPrune.String(), WithoutFreeze: operatorHasNoFreeze, WritesUnlisted: true,
		Stamps: []*optout.OptOut{optout.SSAIgnore, optout.PruneDisabled},
	}
)

func (o fluxOperator) traits() *Traits {
	if o.instance {
		return &fluxInstanceTraits
	}
	return &resourceSetTraits
}
