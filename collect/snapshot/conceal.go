package snapshot

import (
	"regexp"
	"slices"
)

// secrecyVersion is the first format version whose values were checked along the whole chain of appliers.
const secrecyVersion = 3

var patchesLabels = regexp.MustCompile(`"patches":.*labels`)

// distrust takes out of an object from an earlier format what may be secret. Those formats do not say who decrypts, so any applier may.
func distrust(object *Object) {
	if object.Is(Owned) || slices.ContainsFunc(ApplierKinds, func(k *ApplierKind) bool { return object.Labels.Has(k.NameLabel) }) {
		object.Flags |= MayHoldSecrets
	}
	applier := object.Details().Applier
	if applier == nil {
		return
	}
	applier.Decrypts = object.GroupKind == Kustomization.GroupKind
	if buildSpec := applier.BuildSpec; buildSpec != nil && object.Is(MayHoldSecrets) && patchesLabels.Match(buildSpec.Redacted) {
		// Its patches still serve a build, and are not stored again as they are.
		buildSpec.Exact, buildSpec.Redacted = buildSpec.Redacted, []byte("{}")
	}
	if applier.Build != nil {
		for i := range applier.Build.Manifests {
			applier.Build.Manifests[i].Withhold(func(Value) bool { return true })
		}
	}
}

// teamKey matches the labels of a Namespace that a configuration is likely to name as the team, which reports show.
var teamKey = regexp.MustCompile(`(?i)(team|owner|tenant|squad)[^/]*$`)

// concealed returns an object's labels with a Digest for each value that no rule or report reads.
func concealed(kind GroupKind, labels Pairs) Pairs {
	labels = slices.Clone(labels)
	for i, label := range labels {
		isRead := IsMarkerKey(label.Key) || kind == GroupKind{Kind: "Namespace"} && teamKey.MatchString(label.Key)
		if !isRead && !isDigest(label.Value) && !slices.Contains([]string{"", "flux", "Helm", UnknownValue}, label.Value) {
			labels[i].Value = Digest(label.Value)
		}
	}
	return labels
}

// concealedDetail returns a detail in which the labels that an applier gives its objects are concealed. It changes nothing of the original.
func concealedDetail(original *Detail) *Detail {
	if original == nil || original.Applier == nil {
		return original
	}
	detail, applier := *original, *original.Applier
	detail.Applier = &applier
	if common := applier.Common; common != nil {
		applier.Common = &Metadata{concealed(GroupKind{}, common.Labels), common.Annotations}
	}
	if applier.Build != nil {
		applier.Build = new(*applier.Build)
		manifests := slices.Clone(applier.Build.Manifests)
		for i, manifest := range manifests {
			manifests[i].Labels = concealed(manifest.GroupKind, manifest.Labels)
		}
		applier.Build.Manifests = manifests
	}
	return &detail
}
