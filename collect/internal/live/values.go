package live

import (
	"context"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// fewObjects is how many objects of a kind are asked for one by one, and fewLists in how many namespaces they are listed.
const fewObjects, fewLists = 3, 8

// objectsARequest is how many listed objects cost the server as much as one more request does, with a wide margin.
const objectsARequest = 200

// readValues reads whole the objects whose values are needed and that were listed as metadata. It never reads a Secret's data.
func (r *reading) readValues(ctx context.Context) {
	needed, listed := map[snapshot.GroupKind][]snapshot.Ref{}, map[snapshot.GroupKind]int{}
	for _, item := range r.items {
		object := item.Object
		listed[object.GroupKind]++
		mayBeStopped := decode.HasUnownedReplicas(object) && concernsFlux(object)
		if (mayBeStopped || r.KeepsContent(object)) && !item.Whole && !object.IsSecret() {
			needed[object.GroupKind] = append(needed[object.GroupKind], object.Ref())
		}
	}
	var queries []query
	wanted := map[snapshot.Ref]bool{}
	for gk, refs := range needed {
		kind, _ := r.context.Kind(gk)
		if q := (query{kind: kind, whole: true}); len(refs) <= listed[gk]/objectsARequest {
			queries = append(queries, q.forEach(refs)...)
		} else {
			queries = append(queries, r.queriesCovering(q, refs)...)
		}
		for _, ref := range refs {
			wanted[ref] = true
		}
	}
	inParallel(queries, func(q query) {
		q.wanted = wanted
		result, err := r.list(ctx, q)
		r.keep(q, result, nil)
		if err != nil {
			r.builder.Miss(snapshot.Unread{
				GroupKind: snapshot.GroupKind{Kind: "(values)"}, Resource: "values of " + q.kind.Resource(), Cause: snapshot.Failed,
				Reason: reasonFor(err),
			})
		}
	})
}

func (q query) forEach(refs []snapshot.Ref) (queries []query) {
	for _, ref := range refs {
		q.namespace, q.name = ref.Namespace, ref.Name
		queries = append(queries, q)
	}
	return queries
}

// queriesCovering returns a few queries that hold all of the objects, which are of one kind.
func (r *reading) queriesCovering(q query, refs []snapshot.Ref) (queries []query) {
	if len(refs) <= fewObjects {
		return q.forEach(refs)
	}
	namespaces := map[string]bool{}
	for _, ref := range refs {
		namespaces[ref.Namespace] = true
	}
	if len(namespaces) > fewLists && len(r.Namespaces) == 0 {
		return []query{q}
	}
	for q.namespace = range namespaces {
		queries = append(queries, q)
	}
	return queries
}
