package reduce

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/blockyaml"
	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/internal/manifestfields"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Releases reduces what Helm has applied. Helm does not normalise a manifest as Flux does, so it needs no Go type,
// which makes a fleet's releases quick to read. One goroutine uses it.
type Releases struct {
	// AllValues keeps every changed value that cannot be secret.
	AllValues bool
	helmrelease.Reader

	atomic map[fieldOfType]bool
	parser blockyaml.Parser
	walker manifestfields.Walker
}

// Build returns what a HelmRelease's stored release declares of the target cluster's objects.
func (r *Releases) Build(release *snapshot.Object, stored *helmrelease.Stored, target *snapshot.Context) *snapshot.Build {
	build := &snapshot.Build{}
	content, err := r.Open(stored)
	if err != nil {
		return &snapshot.Build{Failure: err.Error()}
	}
	secrets := r.secretsInHooks(content)
	for document := range content.Documents() {
		object, err := r.parser.Parse(document)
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
				build.Manifests = append(build.Manifests, r.ManifestOf(members, release, content.Namespace, target))
			}
		}
	}
	secrets.WithholdFrom(build.Manifests, target)
	Sort(build)
	return build
}

func (r *Releases) secretsInHooks(release helmrelease.Content) (secrets values.SecretStrings) {
	for _, hook := range release.Hooks {
		if hook.Kind == "Secret" {
			object, _ := r.parser.Parse(hook.Manifest + "\n") // Helm has parsed it.
			secrets.Add(object)
		}
	}
	return secrets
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
func (r *Releases) ManifestOf(object map[string]any, release *snapshot.Object, namespace string, target *snapshot.Context) snapshot.Manifest {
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
	m.Metadata = decode.Markers(mapIn(metadata, "labels"), mapIn(metadata, "annotations"))
	// Helm adds these as it applies.
	mapIn(metadata, "labels")["app.kubernetes.io/managed-by"] = "Helm"
	mapIn(metadata, "annotations")["meta.helm.sh/release-name"] = helmrelease.IDOf(release).Name
	mapIn(metadata, "annotations")["meta.helm.sh/release-namespace"] = namespace
	if m.IsSecret() {
		moveStringData(object)
	}
	if r.walker.Sets == nil {
		r.walker.Sets = new(manifestfields.SetCache)
	}
	r.walker.Guides = manifestfields.GuidesOf(live)
	r.walker.IsAtomic = func(field snapshot.Path) bool { return r.isAtomic(*live.Type, field) }
	declare(&m, object, &r.walker, func(field snapshot.Path, value any) {
		if live != nil && !values.IsOwned(live, field) && !isStored(live, field, value) {
			m.Empty = append(m.Empty, field)
		}
	})
	slices.SortFunc(m.Empty, byText)
	m.Values = values.Compare(object, m.Fields, live, values.Options{All: r.AllValues, FromSecret: release.Detail.Applier.Helm.SecretValues})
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

type fieldOfType struct {
	snapshot.Type
	snapshot.Path
}

func (r *Releases) isAtomic(kind snapshot.Type, path snapshot.Path) bool {
	atomic, known := r.atomic[fieldOfType{kind, path}]
	if !known {
		if r.atomic == nil {
			r.atomic = map[fieldOfType]bool{}
		}
		field, _ := schema.Lookup(kind, path)
		atomic = field.Exists && !field.Granular
		r.atomic[fieldOfType{kind, path}] = atomic
	}
	return atomic
}
