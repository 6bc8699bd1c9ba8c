package decode

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// namedValue is a member of an object, as parts of its text.
type namedValue struct{ name, value []byte }

// HasUnownedReplicas reports whether the object is a workload that may have been scaled to zero, which leaves no entry.
func HasUnownedReplicas(object *snapshot.Object) bool {
	return object.Group == Deployment.Group && (object.Kind == Deployment.Kind || object.Kind == "StatefulSet") && len(object.Entries) > 0 &&
		!slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return e.Fields.Has(schema.Replicas) })
}

// NeedsValues returns the test of whether an object is applied by one of those kinds, and may differ from its manifest in a value.
// Any other difference shows in managedFields alone.
func NeedsValues(kinds ...*snapshot.ApplierKind) func(*snapshot.Object) bool {
	return func(object *snapshot.Object) bool {
		return slices.ContainsFunc(kinds, func(k *snapshot.ApplierKind) bool { return object.Labels.Has(k.NameLabel) }) &&
			(slices.ContainsFunc(object.Entries, values.IsOthers) || HasUnownedReplicas(object))
	}
}

// readContent takes what is needed of an object's values.
func (d *Decoder) readContent(item *Item, p *parts) {
	object := item.Object
	if HasUnownedReplicas(object) {
		var replicas []byte
		d.cursor = cursor{text: p.spec}
		if p.spec != nil && d.pick(member{"replicas", &replicas}) == nil && string(replicas) == "0" {
			object.Flags |= snapshot.ScaledToZero
		} else if len(replicas) > 0 {
			object.Flags |= snapshot.RunsUnowned
		}
	}
	if i := slices.IndexFunc(d.content, func(m namedValue) bool { return string(m.name) == "data" }); i >= 0 && object.IsHelmStorage() {
		var release []byte
		d.cursor = cursor{text: d.content[i].value}
		_ = d.pick(member{"release", &release}) // Without it, the release is damaged.
		item.Release = helmrelease.NewStored(object, release)
	}
	if d.KeepsContent != nil && d.KeepsContent(object) {
		detailOf(object).Content = d.contentOf(object.GroupKind, p)
	}
}

// keepsStatus are the kinds whose status decides whether an update is refused, or confirms what a chart was rendered from.
var keepsStatus = []snapshot.GroupKind{
	Definition, {Kind: "PersistentVolumeClaim"}, snapshot.HelmRelease.GroupKind, {Group: snapshot.SourceGroup, Kind: "HelmChart"},
}

// contentOf returns the object with only the annotations of its metadata. The snapshot has the labels.
func (d *Decoder) contentOf(kind snapshot.GroupKind, p *parts) []byte {
	annotations := p.annotations
	if annotations == nil {
		annotations = []byte("null")
	}
	d.buffer = append(append(append(d.buffer[:0], `{"metadata":{"annotations":`...), annotations...), '}')
	for _, m := range d.content {
		d.buffer, _ = jsontext.AppendQuote(append(d.buffer, ','), m.name) // It replaces what is not valid.
		d.buffer = append(append(d.buffer, ':'), m.value...)
	}
	if p.status != nil && slices.Contains(keepsStatus, kind) {
		d.buffer = append(append(d.buffer, `,"status":`...), p.status...)
	}
	d.buffer = append(d.buffer, '}')
	return bytes.Clone(d.buffer)
}
