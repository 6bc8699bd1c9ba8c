package proposal

import (
	"cmp"
	"reflect"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// compareWith tells each applier of its build in a base.
func (w *Walk) compareWith(base *Walk) {
	for _, p := range w.Appliers {
		if old := base.visited[p.Ref()]; old != nil {
			p.Was, p.IsUntouched = old.Detail.Applier.Build, reflect.DeepEqual(w.inputsOf(p), base.inputsOf(old))
		}
	}
}

// inputsOf returns all that is known of what an applier's build depends on.
func (w *Walk) inputsOf(p *snapshot.Proposed) []any {
	spec := p.Detail.Applier
	build := cmp.Or(spec.Build, new(snapshot.Build))
	all := []any{w.manifests[p.Ref()].Get("spec"), p.Unbuilt, build.Inputs, build.Digest, build.Failure, build.Lacks}
	for _, from := range buildspec.SubstitutesFrom(p.Object) {
		all = append(all, w.variables[from.Ref])
	}
	if spec.Source == nil {
		for _, provider := range w.definedProviders[p.Namespace] {
			all = append(all, w.manifests[provider.Ref()])
		}
		for _, manifest := range build.Manifests {
			all = append(all, manifest.Change.Fingerprint)
		}
		return all
	}
	for _, ref := range w.madeFrom(*spec.Source) {
		all = append(all, w.manifests[ref].Get("spec"))
	}
	if steps := w.Generator(*spec.Source); steps != nil && p.Unbuilt != nil {
		all = append(all, w.Dir) // The files that it copies may have changed.
	}
	return all
}

// madeFrom returns a source, and those that it includes.
func (w *Walk) madeFrom(ref snapshot.Ref) []snapshot.Ref {
	refs := []snapshot.Ref{ref}
	for _, include := range w.specOf(ref).Includes {
		refs = append(refs, snapshot.Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace, Name: include.Repository})
	}
	return refs
}
