package report

import (
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Preview says what applying a Kustomization's build, or a ResourceSet's templates, would do to the named context.
// The applier must be in that context with its Build or Templates. Each finding's rule is one of Effects.
func Preview(taken *snapshot.Snapshot, context string, ref snapshot.Ref, options Options) (*Report, error) {
	fleet := newFleet(taken, &options)
	i := slices.IndexFunc(fleet.Clusters, func(c *verdict.Cluster) bool { return c.Name == context })
	if i < 0 || fleet.Clusters[i].Applier(ref) == nil {
		return nil, fmt.Errorf("%s is not in context %s", ref, context)
	}
	applier := fleet.Clusters[i].Applier(ref)
	if build := applier.Spec.Build; build != nil && build.Failure != "" {
		return nil, fmt.Errorf("the build of %s failed: %s", ref, build.Failure)
	}
	target := applier.Target()
	if target == nil {
		return nil, fmt.Errorf("%s applies to another cluster, which is not among the contexts read: add that context, or its snapshot", ref)
	}
	applier.Preview()
	a := &audit{Options: options, now: taken.TakenAt}
	r := &Report{
		Title: "Preview of " + ref.String(), TakenAt: taken.TakenAt, Scope: options.Filter.String(),
		Coverage: coverageOfAll(slices.Compact([]*verdict.Cluster{target, applier.Cluster})),
	}
	h := newHarvest()
	p := &pass{phrasebook: newPhrasebook(), now: a.now, idContext: target.Name}
	for _, object := range previewedObjects(applier, target) {
		p.Subject = target.Subject(object)
		p.previewed = p.PreviewClaim(applier)
		for _, f := range p.run(effects) {
			a.applyPolicy(f.Finding, target, "", h.waived)
			if a.Filter.takesFinding(f.Finding) {
				h.keep(f)
			}
		}
	}
	h.seal(target.Label)
	totals := newTotals(r, &options)
	totals.add(target, &r.Coverage[0], []*harvest{h})
	totals.finish()
	// The waivers are the audit's, and explain would describe the cluster as it is.
	r.Waivers, r.Explain, r.Preview = nil, "", true
	return r, nil
}

// previewedObjects returns what the applier would apply and what it has applied. One that was not seen is a stand-in.
func previewedObjects(applier *verdict.Applier, target *verdict.Cluster) []*snapshot.Object {
	versions := map[snapshot.Ref]string{}
	if build := applier.Spec.Build; build != nil {
		for _, manifest := range build.Manifests {
			versions[manifest.Ref] = manifest.Version
		}
	}
	known := map[string]bool{}
	for ref := range versions {
		known[ref.InventoryID()] = true
	}
	for _, id := range applier.Spec.Inventory {
		if ref, ok := snapshot.ParseInventoryID(id); ok && !known[id] {
			versions[ref] = "v1"
		}
	}
	var objects []*snapshot.Object
	for ref, version := range versions {
		object := target.Find(ref)
		if object == nil {
			object = &snapshot.Object{Type: &snapshot.Type{GroupKind: ref.GroupKind, Version: version}, Namespace: ref.Namespace, Name: ref.Name}
		}
		objects = append(objects, object)
	}
	slices.SortFunc(objects, func(a, b *snapshot.Object) int { return a.Ref().Compare(b.Ref()) })
	return objects
}

// isLive reports whether the previewed object was seen in the cluster.
func (p *pass) isLive() bool { return p.Cluster.Find(p.Ref()) != nil }

// isApplied reports whether the apply would write the previewed object.
func (p *pass) isApplied() bool {
	marker, stopped := p.previewed.OptOut(verdict.StopsApply)
	return p.previewed.Manifest != nil && (!stopped || marker.Meant == verdict.IfNotPresent && !p.isLive() && !p.previewed.Listed)
}
