package helmrelease

import (
	"cmp"
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/blockyaml"
	"github.com/fluxaudit/fluxaudit/collect/internal/manifestfields"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Builder turns releases into builds. One goroutine uses it.
type Builder struct {
	// AllValues keeps every changed value that cannot be secret.
	AllValues bool
	// Metadata reduces labels and annotations to those that rules read.
	Metadata func(labels, annotations map[string]any) snapshot.Metadata

	atomic   map[typedField]bool
	unpacker unpacker
	parser   blockyaml.Parser
	walker   manifestfields.Walker
}

// Build returns what the HelmRelease's own release in the store declares of the target cluster's objects. That release must be there.
func (b *Builder) Build(release *snapshot.Object, store Store, target *snapshot.Context) *snapshot.Build {
	stored := store.Current(release)
	build := &snapshot.Build{}
	content, err := b.unpacker.open(stored)
	if err != nil {
		return &snapshot.Build{Failure: err.Error()}
	}
	secrets := b.secretsInHooks(content)
	for document := range documentsOf(content.Manifest) {
		object, err := b.parser.Parse(document)
		if err != nil {
			return &snapshot.Build{Failure: "its manifest is damaged: " + err.Error()}
		}
		items, isList := object["items"].([]any)
		if !isList {
			items = []any{object}
		}
		for _, item := range items {
			if members, _ := item.(map[string]any); members["kind"] != nil {
				secrets.Add(members)
				build.Manifests = append(build.Manifests, b.ManifestOf(members, release, content.Namespace, target))
			}
		}
	}
	secrets.WithholdFrom(build.Manifests, target)
	slices.SortFunc(build.Manifests, func(a, b snapshot.Manifest) int { return a.Compare(b.Ref) })
	return build
}

func (b *Builder) secretsInHooks(release content) (secrets values.SecretStrings) {
	for _, hook := range release.Hooks {
		if hook.Kind == "Secret" {
			object, _ := b.parser.Parse(hook.Manifest + "\n") // Helm has parsed it.
			secrets.Add(object)
		}
	}
	return secrets
}

// documentsOf splits a manifest at each line that starts with three dashes.
func documentsOf(manifest string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for at := 0; ; at += len("---") {
			i := strings.Index(manifest[at:], "---")
			if i < 0 {
				break
			}
			at += i
			if at == 0 || manifest[at-1] == '\n' {
				if !yield(manifest[start:at]) {
					return
				}
				start = at + len("---")
			}
		}
		yield(strings.TrimSuffix(manifest[start:], "\n") + "\n")
	}
}

func text(members map[string]any, name string) string {
	value, _ := members[name].(string)
	return strings.Clone(value) // Or it would keep the whole release in memory.
}

// mapIn returns a member that is a map, which it adds if need be.
func mapIn(members map[string]any, name string) map[string]any {
	inner, isMap := members[name].(map[string]any)
	if !isMap {
		inner = map[string]any{}
		members[name] = inner
	}
	return inner
}

// ManifestOf reduces one of a release's objects, to which it adds what Helm does as it applies. namespace is the release's.
func (b *Builder) ManifestOf(object map[string]any, release *snapshot.Object, namespace string, target *snapshot.Context) snapshot.Manifest {
	kind, metadata := snapshot.TypeOf(text(object, "apiVersion"), text(object, "kind")), mapIn(object, "metadata")
	m := snapshot.Manifest{Version: kind.Version}
	m.Ref = snapshot.Ref{GroupKind: kind.GroupKind, Namespace: cmp.Or(text(metadata, "namespace"), namespace), Name: text(metadata, "name")}
	live := target.Find(m.Ref)
	if unscoped := (snapshot.Ref{GroupKind: m.GroupKind, Name: m.Name}); live == nil {
		live = target.Find(unscoped)
		if live != nil || isClusterScoped(unscoped, release, target) {
			m.Ref = unscoped
		}
	}
	m.Metadata = b.Metadata(mapIn(metadata, "labels"), mapIn(metadata, "annotations"))
	// Helm adds these as it applies.
	mapIn(metadata, "labels")["app.kubernetes.io/managed-by"] = "Helm"
	mapIn(metadata, "annotations")["meta.helm.sh/release-name"] = IDOf(release).Name
	mapIn(metadata, "annotations")["meta.helm.sh/release-namespace"] = namespace
	if m.IsSecret() {
		moveStringData(object)
	}
	if b.walker.Sets == nil {
		b.walker.Sets = new(manifestfields.SetCache)
	}
	b.walker.Guides = manifestfields.GuidesOf(live)
	b.walker.IsAtomic = func(field snapshot.Path) bool { return b.isAtomic(*live.Type, field) }
	b.walker.Leaf = func(field snapshot.Path, value any) {
		m.Suspend = m.Suspend || field == schema.Suspend && value == true
		m.OneReplica = m.OneReplica || field == schema.Replicas && value == int64(1)
		if live != nil && !values.IsOwned(live, field) && !isStored(live, field, value) {
			m.Empty = append(m.Empty, field)
		}
	}
	declared := b.walker.Walk(object)
	m.Fields, m.Order = declared.Fields, declared.Order
	// Maps are walked in no fixed order, and equal releases must give equal snapshots.
	byText := func(a, b snapshot.Path) int { return strings.Compare(a.String(), b.String()) }
	slices.SortFunc(m.Empty, byText)
	slices.SortStableFunc(m.Order, func(a, b snapshot.Path) int {
		if a.Parent() == b.Parent() {
			return 0
		}
		return byText(a.Parent(), b.Parent())
	})
	m.Values = values.Compare(object, m.Fields, live, values.Options{All: b.AllValues, FromSecret: release.Detail.Applier.Helm.SecretValues})
	return m
}

func isClusterScoped(ref snapshot.Ref, release *snapshot.Object, target *snapshot.Context) bool {
	if kind, known := target.Kind(ref.GroupKind); known {
		return !kind.Namespaced
	}
	return slices.Contains(release.Detail.Applier.Inventory, ref.InventoryID())
}

// isStored reports whether a declared field that no one owns would have an owner, had no one removed it.
func isStored(live *snapshot.Object, field snapshot.Path, value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		if values.IsZero(value) {
			return false
		}
	}
	if live.IsSecret() && values.IsOwned(live, snapshot.PathOf("stringData", field.Name())) {
		return live.Details().Content != nil // A server-side apply owns the key under stringData, so only the data can tell.
	}
	if !schema.IsBuiltIn(live.GroupKind) {
		return true
	}
	return schema.HasField(*live.Type, field) && (!values.IsZero(value) || schema.StoresZero(*live.Type, field))
}

// moveStringData stores a Secret's stringData as the API server does.
func moveStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	for key := range plain {
		mapIn(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text(plain, key)))
	}
	delete(secret, "stringData")
}

type typedField struct {
	snapshot.Type
	snapshot.Path
}

func (b *Builder) isAtomic(kind snapshot.Type, path snapshot.Path) bool {
	atomic, known := b.atomic[typedField{kind, path}]
	if !known {
		if b.atomic == nil {
			b.atomic = map[typedField]bool{}
		}
		field, _ := schema.Lookup(kind, path)
		atomic = field.Exists && !field.Granular
		b.atomic[typedField{kind, path}] = atomic
	}
	return atomic
}
