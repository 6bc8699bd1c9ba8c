package live

import (
	"context"
	"maps"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var configMap = snapshot.GroupKind{Kind: "ConfigMap"}

// configMapsOf returns those from which an applier takes variables or values.
func configMapsOf(applier *snapshot.Object) []snapshot.Ref {
	spec := applier.Detail.Applier
	variables, _ := buildspec.Inputs(spec.BuildSpec, applier.Namespace)
	return slices.DeleteFunc(append(variables, spec.Inputs...), func(ref snapshot.Ref) bool { return ref.GroupKind != configMap })
}

// readInputs tries for what the desired state is made from, and a narrowed reading would miss: sources, charts and ConfigMaps.
// The ConfigMaps keep their content. Without one, a build says what it lacked.
func (r *reading) readInputs(ctx context.Context) {
	inputs, compared := map[snapshot.Ref]bool{}, r.KeepsContent
	var sources []snapshot.Ref
	for _, item := range r.items {
		// With no inventory, only the finished context tells whether it is concerned.
		if spec := item.Object.Details().Applier; spec != nil && (spec.Inventory == nil && r.Focus == nil || r.context.Concerns(item.Object)) {
			sources = append(sources, item.Object.Upstream()...)
			for _, ref := range configMapsOf(item.Object) {
				inputs[ref] = true
			}
		}
	}
	r.KeepsContent = func(object *snapshot.Object) bool {
		return object.GroupKind == configMap && inputs[object.Ref()] || compared(object)
	}
	if r.Focus != nil || len(r.Namespaces) > 0 {
		r.readAbsent(ctx, append(sources, slices.Collect(maps.Keys(inputs))...))
	}
}

func (r *reading) readAbsent(ctx context.Context, refs []snapshot.Ref) {
	wanted := map[snapshot.Ref]bool{}
	for _, ref := range refs {
		wanted[ref] = true
	}
	for _, item := range r.items {
		delete(wanted, item.Object.Ref())
	}
	byKind := map[snapshot.GroupKind][]snapshot.Ref{}
	for ref := range wanted {
		byKind[ref.GroupKind] = append(byKind[ref.GroupKind], ref)
	}
	var queries []query
	for gk, refs := range byKind {
		if kind, served := r.context.Kind(gk); served {
			queries = append(queries, r.queriesCovering(query{kind: kind, whole: true, wanted: wanted}, refs)...)
		}
	}
	inParallel(queries, func(q query) { _, _ = r.take(ctx, q) })
}

// focusedAppliers returns those that are, list or have labelled an object in focus. A hub's with no inventory may have, in another cluster.
func (r *reading) focusedAppliers() map[snapshot.Ref]bool {
	isFocus := func(ref snapshot.Ref) bool {
		if ref.Name != r.Focus.Name || ref.Namespace != "" && len(r.Namespaces) > 0 && !slices.Contains(r.Namespaces, ref.Namespace) {
			return false
		}
		kind, _ := r.context.Kind(ref.GroupKind)
		return kind.IsCalled(r.Focus.Kind)
	}
	isListed := func(id string) bool {
		ref, _ := snapshot.ParseInventoryID(id)
		return isFocus(ref)
	}
	focused := map[snapshot.Ref]bool{}
	for _, item := range r.items {
		object := item.Object
		if spec := object.Details().Applier; spec != nil &&
			(r.Focus.Applied && isFocus(object.Ref()) || spec.Remote && spec.Inventory == nil || slices.ContainsFunc(spec.Inventory, isListed)) {
			focused[object.Ref()] = true
		}
		for _, kind := range snapshot.ApplierKinds {
			if owner, named := kind.NamedBy(object.Labels); named && isFocus(object.Ref()) {
				focused[owner] = true
			}
		}
	}
	return focused
}

// readVersion leaves it empty if it cannot be read. Charts can depend on it.
func (r *reading) readVersion(ctx context.Context) {
	var version struct {
		GitVersion string `json:"gitVersion"`
	}
	if r.client.getJSON(ctx, "version", nil, &version) == nil {
		r.context.Version = version.GitVersion
	}
}
