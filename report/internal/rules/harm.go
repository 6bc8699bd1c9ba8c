package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// holdsData are the kinds whose deletion takes data, or other objects, with it.
var holdsData = []snapshot.GroupKind{
	{Kind: "Namespace"}, {Kind: "PersistentVolumeClaim"}, {Kind: "PersistentVolume"},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

var (
	pausedField = snapshot.PathOf("spec", "paused")
	subjects    = snapshot.PathOf("subjects")
)

// rankDeletion marks the deletion of an object that held more than its manifest.
func rankDeletion(p *check.Pass, d *check.Draft) {
	if slices.Contains(holdsData, p.GroupKind) {
		d.Harm = model.DataDeleted
	}
}

// rankEdit marks a paused rollout, and a change to whom a binding gives its role.
func rankEdit(p *check.Pass, d *check.Draft) {
	if slices.Contains(d.Fields, subjects) {
		nameRole(p, d)
	}
	if !slices.Contains(d.Fields, pausedField) || p.Kind != "Deployment" && p.Kind != "Rollout" {
		return
	}
	// The API server drops a Deployment's paused: false, so an update that owns the field set it to true.
	isTrue := p.GroupKind == snapshot.GroupKind{Group: "apps", Kind: "Deployment"} && d.Entry.Operation == snapshot.Update
	if isTrue || slices.ContainsFunc(d.Values, func(v model.Value) bool { return v.Field == p.FieldName(pausedField) && v.Live == "true" }) {
		d.Harm, d.Headline = model.RolloutPaused, model.Headline{Verb: "paused", Before: "the rollout of "}
		d.Message += " While it is paused, no change to its pod template reaches its pods."
	}
}

// nameRole says which role a binding gives, if that is known.
func nameRole(p *check.Pass, d *check.Draft) {
	role := p.Details().Role
	if role == "" {
		return
	}
	d.Headline.After, d.Opening = ", which gives the "+words.Clip(role), d.Opening+" It gives the "+words.Clip(role)+"."
	if role == "ClusterRole cluster-admin" {
		d.Harm = model.AdminRights
	}
}
