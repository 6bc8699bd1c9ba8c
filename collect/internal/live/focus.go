package live

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Focus names one object.
type Focus struct {
	// Kind is any name that kubectl takes for it.
	Kind, Name string
	// AllAppliers lists every applier, for a cluster that may be another's hub.
	AllAppliers bool
	// Applied reads the objects that it applies too, if it is an applier.
	Applied bool
}

// readFocus reads the object and follows its owner labels. It lists every applier only if the labels do not settle things.
func (r *reading) readFocus(ctx context.Context) {
	var surroundings sync.WaitGroup
	surroundings.Go(func() { r.readSurroundings(ctx) })
	defer surroundings.Wait()
	settled, seen := !r.Focus.AllAppliers, map[snapshot.Ref]*snapshot.Object{}
	focused := r.readFocused(ctx)
	for _, item := range focused {
		if r.Focus.Applied && item.Object.Details().Applier != nil {
			r.readApplied(ctx, item.Object)
			settled = r.readStateOf(ctx, item.Object) && settled
		}
		settled = settled && r.followOwners(ctx, item.Object, seen) && (item.Object.IsFlux() || len(seen) > 0)
	}
	r.readRelated(ctx, focused, seen)
	if settled && len(focused) > 0 {
		return
	}
	var appliers []query
	for _, applier := range snapshot.ApplierKinds {
		if kind, served := r.context.Kind(applier.GroupKind); served {
			appliers = append(appliers, query{kind: kind})
		}
	}
	r.readAppliers(ctx, appliers)
	if len(focused) == 0 {
		r.readListers(ctx)
	}
}

// readListers reads the other objects of each applier that lists the missing one. They show whether all of a release is gone.
func (r *reading) readListers(ctx context.Context) {
	isFocus := func(id string) bool {
		ref, _ := snapshot.ParseInventoryID(id)
		kind, _ := r.context.Kind(ref.GroupKind)
		return ref.Name == r.Focus.Name && kind.IsCalled(r.Focus.Kind)
	}
	r.mu.Lock()
	items := slices.Clone(r.items)
	r.mu.Unlock()
	for _, item := range items {
		if applier := item.Object.Details().Applier; applier != nil && applier.Helm != nil && slices.ContainsFunc(applier.Inventory, isFocus) {
			r.readApplied(ctx, item.Object)
		}
	}
}

// readRelated reads the sources of the appliers, and the autoscalers of a workload. Advice needs them, and no verdict does.
func (r *reading) readRelated(ctx context.Context, focused []decode.Item, appliers map[snapshot.Ref]*snapshot.Object) {
	var sources []snapshot.Ref
	add := func(object *snapshot.Object) {
		for _, ref := range object.Upstream() {
			if !slices.Contains(sources, ref) {
				sources = append(sources, ref)
			}
		}
	}
	for _, item := range focused {
		add(item.Object)
		for _, kind := range r.context.Kinds {
			if decode.IsAutoscaler(kind.GroupKind) && item.Object.Group == decode.Deployment.Group {
				_, _ = r.take(ctx, query{kind: kind, namespace: item.Object.Namespace})
			}
		}
	}
	for _, applier := range appliers {
		if applier != nil {
			add(applier)
		}
	}
	for i := 0; i < len(sources); i++ {
		if source, _ := r.fetch(ctx, sources[i]); source != nil {
			add(source)
		}
	}
}

func (r *reading) readFocused(ctx context.Context) (found []decode.Item) {
	for _, kind := range r.context.Kinds {
		if !kind.IsCalled(r.Focus.Kind) {
			continue
		}
		if kind.IsSecret() && !r.IncludeSecrets {
			r.skipSecrets(kind)
			continue
		}
		namespaces := r.Namespaces
		if len(namespaces) == 0 || !kind.Namespaced {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			whole := kind.GroupKind == decode.Deployment // It may be a controller, whose whole copy this one must not displace.
			found = append(found, r.require(ctx, query{kind: kind, namespace: namespace, name: r.Focus.Name, whole: whole})...)
		}
	}
	return found
}

// followOwners reads the chain of appliers above an object, and reports whether each is there and accounts for the one below.
func (r *reading) followOwners(ctx context.Context, object *snapshot.Object, seen map[snapshot.Ref]*snapshot.Object) bool {
	for _, kind := range snapshot.ApplierKinds {
		ref, named := kind.NamedBy(object.Labels)
		if !named {
			continue
		}
		owner, known := seen[ref]
		if !known {
			owner, _ = r.fetch(ctx, ref)
			seen[ref] = owner
			if owner == nil || !r.followOwners(ctx, owner, seen) || !r.readStateOf(ctx, owner) {
				return false
			}
		}
		if owner == nil || !slices.Contains(owner.Detail.Applier.Inventory, object.Ref().InventoryID()) {
			return false
		}
	}
	return true
}

// readStateOf reads what shows whether an applier runs, and reports whether its dependencies could be read.
func (r *reading) readStateOf(ctx context.Context, applier *snapshot.Object) bool {
	if r.looksIdle(applier) {
		peers, _ := r.context.Kind(applier.GroupKind)
		_, _ = r.take(ctx, query{kind: peers, sample: true}) // Without them, the verdict says that it assumed a running controller.
	}
	spec := applier.Detail.Applier
	return !slices.ContainsFunc(slices.Concat(spec.DependsOn, spec.Awaits), func(dependency snapshot.Ref) bool {
		if !dependency.IsFlux() {
			return false
		}
		_, err := r.fetch(ctx, dependency)
		return err != nil
	})
}

func (r *reading) fetch(ctx context.Context, ref snapshot.Ref) (*snapshot.Object, error) {
	kind, served := r.context.Kind(ref.GroupKind)
	if !served || ref.Namespace == "" {
		return nil, nil
	}
	items, err := r.take(ctx, query{kind: kind, namespace: ref.Namespace, name: ref.Name})
	if len(items) == 0 {
		return nil, err
	}
	return items[0].Object, err
}

// looksIdle reports whether an applier has missed a turn, which its peers' activity can interpret.
func (r *reading) looksIdle(object *snapshot.Object) bool {
	applier := object.Detail.Applier
	interval, err := time.ParseDuration(applier.Interval)
	if err != nil {
		interval = time.Hour
	}
	return len(applier.History) > 0 && !object.Is(snapshot.Suspended) && r.context.ReadAt.Sub(applier.History[0].Ended.UTC()) > 2*interval
}

// readApplied reads the objects of an applier's inventory or, if it has none, those with its label.
func (r *reading) readApplied(ctx context.Context, applier *snapshot.Object) {
	spec, byKind := applier.Detail.Applier, map[snapshot.GroupKind][]snapshot.Ref{}
	for _, id := range spec.Inventory {
		ref, _ := snapshot.ParseInventoryID(id)
		byKind[ref.GroupKind] = append(byKind[ref.GroupKind], ref)
		if len(r.context.Namespaces) > 0 && !slices.Contains(r.context.Namespaces, ref.Namespace) {
			r.context.Namespaces = append(slices.Clip(r.context.Namespaces), ref.Namespace)
		}
	}
	var queries []query
	for _, kind := range r.context.Kinds {
		switch refs := byKind[kind.GroupKind]; {
		case spec.Remote || neverApplied(kind) || len(refs) == 0 && (spec.Inventory != nil || spec.Helm == nil):
		case kind.IsSecret() && !r.IncludeSecrets:
			r.skipSecrets(kind)
		case len(refs) == 0:
			queries = append(queries, query{kind: kind, labelSelector: snapshot.HelmRelease.NameLabel + "=" + applier.Name})
		default:
			queries = append(queries, r.queriesCovering(query{kind: kind}, refs)...)
		}
	}
	inParallel(queries, func(q query) { r.require(ctx, q) })
}
