package verdict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/schema"
)

var helmHasOverrideManager = version.MustParseGeneric("1.5.0")

// helmController writes a HelmRelease's objects when it upgrades, and on a timer only with drift correction on.
type helmController struct{}

func (helmController) outcomeFor(c *Claim, edit Edit, given facts) Outcome {
	helm := c.Spec.Helm
	if helm == nil {
		if given.declared {
			return unknown("the HelmRelease itself, to see whether it corrects drift", c.title+" was not read")
		}
		return c.leftAlone(&edit)
	}
	if c.Subject.Kind == "CustomResourceDefinition" && !c.Subject.Annotations.Has(helmReleaseName.Name()) {
		if given.declared && helm.ReplacesCRDs {
			return c.atNextUpgrade(&edit, Declared, "drift detection never checks a chart's crds folder")
		}
		return sticks(Ignored, "the object comes from the chart's crds folder, which neither drift detection nor an upgrade touches")
	}
	clientSide := isClientSide(c.Subject.Object, c.Role.Manager)
	basis, wiped := Declared, ""
	if !given.declared {
		basis, wiped = TakenOver, c.wipes(&edit).evidence
	}
	applied := given.declared || wiped != ""
	uncorrected := c.whyUncorrected(&edit, given)
	switch {
	case applied && uncorrected == "":
		return c.undone(&edit, basis, wiped)
	case clientSide && helm.Force:
		return c.atNextUpgrade(&edit, Overwritten, c.title+" has upgrade.force, which replaces the whole object")
	case !applied:
		return c.leftAlone(&edit)
	case clientSide && (!given.declared || !schema.IsBuiltIn(c.Subject.GroupKind)):
		return untouchedByClientSideHelm(uncorrected)
	}
	return c.atNextUpgrade(&edit, basis, uncorrected)
}

// whyUncorrected says why drift correction does not reach the field, or is empty if it does.
func (c *Claim) whyUncorrected(edit *Edit, given facts) string {
	marker, disabled := c.OptOut(StopsDriftCorrection)
	switch {
	case c.Spec.Helm.DriftMode == "warn":
		return c.title + " only warns of drift"
	case c.Spec.Helm.DriftMode != "enabled":
		return c.title + " has no drift detection"
	case disabled:
		return "the object has " + marker.String()
	case given.ignored:
		return "a driftDetection.ignore rule of " + c.title + " covers the field"
	case edit.Entry == nil && !edit.Removed && isKeyOf(edit.Field, DriftKey):
		return "the marker itself stops drift correction, if its value is disabled"
	}
	return ""
}

func (c *Claim) atNextUpgrade(edit *Edit, basis Basis, evidence string) Outcome {
	if c.isRetrying() {
		return c.undone(edit, basis, evidence)
	}
	return Outcome{Verdict: model.Deferred, Basis: basis, Until: c.title + " is next upgraded", Evidence: []string{evidence}}
}

// isClientSide reports whether Helm, under that manager name, wrote the object without server-side apply.
func isClientSide(object *snapshot.Object, manager string) bool {
	wrote := func(operation snapshot.Operation) bool {
		return slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool {
			return e.Manager == manager && e.Operation == operation && e.Subresource == ""
		})
	}
	return wrote(snapshot.Update) && !wrote(snapshot.Apply)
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
		a.overrides(writer.Manager, strings.HasPrefix) && !a.olderThan(helmHasOverrideManager)
}

func (a *Applier) isRetrying() bool {
	return a.Spec.Helm.RetryEvery != "" && a.Spec.Ready == "False" &&
		slices.Contains([]string{"InstallFailed", "UpgradeFailed", "TestFailed"}, a.Spec.Reason)
}

// state is that of drift correction, which runs only while the release is deployed and in step with its spec.
func (helmController) state(a *Applier) reconcileState {
	switch helm := a.Spec.Helm; {
	case helm == nil:
		return a.running(0)
	case a.Spec.Ready == "False" && a.Spec.Reason == "DependencyNotReady" || a.blockedBy() != nil:
		return a.stopped("is waiting on a dependency", "has its dependencies ready")
	case a.isRetrying():
		p := a.running(duration(helm.RetryEvery))
		p.evidence = a.title + " has failed, and its retry strategy upgrades it again every " + helm.RetryEvery
		return p
	case a.Spec.Ready == "False":
		return a.stopped("is not ready ("+a.Spec.Reason+"), so it corrects no drift", "is repaired")
	case helm.Status != "" && helm.Status != "deployed" && a.Spec.Ready != "Unknown":
		return a.stopped("has a release that is "+helm.Status+", so it corrects no drift", "is repaired")
	}
	p := a.running(duration(a.Spec.Interval))
	p.evidence += ", and corrects drift"
	return p
}

func (helmController) honours(*Claim, Marker) bool { return true }

// HelmKeep protects a chart's object from deletion.
const HelmKeep = "helm.sh/resource-policy: keep"

var helmTraits = Traits{
	PathNoun: "chart", Needs: inputs.HelmReleases + ", or " + inputs.Baseline, AssumedRelease: "Flux 2.9",
	KeepMarker: HelmKeep, Freeze: DriftDisabled, FreezeStops: "drift correction", DeclaresByUpdate: true, WritesUnlisted: true,
}

func (helmController) traits() *Traits { return &helmTraits }
