package preview

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// leaves reports whether the claim's object is in the applier's inventory and would no longer be.
func leaves(claim *verdict.Claim) bool {
	s := claim.Subject
	if !claim.Listed || s.Cluster.Find(s.Ref()) == nil && s.Cluster.Shows(s.Ref()) {
		return false
	}
	if claim.Spec.Templates != nil {
		return slices.Contains(claim.Spec.Templates.Disabled, s.Ref())
	}
	return claim.Spec.Build != nil && claim.Manifest == nil
}

func isPruned(claim *verdict.Claim) bool {
	s := claim.Subject
	return leaves(claim) && claim.Protection(s.Cluster.Find(s.Ref()) != nil) == ""
}

var (
	namespaceType  = snapshot.TypeOf("v1", "Namespace")
	definitionType = snapshot.TypeOf("apiextensions.k8s.io/v1", "CustomResourceDefinition")
)

// goesWith returns the object's Namespace or CRD if the applier prunes that, or nil. No marker protects the object then.
func goesWith(applier *verdict.Applier, target *verdict.Cluster, object *snapshot.Object) *snapshot.Object {
	kind, _ := target.Kind(object.GroupKind)
	for _, holder := range []*snapshot.Object{{Type: &namespaceType, Name: object.Namespace}, {Type: &definitionType, Name: kind.Resource()}} {
		holder = cmp.Or(target.Find(holder.Ref()), holder)
		if holder.Name != "" && isPruned(target.Subject(holder).PreviewClaim(applier)) {
			return holder
		}
	}
	return nil
}

func whyItLeaves(p *check.Pass) string {
	if p.Previewed.Spec.Templates != nil {
		return "A template marks the object " + verdict.OperatorDisabled.String() + ", which leaves it out of the set"
	}
	return "The manifests no longer hold the object"
}

// dataKinds hold data, or other objects, that a revert of the commit does not bring back.
var dataKinds = []string{namespaceType.Kind, definitionType.Kind, "PersistentVolumeClaim", "PersistentVolume", "StatefulSet"}

func prunedObject(p *check.Pass) {
	d := check.Draft{Severity: model.Warning, Summary: "deletes the object"}
	if slices.Contains(dataKinds, p.Kind) {
		d.Severity = model.Error
	}
	keep := p.Previewed.Traits().KeepMarker
	switch holder := goesWith(p.Previewed.Applier, p.Cluster, p.Object); {
	case holder != nil && (isLive(p) || p.Previewed.Listed && !p.Cluster.Shows(p.Ref())):
		name := words.Clip(holder.Ref().String())
		d.Message = name + " is deleted, and the object goes with it. No marker on the object stops that."
		d.Advice.Prose = "To keep it, first add " + keep + " to " + name + " in the source, and let that apply."
	case isPruned(p.Previewed):
		d.Message = whyItLeaves(p) + ", so it is deleted."
		d.Advice.Prose = "To keep it, first add " + keep + " to it in the source, and let that apply."
		if !isLive(p) {
			d.Assumptions = []string{"the object, which was not read, has no marker that stops pruning"}
		}
	default:
		return
	}
	if build := p.Previewed.Spec.Build; build != nil && build.Unnamed > 0 {
		d.Summary = "may delete the object"
		d.Message = "The object is deleted, unless it is a manifest whose name holds a variable that could not be resolved."
	}
	previewEffect(p, d)
}

func protectedObject(p *check.Pass) {
	protection := p.Previewed.Protection(isLive(p))
	if leaves(p.Previewed) && protection != "" && goesWith(p.Previewed.Applier, p.Cluster, p.Object) == nil {
		previewEffect(p, check.Draft{
			Summary: "leaves the object behind", Message: whyItLeaves(p) + ", but it is not deleted: " + protection + ".",
			Advice: advice.Advice{Prose: "Adopt it in another source, or delete it by hand after the merge."},
		})
	}
}
