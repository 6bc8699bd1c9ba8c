package rendered

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/manifestfields"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

var (
	statusField     = snapshot.PathOf("status")
	labelsField     = snapshot.PathOf("metadata", "labels")
	stringDataField = snapshot.PathOf("stringData")
)

// helmEntries returns those that the release wrote. One of Helm's own command counts only where the controller has none,
// and never if it is later than the release: someone has then run Helm by hand.
func helmEntries(live *snapshot.Object, deployed int64) []snapshot.Entry {
	for _, manager := range []string{snapshot.HelmRelease.Manager, "helm"} {
		entries := slices.DeleteFunc(slices.Clone(live.Entries), func(e snapshot.Entry) bool {
			return e.Manager != manager || e.Subresource != "" || manager == "helm" && (e.Time == 0 || int64(e.Time) > deployed)
		})
		if len(entries) > 0 {
			return entries
		}
	}
	return nil
}

// agrees reports whether the rendering has the fields that Helm's entries still own, and their values as far as those were read.
func (d *declared) agrees(deployed int64) bool {
	if d.live == nil {
		return true
	}
	entries := helmEntries(d.live, deployed)
	isOwned := func(field snapshot.Path) bool {
		return !d.isUncertain(field) && slices.ContainsFunc(entries, func(e snapshot.Entry) bool { return e.Fields.HasLeaf(field) })
	}
	labels, _ := d.content.At(labelsField).(map[string]any)
	for _, label := range d.live.Labels {
		if text, isText := labels[label.Key].(string); isText && text != label.Value && isOwned(labelsField.Field(label.Key)) {
			return false
		}
	}
	for _, value := range values.Compare(d.content, d.Fields, d.live, values.Options{Owned: true}) {
		if value.Is == snapshot.Different && isOwned(value.Field) && !d.differsHarmlessly(value.Field) {
			return false
		}
	}
	// A client-side entry also owns what the server added.
	return !slices.ContainsFunc(entries, func(e snapshot.Entry) bool { return e.Operation == snapshot.Apply && d.lacksFieldOf(e) })
}

func (d *declared) isUncertain(field snapshot.Path) bool {
	return slices.ContainsFunc(d.Uncertain, field.Within)
}

// differsHarmlessly knows that the server fills in atomic lists and maps, and that versions of Helm end a file's last text differently.
func (d *declared) differsHarmlessly(field snapshot.Path) bool {
	own, live := d.content.At(field), values.ContentOf(d.live).At(field)
	if text, isText := own.(string); isText {
		liveText, _ := live.(string)
		return strings.TrimRight(text, "\n") == strings.TrimRight(liveText, "\n")
	}
	return values.Comparer{Kind: d.GroupKind, HasDefaults: true}.Compare(field, own, live) == snapshot.Same
}

func (d *declared) lacksFieldOf(entry snapshot.Entry) bool {
	for field := range entry.Fields.Leaves() {
		if !d.Fields.Touches(field) && !d.isUncertain(field) && !d.mayBeOwnedUndeclared(field) {
			return true
		}
	}
	return false
}

// mayBeOwnedUndeclared knows that an apply owns a null, and that drift correction sends empty maps and defaults too.
func (d *declared) mayBeOwnedUndeclared(field snapshot.Path) bool {
	if field == statusField || d.IsSecret() && field.Within(stringDataField) || field.Name() == "creationTimestamp" {
		return true
	}
	known, _ := schema.Lookup(*d.live.Type, field)
	if known.Granular && !field.IsItem() || field.Name() == "protocol" || field.Name() == "targetPort" {
		return true
	}
	return slices.Contains(manifestfields.Of(d.content, d.live).Null, field)
}

var managers = catalogue.New(nil)

// limit takes out of a manifest what cannot be told at that level of trust.
func limit(manifest *snapshot.Manifest, live *snapshot.Object, level trust) {
	if live != nil && level < everything {
		for field := range manifest.Fields.Leaves() {
			if mayBeUndeclared(live, field, level) && !slices.Contains(manifest.Empty, field) {
				manifest.Uncertain = append(manifest.Uncertain, field)
			}
		}
	}
	slices.SortFunc(manifest.Uncertain, func(a, b snapshot.Path) int { return strings.Compare(a.String(), b.String()) })
	manifest.Uncertain = slices.Compact(manifest.Uncertain)
	manifest.Values = slices.DeleteFunc(manifest.Values, func(value snapshot.Value) bool {
		return slices.ContainsFunc(manifest.Uncertain, value.Field.Within) || level < declaredValues && value.Is != snapshot.Undeclared
	})
}

// mayBeUndeclared reports whether an input that is not at hand could explain who has a rendered field: no one, or only a controller.
func mayBeUndeclared(live *snapshot.Object, field snapshot.Path, level trust) bool {
	if !values.IsOwned(live, field) {
		return field != schema.Replicas || !live.Is(snapshot.ScaledToZero)
	}
	return level < declaredValues && !slices.ContainsFunc(live.Entries, func(e snapshot.Entry) bool {
		return e.Fields.Touches(field) && !managers.Lookup(e.Manager).Class.IsRoutine()
	})
}
