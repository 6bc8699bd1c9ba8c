package verdict

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// This file has what helm-controller does outside a release's ordinary manifest.

const definitionKind = "CustomResourceDefinition"

// unlisted finds the hooks and the HelmChart, which no inventory lists.
func (helmController) unlisted(s *Subject, a *Applier) (Relation, string) {
	hooks, isHook := s.Annotations.Lookup("helm.sh/hook")
	isChart := s.IsFlux() && s.Kind == "HelmChart" && !s.Annotations.Has(ownership.HelmReleaseName.Name())
	switch {
	case !isHook && !isChart:
		return Applied, ""
	case a == nil || a.Spec.Helm == nil:
	case isChart && a.Cluster == s.Cluster:
		return Generated, ""
	case isHook && strings.Contains(hooks, "-upgrade") && !a.Spec.Helm.SkipsHooks:
		return Hook, "the chart still has this hook"
	}
	return Unrelated, ""
}

// onGeneratedChart: the HelmChart is force-applied at each turn, before anything that can fail.
func (c *Claim) onGeneratedChart(edit *Edit, given facts) Outcome {
	if !given.declared {
		return sticks(Undeclared, "helm-controller takes no entry over on the HelmChart that it makes")
	}
	evidence := "helm-controller makes the HelmChart from " + c.String() + ", and applies it at each turn"
	if failure := c.Spec.Failure; failure != nil && !failure.Stalled && !c.IsWaiting() && !c.Is(snapshot.Suspended) && !c.RunBy.IsOff() {
		return Outcome{Verdict: model.Reverted, Basis: Declared, Within: c.Interval(), Evidence: []string{evidence}}
	}
	return c.undone(edit, Declared, evidence)
}

func (c *Claim) onHook(edit *Edit) Outcome {
	return c.atNextUpgrade(edit, Overwritten, "the object is an upgrade hook, which each upgrade deletes and creates again")
}

// isFromCRDsFolder goes by Helm's annotation, which only the objects of a release's own manifest get.
func (c *Claim) isFromCRDsFolder() bool {
	if c.Spec.Helm == nil || c.Subject.Kind != definitionKind {
		return false
	}
	release, annotated := c.Subject.Annotations.Lookup(ownership.HelmReleaseName.Name())
	return !annotated || c.Spec.Helm.Release != "" && release != c.Spec.Helm.Release
}

// upgradesCRDs reports whether an upgrade writes a CRD of the crds folder that exists already.
func (c *Claim) upgradesCRDs() bool {
	helm, own := c.Spec.Helm, c.Subject.EntryOf(c.Role)
	serverSide := helm.ServerSideApply == "enabled" || own != nil && !c.upgradesClientSide()
	return helm.ReplacesCRDs || !helm.SkipsCRDs && serverSide && !c.RunBy.AtLeast(helmLeavesCRDs)
}

func (c *Claim) onCRDsFolder(edit *Edit, given facts) Outcome {
	const evidence = "the object comes from the chart's crds folder, which drift detection never checks"
	switch {
	case edit.Deleted && !c.Spec.Helm.SkipsCRDs, given.declared && c.upgradesCRDs():
		return c.atNextUpgrade(edit, Declared, evidence)
	case c.Spec.Helm.ReplacesCRDs && c.upgradesClientSide():
		return c.atNextUpgrade(edit, Overwritten, evidence)
	case c.upgradesCRDs():
		return c.leftAlone(edit)
	}
	return sticks(Ignored, evidence+", and an upgrade does not change it")
}

// Inherits reports whether the entry is that of Helm's CLI, on a release that was adopted client-side. Upgrades still change its fields.
func (c *Claim) Inherits(entry *snapshot.Entry) bool {
	return c.Spec.Helm != nil && ownership.IsHelmCLI(entry) && entry.Operation == snapshot.Update &&
		c.upgradesClientSide() && !c.IsReleasedByHand(entry)
}

// Writes reports whether the applier ever writes the object again. One that only lists it fights no one over it.
func (c *Claim) Writes() bool {
	_, skips := c.OptOut(optout.StopsApply)
	return !skips && (!c.isFromCRDsFolder() || c.upgradesCRDs())
}
