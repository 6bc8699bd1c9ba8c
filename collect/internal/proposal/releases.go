package proposal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/desired"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Releases renders, before and after, the charts of the HelmReleases that the change reaches. base is nil if there is none.
// If the cluster was made from the base, it gains the objects of the old charts.
func (w *Walk) Releases(ctx context.Context, base *Walk) (releases []*snapshot.ProposedRelease, err error) {
	all := map[snapshot.Ref]*snapshot.Object{}
	for _, object := range slices.AppendSeq(slices.Clone(w.Live.Objects), maps.Values(w.defined)) {
		if spec := object.Details().Applier; spec != nil && spec.Helm != nil && !spec.Remote {
			all[object.Ref()] = object
		}
	}
	for _, object := range inOrder(all) {
		r := &release{Walk: w, base: base, object: object, live: w.Live.Find(object.Ref()),
			ProposedRelease: &snapshot.ProposedRelease{Ref: object.Ref()}}
		isDeleted := r.live != nil && (w.deletes(r.live) || w.deletesNamespaceOf(r.live))
		switch {
		case isDeleted && w.IsBase:
			_, err = r.renderOld(ctx)
		case !isDeleted && r.upgrades(ctx):
			err = r.render(ctx)
		default:
			continue
		}
		if gap, isGap := errors.AsType[snapshot.Gap](err); isGap {
			r.Unbuilt = &gap
		} else if err != nil {
			return nil, err
		}
		releases = append(releases, r.ProposedRelease)
	}
	return releases, ctx.Err()
}

func (w *Walk) deletesNamespaceOf(object *snapshot.Object) bool {
	namespace := w.Live.Find(snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: "Namespace"}, Name: object.Namespace})
	return namespace != nil && w.deletes(namespace)
}

// release is one HelmRelease as the change defines it, and as it is. live is nil for a new one.
type release struct {
	*Walk
	*snapshot.ProposedRelease
	base         *Walk
	object, live *snapshot.Object
}

func (r *release) upgrades(ctx context.Context) bool {
	spec, next := r.object.Detail.Applier, r.object
	if change := r.declared[r.Ref]; change != nil && change.Object != nil {
		next = change.Object // It has the cluster's suspension too.
		// A HelmRelease that the API server refuses starts no upgrade.
		if slices.ContainsFunc(change.Refusals, func(refusal snapshot.Refusal) bool { return refusal.Detail != "" }) {
			return false
		}
	}
	if next.Is(snapshot.Suspended) {
		return false
	}
	if r.live == nil || r.live.Details().Applier == nil {
		return true
	}
	was := r.live.Detail.Applier
	isChanged := func(ref snapshot.Ref) bool {
		change := r.declared[ref]
		return change != nil && slices.ContainsFunc(change.Differences, func(v snapshot.Value) bool { return v.Is != snapshot.Unsure })
	}
	if isChanged(r.Ref) || slices.ContainsFunc(spec.Inputs, isChanged) || was.Helm.Target != "" && was.Helm.Target != spec.Helm.Target {
		return !strings.Contains(spec.Helm.Target, snapshot.UnknownValue)
	}
	return r.hasNewChartInCheckout(ctx)
}

// hasNewChartInCheckout is true for changed templates only if the name or the version changes, or each revision counts.
func (r *release) hasNewChartInCheckout(ctx context.Context) bool {
	spec, change := r.object.Detail.Applier, r.declared[r.Ref]
	applied, _, _ := strings.Cut(r.live.Detail.Applier.Revision, "+")
	if change == nil || change.ChartVersion == "" || applied == "" {
		return false
	}
	next, err := r.fetcher(false).Fetch(ctx, spec.Inputs[0], "")
	if version, _, _ := strings.Cut(change.ChartVersion, "+"); version != applied || err != nil {
		return true
	}
	if r.base == nil {
		return spec.Helm.FollowsRevision || r.releasedName() != "" && r.releasedName() != next.ChartIn(spec.Path).Name
	}
	old, err := r.base.fetcher(false).Fetch(ctx, spec.Inputs[0], "")
	return err != nil || old.ChartIn(spec.Path) != next.ChartIn(spec.Path) || spec.Helm.FollowsRevision &&
		old.DigestOf(spec.Path) != next.DigestOf(spec.Path)
}

// side is the repository before or after the change.
type side struct {
	desired.Charts
	dataOf func(snapshot.Ref) (map[string]string, bool)
}

func (w *Walk) side() side {
	return side{desired.Charts{Manifest: w.manifestOf, Files: w.fetcher(true), Repositories: w.Repositories}, w.dataOf}
}

// oldSide is the base or, with none, the cluster beside the checkout's files.
func (r *release) oldSide() side {
	if r.base != nil {
		return r.base.side()
	}
	old := r.side()
	old.Manifest = func(ref snapshot.Ref) values.Object { return values.ContentOf(r.Live.Find(ref)) }
	old.dataOf = func(ref snapshot.Ref) (map[string]string, bool) {
		if content := old.Manifest(ref); content != nil {
			return buildspec.VariablesIn(content, ref.IsSecret()), false
		}
		return nil, r.Live.Find(ref) == nil && r.wouldShow(ref)
	}
	return old
}

// prepare finds a side's values, and then its chart.
func (r *release) prepare(ctx context.Context, s side, version string) (h desired.HelmRelease, err error) {
	typed, err := desired.Decode[helmv2.HelmRelease](r.Ref, s.Manifest(r.Ref))
	if err != nil {
		return h, err
	}
	typed.Namespace, typed.Name = r.Namespace, r.Name
	h.Request = chart.Request{Release: typed, Cluster: r.capabilities(), Revision: 1, Validate: true, SkipCRDs: true}
	if r.live != nil {
		h.Request.Revision = 2
	}
	h.Request.Values, err = chart.ValuesOf(typed, func(kind, name string) (map[string]string, chart.Presence) {
		data, absent := s.dataOf(snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: kind}, Namespace: r.Namespace, Name: name})
		if _, hasUnknownKeys := data[snapshot.UnknownValue]; data != nil && !hasUnknownKeys {
			return data, chart.Present
		} else if absent {
			return nil, chart.Absent
		}
		return nil, chart.NotAtHand
	})
	if err == nil {
		h.Chart, err = s.Load(ctx, typed, version)
	}
	if applied, metadata, has := strings.Cut(r.appliedVersion(), "+"); err == nil && has && h.Chart.Version() == applied {
		h.Chart = h.Chart.WithBuildMetadata(metadata)
	}
	return h, err
}

// appliedVersion is that of the chart that a cluster runs, or empty.
func (r *release) appliedVersion() string {
	if r.IsBase || r.live == nil || r.live.Details().Applier == nil {
		return ""
	}
	return r.live.Detail.Applier.Revision
}

func (w *Walk) capabilities() (cluster chart.Cluster) {
	if w.IsBase || w.Live.Origin != snapshot.Live {
		return cluster
	}
	cluster.Version, cluster.AllAPIs = w.Live.Version, len(w.Live.Kinds) > 0
	for _, kind := range w.Live.Kinds {
		for _, version := range kind.Versions {
			api := snapshot.Type{GroupKind: kind.GroupKind, Version: version}.APIVersion()
			cluster.APIs = append(cluster.APIs, api, api+"/"+kind.Kind)
		}
	}
	return cluster
}

// chartReducer compares a chart's objects with the cluster's, and keeps their text.
func (r *release) chartReducer(contents map[*snapshot.ManifestChange][]byte) reduce.Reducer {
	object := WithStatusOf(r.object, r.live)
	object.Detail.Applier.Common, object.Detail.Applier.Decrypts = nil, true // The rendering has the first, and Helm applies what it is given.
	reducer := reduce.Reducer{Applier: object, Variables: map[snapshot.Ref]map[string]string{}, Live: r.Live.Find, NoCluster: r.IsBase}
	reducer.Built = func(manifest *snapshot.Manifest, text []byte, object *unstructured.Unstructured) {
		r.compare(manifest, text, object.Object, r.Live.Find(manifest.Ref))
		if contents != nil {
			contents[manifest.Change], _ = object.MarshalJSON() // It was decoded from JSON.
		}
	}
	return reducer
}

// renderOld returns what it could find of the release as it is. Its Chart is nil if that is not at hand.
func (r *release) renderOld(ctx context.Context) (old desired.HelmRelease, err error) {
	applied, _, _ := strings.Cut(r.appliedVersion(), "+")
	old, err = r.prepare(ctx, r.oldSide(), applied)
	if err != nil {
		r.Was, err = desired.Failed(ctx, err)
		return old, err
	}
	if version, _, _ := strings.Cut(old.Chart.Version(), "+"); applied != "" && version != applied ||
		cmp.Or(r.releasedName(), old.Chart.Name()) != old.Chart.Name() {
		old.Chart = nil // The checkout has moved on.
		return old, nil
	}
	r.Was, err = old.Render(ctx, r.chartReducer(r.contents))
	if err == nil && r.IsBase && r.Was.Failure == "" {
		r.addToCluster()
	}
	return old, err
}

// addToCluster puts the old chart's objects into the cluster that was made from the base.
func (r *release) addToCluster() {
	inventory, writer := []string{}, &snapshot.Writer{Manager: snapshot.HelmRelease.Manager, Operation: snapshot.Apply}
	for _, manifest := range r.Was.Manifests {
		inventory = append(inventory, manifest.InventoryID())
		if r.Live.Find(manifest.Ref) == nil {
			r.Live.Put(r.objectOf(manifest, writer))
		}
	}
	r.live.Detail.Applier.Inventory = inventory
	if change := r.declared[r.Ref]; change != nil && change.Object != nil {
		change.Object.Detail.Applier.Inventory = inventory
	}
}

func (r *release) render(ctx context.Context) error {
	var old desired.HelmRelease
	var oldErr error
	if r.live != nil {
		old, oldErr = r.renderOld(ctx)
	}
	next, err := r.prepare(ctx, r.side(), "")
	if err != nil {
		r.Is, err = desired.Failed(ctx, err)
		return err
	}
	if r.Is, err = next.Render(ctx, r.chartReducer(nil)); err != nil || r.Is.Failure != "" {
		return err
	}
	r.LacksValues = next.Request.Values.Partial
	name := r.releasedName()
	if name == "" && old.Chart != nil {
		name = old.Chart.Name()
	}
	r.IsRenamed = name != "" && name != next.Chart.Name() && !r.object.Detail.Applier.Helm.RenamesInPlace
	r.IgnoredValues = next.IgnoredValues(ctx, func(key []string) bool { return mayHaveMattered(key, old) })
	if r.IsBase {
		return oldErr // A cluster shows the old objects itself.
	}
	return nil
}

// mayHaveMattered reports whether a key is new, or one that the old chart may have known.
func mayHaveMattered(key []string, old desired.HelmRelease) bool {
	has := func(values map[string]any) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(values, key...)
		return found
	}
	return old.Chart == nil || !has(old.Request.Values.Map) || has(old.Chart.Defaults()) || old.Chart.SchemaNames(key[len(key)-1])
}

// releasedName is that of the chart that a cluster runs, or empty.
func (r *release) releasedName() string {
	history, _ := values.ContentOf(r.live).Get("status.history").([]any)
	latest, _ := append(history, nil)[0].(map[string]any)
	name, _ := latest["chartName"].(string)
	return name
}
