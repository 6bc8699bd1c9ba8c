package live

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// neverApplied reports whether the kind records observations, which no one keeps in a source.
func neverApplied(kind snapshot.Kind) bool {
	return kind.Kind == "Event" && (kind.Group == "" || kind.Group == "events.k8s.io") ||
		kind.Kind == "ComponentStatus" || strings.HasSuffix(kind.Group, "metrics.k8s.io")
}

// mostlyGenerated kinds are numerous and seldom applied, so the server is asked to pick out Flux's.
var mostlyGenerated = []snapshot.GroupKind{{Group: "apps", Kind: "ReplicaSet"}, {Group: "apps", Kind: "ControllerRevision"}}

// readAll reads every kind that Flux could have applied, since an object whose applier is gone is in no inventory.
func (r *reading) readAll(ctx context.Context) {
	var appliers, others []query
	for _, kind := range r.context.Kinds {
		switch {
		case neverApplied(kind):
		case kind.IsSecret() && !r.IncludeSecrets:
			r.skipSecrets(kind)
		case snapshot.ApplierKindOf(kind.GroupKind) != nil:
			appliers = append(appliers, query{kind: kind})
		default:
			others = append(others, r.queriesFor(kind)...)
		}
	}
	if len(r.Namespaces) == 0 {
		r.readEveryNamespace(ctx, appliers, others)
		return
	}
	inParallel(others, func(q query) { r.readChosenNamespaces(ctx, q) })
	r.readAppliers(ctx, appliers)
	r.readSurroundings(ctx)
}

func (r *reading) readEveryNamespace(ctx context.Context, appliers, others []query) {
	var unreadAppliers sync.WaitGroup
	unreadAppliers.Add(len(appliers))
	r.inventories = sync.OnceValue(func() inventories {
		unreadAppliers.Wait()
		return r.readInventories()
	})
	// The long lists tend to be Flux's own, and the sooner they start the sooner all is done. The others may wait for them.
	all := slices.Concat(appliers, others)
	slices.SortStableFunc(all, func(a, b query) int { return priority(a.kind) - priority(b.kind) })
	inParallel(all, func(q query) {
		switch items := r.require(ctx, q); {
		case snapshot.ApplierKindOf(q.kind.GroupKind) != nil:
			unreadAppliers.Done()
		case q.kind.GroupKind == decode.Deployment:
			r.readControllers(ctx, q.kind, items)
		}
	})
}

// fewNamespaces is how many are always asked for one by one.
const fewNamespaces = 2

// readChosenNamespaces lists all namespaces at once, if that is allowed and takes fewer requests.
func (r *reading) readChosenNamespaces(ctx context.Context, q query) {
	if len(r.Namespaces) > fewNamespaces {
		all := q
		all.only = r.Namespaces
		if result, err := r.list(ctx, all); err == nil {
			r.keep(all, result, nil)
			return
		}
	}
	for _, name := range r.Namespaces {
		if q.kind.GroupKind == decode.Namespace {
			_, _ = r.take(ctx, query{kind: q.kind, name: name}) // Without it, objects have no team.
		} else {
			q.namespace = name
			r.require(ctx, q)
		}
	}
}

func priority(kind snapshot.Kind) int {
	switch {
	case snapshot.ApplierKindOf(kind.GroupKind) != nil:
		return 0
	case kind.GroupKind == decode.Deployment || kind.Kind == "ConfigMap":
		return 1
	case kind.IsFlux():
		return 2
	}
	return 3
}

func (r *reading) skipSecrets(kind snapshot.Kind) {
	r.builder.Miss(snapshot.Unread{
		GroupKind: kind.GroupKind, Resource: kind.Resource(), Cause: snapshot.Skipped, Reason: "Secrets are read only with " + inputs.Secrets,
	})
}

func (r *reading) queriesFor(kind snapshot.Kind) (queries []query) {
	switch {
	case len(r.Namespaces) > 0 && !kind.Namespaced && kind.GroupKind != decode.Namespace:
		return nil
	case !slices.Contains(mostlyGenerated, kind.GroupKind):
		return []query{{kind: kind}}
	}
	for _, applier := range snapshot.ApplierKinds {
		if applier != snapshot.FluxInstance {
			queries = append(queries, query{kind: kind, labelSelector: applier.NameLabel})
		}
	}
	return queries
}

// readAppliers reads appliers in every namespace, since they apply across namespaces. Where that is denied it reads
// the chosen namespaces, and tries those that owner labels point to.
func (r *reading) readAppliers(ctx context.Context, appliers []query) {
	var mu sync.Mutex
	var denied []*snapshot.Unread
	inParallel(appliers, func(q query) {
		_, err := r.take(ctx, q)
		if len(r.Namespaces) > 0 && refusedWith(err, http.StatusForbidden) {
			mu.Lock()
			defer mu.Unlock()
			denied = append(denied, &snapshot.Unread{
				GroupKind: q.kind.GroupKind, Resource: q.kind.Resource(), Cause: snapshot.Skipped, Except: slices.Clone(r.Namespaces),
				Reason: "access denied outside the chosen namespaces, so appliers there are assumed to run",
			})
		} else if err != nil {
			r.builder.Miss(unreadFor(q, err))
		}
	})
	tried := map[string]bool{}
	for pending := r.Namespaces; len(pending) > 0 && len(denied) > 0; pending = r.ownerNamespaces(tried) {
		for _, namespace := range pending {
			tried[namespace] = true
			inParallel(denied, func(rest *snapshot.Unread) {
				kind, _ := r.context.Kind(rest.GroupKind)
				if q := (query{kind: kind, namespace: namespace}); slices.Contains(r.Namespaces, namespace) {
					r.require(ctx, q)
				} else if _, err := r.take(ctx, q); err == nil {
					rest.Except = append(rest.Except, namespace)
				}
			})
		}
	}
	for _, rest := range denied {
		r.builder.Miss(*rest)
	}
}

func (r *reading) ownerNamespaces(tried map[string]bool) (namespaces []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, item := range r.items {
		for _, kind := range snapshot.ApplierKinds {
			if owner, named := kind.NamedBy(item.Object.Labels); named && owner.Namespace != "" && !tried[owner.Namespace] {
				namespaces = append(namespaces, owner.Namespace)
			}
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// readSurroundings tries for what a narrowed reading would miss. Verdicts say what they assumed without it.
func (r *reading) readSurroundings(ctx context.Context) {
	inParallel(r.context.Kinds, func(kind snapshot.Kind) {
		switch {
		case kind.GroupKind == decode.Deployment:
			// Flux nearly always lives in flux-system, and looking there first spares a list of every Deployment.
			for _, namespace := range []string{"flux-system", ""} {
				if found, _ := r.list(ctx, query{kind: kind, namespace: namespace}); r.readControllers(ctx, kind, found.items) {
					break
				}
			}
		case kind.IsFlux() && kind.Kind == "FluxReport":
			_, _ = r.take(ctx, query{kind: kind})

		}
	})
}

// readControllers reads the Deployments of Flux's appliers whole, for their versions and arguments,
// and reports whether there were any.
func (r *reading) readControllers(ctx context.Context, kind snapshot.Kind, deployments []decode.Item) bool {
	var namespaces []string
	for _, item := range deployments {
		if decode.MayBeController(item.Object) && !slices.Contains(namespaces, item.Object.Namespace) {
			namespaces = append(namespaces, item.Object.Namespace)
		}
	}
	for _, namespace := range namespaces {
		q := query{kind: kind, namespace: namespace, whole: true}
		result, err := r.list(ctx, q)
		result.items = slices.DeleteFunc(result.items, func(item decode.Item) bool { return !decode.MayBeController(item.Object) })
		r.keep(q, result, err)
		if err != nil {
			r.builder.Miss(unreadFor(q, err))
		}
	}
	return len(namespaces) > 0
}

// readDefinitionsOfStaleKinds tries for the storage version of each kind that has an entry in a version that is not served.
func (r *reading) readDefinitionsOfStaleKinds(ctx context.Context) {
	definitions, served := r.context.Kind(decode.Definition)
	seen := map[[2]string]bool{}
	for _, item := range slices.Clone(r.items) {
		for _, entry := range item.Object.Entries {
			if key := [2]string{item.Object.Kind, entry.APIVersion}; served && !seen[key] {
				seen[key] = true
				kind, _ := r.context.Kind(item.Object.GroupKind)
				if !slices.Contains(kind.Versions, path.Base(entry.APIVersion)) && kind.Group != "" {
					_, _ = r.take(ctx, query{kind: definitions, name: kind.Resource(), whole: true}) // Advice says so if it is not known.
				}
			}
		}
	}
}
