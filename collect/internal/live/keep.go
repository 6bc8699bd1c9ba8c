package live

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
)

// decoders read the pages of one list. A pool never forgets, so what is unlikely to be kept goes into one that lasts for a page.
type decoders struct{ shared, passing *decode.Decoder }

func (d decoders) decode(text []byte, listed snapshot.Type) (decode.Item, error) {
	if listed.IsFlux() || bytes.Contains(text, []byte("fluxcd")) {
		return d.shared.Decode(text, listed)
	}
	return d.passing.Decode(text, listed)
}

func concernsFlux(object *snapshot.Object) bool {
	return object.IsFlux() || decode.IsAutoscaler(object.GroupKind) || object.GroupKind == decode.Namespace ||
		object.Details().Controller != nil || decode.MayBeController(object) ||
		slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) }) ||
		slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool { return object.Labels.Has(k.NameLabel) })
}

// appliedSince backs up the comparison of resource versions, which means nothing across separate stores.
func appliedSince(object *snapshot.Object, start time.Time) bool {
	return slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool {
		return snapshot.IsApplierManager(e.Manager) && !e.Time.UTC().Before(start.Add(-time.Second))
	})
}

// inventories are the ids that a cluster's appliers list or take values from, and the namespaces in which they apply something.
type inventories struct{ ids, namespaces map[string]bool }

func (r *reading) readInventories() inventories {
	r.mu.Lock()
	defer r.mu.Unlock()
	listed := inventories{map[string]bool{}, map[string]bool{"": true}}
	for _, item := range r.items {
		if applier := item.Object.Details().Applier; applier != nil {
			for _, ref := range configMapsOf(item.Object) {
				listed.ids[ref.InventoryID()] = listed.ids[ref.InventoryID()] || r.ForSources
			}
			for _, id := range applier.Inventory {
				namespace, _, _ := strings.Cut(id, "_")
				listed.ids[id], listed.namespaces[namespace] = true, true
			}
		}
	}
	return listed
}

// listOf names the objects of one kind in one namespace.
type listOf struct {
	kind      snapshot.GroupKind
	namespace string
}

// omission counts objects that were not kept. mayBeHandMade is set if one would have been, in a namespace where Flux applies something.
type omission struct {
	snapshot.Omitted
	mayBeHandMade bool
}

var builtInManagers = catalogue.New(nil)

// keeps reports whether the snapshot needs the object, and counts it if not. It may wait until the appliers are read.
func (r *reading) keeps(item decode.Item, omitted map[listOf]*omission) bool {
	object := item.Object
	if r.Focus != nil || r.KeepAll || item.DefinesKind() || concernsFlux(object) || r.inventories == nil ||
		r.inventories().ids[object.Ref().InventoryID()] {
		return true
	}
	maker, creator := builtInManagers.MakerOf(object)
	// A team's configuration may class an unlisted name as a person's tool.
	mayBeHandMade := maker == catalogue.ByPerson || creator != nil && builtInManagers.Lookup(creator.Manager).Class == catalogue.Unlisted
	if mayBeHandMade && r.inventories().namespaces[object.Namespace] {
		return true
	}
	list := listOf{object.GroupKind, object.Namespace}
	if omitted[list] == nil {
		omitted[list] = &omission{}
	}
	omitted[list].mayBeHandMade = omitted[list].mayBeHandMade || mayBeHandMade
	switch maker {
	case catalogue.ByController:
		omitted[list].ByControllers++
	case catalogue.ByPerson:
		omitted[list].ByPeople++
	case catalogue.ByOther:
		omitted[list].ByOthers++
	}
	return false
}

// readHandMadeOnSpokes lists again what was omitted from namespaces where Flux applies something that no local inventory lists.
func (r *reading) readHandMadeOnSpokes(ctx context.Context) {
	if r.inventories == nil {
		r.inventories = sync.OnceValue(r.readInventories)
	}
	for _, item := range r.items {
		if slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool { return item.Object.Labels.Has(k.NameLabel) }) {
			r.inventories().namespaces[item.Object.Namespace] = true
		}
	}
	var again []query
	for list, omitted := range r.omitted {
		if kind, _ := r.context.Kind(list.kind); omitted.mayBeHandMade && r.inventories().namespaces[list.namespace] {
			again = append(again, query{kind: kind, namespace: list.namespace})
			delete(r.omitted, list)
		}
	}
	inParallel(again, func(q query) { r.require(ctx, q) })
}

// finish puts the context together.
func (r *reading) finish() {
	late := map[listOf]*omission{}
	for position, item := range r.items {
		if !r.keeps(item, late) {
			continue
		}
		if r.appliersVersion != 0 && item.ResourceVersion > r.appliersVersion && appliedSince(item.Object, r.context.ReadAt) {
			item.Object.Flags |= snapshot.Recent
		}
		r.builder.Add(item, int64(position))
	}
	r.builder.Finish(r.context)
	for _, omitted := range slices.AppendSeq(slices.Collect(maps.Values(r.omitted)), maps.Values(late)) {
		r.context.Omitted.ByControllers += omitted.ByControllers
		r.context.Omitted.ByPeople += omitted.ByPeople
		r.context.Omitted.ByOthers += omitted.ByOthers
	}
}
