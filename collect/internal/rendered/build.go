package rendered

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// build keeps of a rendering what agrees with the cluster.
func (r *release) build(rendering *chart.Rendering, reducer *reduce.Releases) *snapshot.Build {
	build := &snapshot.Build{Rendered: true}
	var secrets values.SecretStrings
	var all []declared
	for _, object := range rendering.Objects {
		secrets.Add(object.Content)
		switch {
		case object.Role != chart.Manifest:
		case chart.HoldsUnknown(object.Name()):
			build.Unnamed++
		default:
			all = append(all, r.declare(object, reducer))
		}
	}
	agreeing, differing := r.compare(all, build.Unnamed > 0)
	for _, d := range agreeing {
		trust := r.trust
		if d.isUnsure {
			trust = declaredFields
		}
		// Without an inventory, nothing else shows that an object which is not there ever was.
		if d.live != nil || r.object.Detail.Applier.Inventory != nil || trust == everything {
			limit(&d.Manifest, d.live, trust)
			build.Manifests = append(build.Manifests, d.Manifest)
		}
	}
	if len(differing) > 0 {
		build.Lacks = []string{"its rendered chart differs from what Helm applied to " + words.Some(differing, 3)}
		if !slices.ContainsFunc(agreeing, func(d declared) bool { return d.live != nil }) {
			return &snapshot.Build{Rendered: true, Failure: build.Lacks[0]}
		}
	}
	secrets.WithholdFrom(build.Manifests, r.target)
	reduce.Sort(build)
	return build
}

// declared is a rendered object beside the live one, which may be nil.
type declared struct {
	snapshot.Manifest
	content  values.Object
	live     *snapshot.Object
	isUnsure bool
}

func (r *release) declare(object chart.Object, reducer *reduce.Releases) declared {
	hasUnknown := chart.HoldsUnknown(object.Content)
	var unknown []snapshot.Path
	if hasUnknown {
		unknown = unknownMaps(object.Content)
	}
	d := declared{Manifest: reducer.ManifestOf(object.Content, r.object, r.latest.Namespace, r.target), isUnsure: object.Unsure}
	d.content, d.live, d.Uncertain = object.Content, r.target.Find(d.Ref), unknown
	if !hasUnknown {
		return d
	}
	for field := range d.Fields.Paths() {
		if values.HoldsPlaceholder(field.Key()) {
			d.Uncertain = append(d.Uncertain, field.Parent())
		} else if d.Fields.HasLeaf(field) && chart.HoldsUnknown(d.content.At(field)) {
			d.Uncertain = append(d.Uncertain, field)
		}
	}
	return d
}

// unknownMaps finds the unknowns that no longer show once Helm's own labels are added, and a Secret's stringData is encoded.
func unknownMaps(content values.Object) (unknown []snapshot.Path) {
	for _, member := range []string{"labels", "annotations"} {
		if field := snapshot.PathOf("metadata", member); content.At(field) == snapshot.UnknownValue {
			unknown = append(unknown, field)
		}
	}
	if content["kind"] == "Secret" && chart.HoldsUnknown(content["stringData"]) {
		unknown = append(unknown, snapshot.PathOf("data"))
	}
	return unknown
}

// compare sorts the objects by whether they agree with Helm's entries and the inventory.
// One difference shows that some input was another, so it lowers the trust in all.
func (r *release) compare(all []declared, hasUnnamed bool) (agreeing []declared, differing []string) {
	inventory := r.object.Detail.Applier.Inventory
	unrendered := map[string]bool{}
	for _, id := range inventory {
		unrendered[withoutNamespace(id)] = !strings.HasSuffix(id, "_CustomResourceDefinition") // It may be from the crds folder.
	}
	for _, d := range all {
		id := withoutNamespace(d.InventoryID())
		_, isListed := unrendered[id]
		if isListed {
			unrendered[id] = false
		}
		isListed = isListed || inventory == nil
		switch {
		case isListed && d.agrees(r.latest.LastDeployed.Unix()):
			agreeing = append(agreeing, d)
			continue
		case isListed:
			differing = append(differing, d.String())
		}
		if !d.isUnsure {
			r.trustAtMost(declaredFields)
		}
	}
	for _, isUnrendered := range unrendered {
		if isUnrendered && !hasUnnamed {
			r.trustAtMost(declaredFields)
		}
	}
	return agreeing, differing
}

// withoutNamespace is for comparing ids, since that of a cluster-scoped object keeps a namespace that the chart gave it.
func withoutNamespace(id string) string {
	_, rest, _ := strings.Cut(id, "_")
	return rest
}
