package verdict

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var (
	helmHasOverrideManager = version.MustParseGeneric("1.5.0")
	helmLeavesCRDs         = version.MustParseGeneric("1.6.4")
)

// helmController writes a HelmRelease's objects when it upgrades, and on a timer only with drift correction on.
type helmController struct{}

func (helmController) outcomeFor(c *Claim, edit Edit, given facts) Outcome {
	switch {
	case c.Spec.Helm == nil && given.declared:
		return unknown(model.Need{Rest: "the HelmRelease itself, to see whether it corrects drift"}, c.String()+" was not read")
	case c.Spec.Helm == nil:
		return c.leftAlone(&edit)
	case c.Relation == Generated:
		return c.onGeneratedChart(&edit, given)
	case c.Relation == Hook:
		return c.onHook(&edit)
	case c.isFromCRDsFolder():
		return c.onCRDsFolder(&edit, given)
	case edit.Entry != nil && c.IsReleasedByHand(edit.Entry) || edit.Entry == nil && edit.Writer.Manager == "helm":
		return c.afterReleaseByHand(&edit, given)
	}
	clientSide := c.upgradesClientSide()
	basis, wiped := Declared, ""
	if !given.declared {
		basis, wiped = TakenOver, c.wipes(&edit).evidence
	}
	applied := given.declared || wiped != ""
	uncorrected := c.whyUncorrected(&edit, given)
	switch {
	case applied && uncorrected == "" && c.HelmByHand() == nil:
		return c.undone(&edit, basis, wiped)
	case applied && uncorrected == "":
		return c.atNextUpgrade(&edit, basis, wiped)
	case clientSide && c.Spec.Helm.Force:
		return c.atNextUpgrade(&edit, Overwritten, c.String()+" has upgrade.force, which replaces the whole object")
	case !applied:
		return c.leftAlone(&edit)
	case clientSide && (!given.declared || !isPatchedAgainstLive(c.Subject.GroupKind) && !edit.Deleted):
		return untouchedByClientSideHelm(uncorrected)
	}
	return c.atNextUpgrade(&edit, basis, uncorrected)
}

// upgradesClientSide reports whether the next upgrade will write the object without server-side apply.
func (c *Claim) upgradesClientSide() bool {
	switch c.Spec.Helm.ServerSideApply {
	case "enabled":
		return false
	case "disabled":
		return true
	}
	return ownership.IsClientSide(c.Subject.Object, c.Role.Manager) ||
		c.Subject.EntryOf(c.Role) == nil && ownership.IsClientSide(c.Subject.Object, "helm")
}

// isPatchedAgainstLive reports whether client-side Helm looks at the live object of that kind when it upgrades.
func isPatchedAgainstLive(kind snapshot.GroupKind) bool {
	return schema.IsBuiltIn(kind) || kind.Kind == definitionKind
}

// whyUncorrected says why drift correction does not reach the field, or is empty if it does.
func (c *Claim) whyUncorrected(edit *Edit, given facts) string {
	marker, disabled := c.OptOut(optout.StopsDriftCorrection)
	switch {
	case c.Spec.Helm.DriftMode == "warn":
		return c.String() + " only warns of drift"
	case c.Spec.Helm.DriftMode != "enabled":
		return c.String() + " has no drift detection"
	case disabled:
		return "the object has " + marker.String()
	case !given.declared && (edit.Field.Parent() == ownership.Labels || edit.Field.Parent() == ownership.Annotations):
		return "drift correction never removes a label or an annotation"
	case given.ignored:
		return "a driftDetection.ignore rule of " + c.String() + " covers the field"
	case edit.Entry == nil && !edit.Removed && isKeyOf(edit.Field, optout.DriftKey):
		return "the marker itself stops drift correction, if its value is disabled"
	}
	return ""
}

func (c *Claim) atNextUpgrade(edit *Edit, basis Basis, evidence string) Outcome {
	if c.HelmByHand() != nil {
		return c.undone(edit, ReleasedByHand, releasesAgain)
	}
	if c.IsRetrying() {
		return c.undone(edit, basis, evidence)
	}
	return Outcome{Verdict: model.Deferred, Basis: basis, Until: c.String() + " is next upgraded", Evidence: appendNew(nil, evidence)}
}

func untouchedByClientSideHelm(more string) Outcome {
	outcome := sticks(Ignored, "client-side Helm patches a custom resource with the difference between two releases, and never "+
		"looks at the live object")
	outcome.because(more)
	outcome.assuming("no later release changes this field")
	return outcome
}

// takesOver happens only as a part of drift detection.
func (helmController) takesOver(a *Applier, writer *snapshot.Writer) bool {
	return a.Spec.Helm != nil && (a.Spec.Helm.DriftMode == "enabled" || a.Spec.Helm.DriftMode == "warn") &&
		a.RunBy.Overrides(writer.Manager, strings.HasPrefix) && !a.RunBy.OlderThan(helmHasOverrideManager)
}

func (helmController) honours(*Claim, optout.Marker) bool { return true }

// HelmKeep protects a chart's object from deletion.
const HelmKeep = "helm.sh/resource-policy: keep"

var helmTraits = Traits{
	PathNoun: "chart", Declarer: "the chart", Needs: model.Need{Input: inputs.HelmReleases, Or: inputs.Baseline}, AssumedRelease: "Flux 2.9",
	KeepMarker: HelmKeep, Freeze: optout.DriftDisabled, FreezeStops: "drift correction", WritesUnlisted: true,
	IgnoreSetting: "spec.driftDetection.ignore",
}

func (helmController) traits() *Traits { return &helmTraits }
