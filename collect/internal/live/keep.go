package live

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// wanted reports whether the snapshot needs the object. If only an inventory can tell, it waits until the appliers are read.
func (r *reading) wanted(item decode.Item) bool {
	object := item.Object
	if r.Focus != nil || r.KeepAll || item.DefinesKind() || concernsFlux(object) {
		return true
	}
	return r.inventories == nil || r.inventories()[object.Ref().InventoryID()]
}

// listedIDs returns the ids in the inventories that have been read.
func (r *reading) listedIDs() map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	listed := map[string]bool{}
	for _, item := range r.items {
		if applier := item.Object.Details().Applier; applier != nil {
			for _, id := range applier.Inventory {
				listed[id] = true
			}
		}
	}
	return listed
}

// finish puts the context together.
func (r *reading) finish() {
	if r.inventories == nil {
		r.inventories = sync.OnceValue(r.listedIDs)
	}
	for position, item := range r.items {
		if !r.wanted(item) {
			continue
		}
		if r.appliersVersion != 0 && item.ResourceVersion > r.appliersVersion && appliedSince(item.Object, r.context.ReadAt) {
			item.Object.Flags |= snapshot.Recent
		}
		r.builder.Add(item, int64(position))
	}
	r.builder.Finish(r.context)
}

// decoders read the pages of one list. A pool never forgets, so what is unlikely to be kept goes into one that lasts for a page.
type decoders struct{ shared, passing *decode.Decoder }

func (d decoders) decode(text []byte, listed snapshot.Type) (decode.Item, error) {
	if listed.IsFlux() || bytes.Contains(text, []byte("fluxcd")) {
		return d.shared.Decode(text, listed)
	}
	return d.passing.Decode(text, listed)
}

func concernsFlux(object *snapshot.Object) bool {
	return decode.NeedsSpec(object.GroupKind) || object.GroupKind == decode.Namespace || object.Details().Controller != nil || decode.MayBeController(object) ||

		slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) }) ||
		slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool { return object.Labels.Has(k.NameLabel) })
}

// appliedSince backs up the comparison of resource versions, which means nothing across separate stores.
func appliedSince(object *snapshot.Object, start time.Time) bool {
	return slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool {
		return snapshot.IsApplierManager(e.Manager) && !e.Time.UTC().Before(start.Add(-time.Second))
	})
}
