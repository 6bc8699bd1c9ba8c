package reduce

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/manifestfields"
	"github.com/fluxaudit/fluxaudit/collect/internal/validation"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// manifestOf reduces a built object to its shape. named is false if a variable hides which object it is.
// takesSecrets is set if the applier substitutes from a Secret.
func (r Reducer) manifestOf(object *unstructured.Unstructured, takesSecrets bool) (manifest snapshot.Manifest, named bool, err error) {
	_, wasEncrypted := object.Object["sops"]
	maskEncrypted(object)
	kind := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind())
	manifest.Version = kind.Version
	manifest.Ref, named = r.identify(snapshot.Ref{GroupKind: kind.GroupKind, Namespace: object.GetNamespace(), Name: object.GetName()})
	if !named {
		return manifest, false, nil
	}
	if _, wanted := r.Variables[manifest.Ref]; wanted ||
		r.Built != nil && manifest.Group == "" && (manifest.Kind == "ConfigMap" || manifest.IsSecret()) {
		r.Variables[manifest.Ref] = buildspec.VariablesIn(object.Object, manifest.IsSecret())
	}
	if manifest.IsSecret() && !holdsOnlyText(object) {
		return manifest, false, errors.New("a Secret's value is no text") // What YAML took for its keys may be the secret.
	}
	typed, live := checkAgainstType(object), r.Live(manifest.Ref)
	if r.Built != nil {
		manifest.Change = r.changeOf(object, live, typed, wasEncrypted && manifest.IsSecret())
	}
	if err := normalize.UnstructuredList([]*unstructured.Unstructured{object}); err != nil {
		return manifest, false, err
	}
	manifest.Dropped = typed.dropped
	manifest.Metadata = r.stamp(object, kind.GroupKind)
	addFields(&manifest, object, typed, live)
	manifest.Values = values.Compare(object.Object, manifest.Fields, live, values.Options{
		All:        r.AllValues,
		Owned:      r.Built == nil && decode.MayBeHeldBack(r.Applier, manifest.Metadata, live, r.Live),
		FromSecret: wasEncrypted || takesSecrets,
		IsUnknown: func(field snapshot.Path, value any) bool {
			return typed.isUnknown(field, value) || slices.ContainsFunc(manifest.Uncertain, field.Within)
		},
	})
	if decode.IsAutoscaler(kind.GroupKind) {
		spec, _ := json.Marshal(object.Object["spec"])                    // It was decoded from JSON.
		manifest.Scales, _ = decode.ScaleTarget(manifest.Namespace, spec) // A malformed target scales nothing.
	}
	return manifest, true, nil
}

// changeOf says why the API server or Flux would refuse the object.
func (r Reducer) changeOf(object *unstructured.Unstructured, live *snapshot.Object, typed *typeCheck, isSOPSSecret bool) *snapshot.ManifestChange {
	typed.checkFluxSpec(object)
	refusals := append(typed.refusals, validation.Manifest(object, typed.typed, live)...)
	if isSOPSSecret && !r.Applier.Detail.Applier.Decrypts {
		refusals = append(refusals, snapshot.Refusal{Cause: snapshot.NotDecrypted, Field: schema.Dotted("sops")})
	}
	return &snapshot.ManifestChange{Refusals: refusals}
}

// addFields gives a manifest the fields of its normalised object. live may be nil.
func addFields(manifest *snapshot.Manifest, object *unstructured.Unstructured, typed *typeCheck, live *snapshot.Object) {
	declared := declare(manifest, object.Object, &manifestfields.Walker{Guides: guidesFor(object, live)}, func(path snapshot.Path, value any) {
		if typed.guessed[path.Name()] || path == schema.Suspend && value == snapshot.UnknownValue {
			manifest.Uncertain = append(manifest.Uncertain, path)
		}
		if plain, isPlain := values.Plain(manifest.GroupKind, path, value); isPlain && !typed.isUnknown(path, value) {
			manifest.Plain = append(manifest.Plain, plain)
		}
	})
	for path := range manifest.Fields.Paths() {
		if values.HoldsPlaceholder(path.Key()) {
			manifest.Uncertain = append(manifest.Uncertain, path.Parent())
		}
	}
	manifest.Empty = declared.Empty
	slices.SortFunc(manifest.Empty, byText)
	slices.SortFunc(manifest.Uncertain, byText)
	slices.SortFunc(manifest.Plain, func(a, b snapshot.Value) int { return byText(a.Field, b.Field) })
	if manifest.Change != nil {
		manifest.Change.Null = declared.Null
	}
}

// identify settles which object a manifest is, with the help of the inventory.
func (r Reducer) identify(ref snapshot.Ref) (snapshot.Ref, bool) {
	inventory := r.Applier.Detail.Applier.Inventory
	if !strings.Contains(ref.Name+ref.Namespace, snapshot.UnknownValue) {
		// kustomize gives a namespace to cluster-scoped kinds that it does not know, and the API server drops it.
		if unscoped := (snapshot.Ref{GroupKind: ref.GroupKind, Name: ref.Name}); r.Live(ref) == nil &&
			(r.Live(unscoped) != nil || ref.Namespace != "" && slices.Contains(inventory, unscoped.InventoryID())) {
			return unscoped, true
		}
		return ref, true
	}
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(ref.InventoryID()), snapshot.UnknownValue, "[^_]*") + "$")
	matches := slices.DeleteFunc(slices.Clone(inventory), func(id string) bool { return !pattern.MatchString(id) })
	if len(matches) != 1 || r.NoCluster { // A base does not show what the variable holds.
		return ref, false
	}
	return snapshot.ParseInventoryID(matches[0])
}

// stamp adds commonMetadata and the owner labels to the object, and returns what is kept of its metadata.
func (r Reducer) stamp(object *unstructured.Unstructured, kind snapshot.GroupKind) snapshot.Metadata {
	own := decode.Metadata(kind, object.GetLabels(), object.GetAnnotations())
	role := snapshot.ApplierKindOf(r.Applier.GroupKind)
	labels := map[string]string{role.NameLabel: r.Applier.Name, role.NamespaceLabel: r.Applier.Namespace}
	annotations := map[string]string{}
	for _, metadata := range []*snapshot.Metadata{&own, r.Applier.Detail.Applier.Common} {
		if metadata == nil {
			continue
		}
		for _, pair := range metadata.Labels {
			if pair.Key != role.NameLabel && pair.Key != role.NamespaceLabel {
				labels[pair.Key] = pair.Value
			}
		}
		for _, pair := range metadata.Annotations {
			annotations[pair.Key] = pair.Value
		}
	}
	object.SetLabels(labels)
	// Of commonMetadata's annotations only digests are at hand, so their values count as unknown.
	written := object.GetAnnotations()
	for key, kept := range annotations {
		if common := r.Applier.Detail.Applier.Common; common != nil && common.Annotations.Get(key) == kept && common.Annotations.Has(key) {
			written = maps.Collect(maps.All(written))
			written[key] = snapshot.UnknownValue
		}
	}
	object.SetAnnotations(written)
	return snapshot.Metadata{Labels: snapshot.PairsOf(labels), Annotations: snapshot.PairsOf(annotations)}
}

// guidesFor learns which lists are keyed from the kind's schema, if it is built in, and from the live object.
func guidesFor(object *unstructured.Unstructured, live *snapshot.Object) []*snapshot.FieldSet {
	if !scheme.Scheme.Recognizes(object.GroupVersionKind()) {
		return manifestfields.GuidesOf(live)
	}
	var text bytes.Buffer
	guide := new(snapshot.FieldSet)
	if typed, err := schema.Converter().ObjectToTyped(object); err == nil {
		if set, err := typed.ToFieldSet(); err == nil && set.ToJSONStream(&text) == nil && guide.UnmarshalJSON(text.Bytes()) == nil {
			return []*snapshot.FieldSet{guide}
		}
	}
	return manifestfields.GuidesOf(live)
}

// maskEncrypted leaves a SOPS file with the keys that decrypting it would, and decrypts nothing.
func maskEncrypted(object *unstructured.Unstructured) {
	if _, encrypted := object.Object["sops"]; encrypted {
		delete(object.Object, "sops")
		object.Object, _ = masked(object.Object).(map[string]any)
	}
	// An encrypted dotenv file that a secretGenerator read brings its metadata along as keys.
	if data, _ := object.Object["data"].(map[string]any); data["sops_mac"] != nil {
		maps.DeleteFunc(data, func(key string, _ any) bool { return strings.HasPrefix(key, "sops_") })
	}
}

func masked(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = masked(child)
		}
	case []any:
		for i, child := range value {
			value[i] = masked(child)
		}
	case string:
		if strings.HasPrefix(value, "ENC[") {
			return snapshot.UnknownValue
		}
	}
	return value
}

func holdsOnlyText(secret *unstructured.Unstructured) bool {
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret.Object[field].(map[string]any)
		for _, value := range values {
			if _, isMap := value.(map[string]any); isMap {
				return false
			}
		}
	}
	return true
}
