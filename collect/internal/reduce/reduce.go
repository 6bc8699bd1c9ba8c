// Package reduce keeps of each manifest only its shape: the fields that it declares, and the values that differ from the live ones.
// Every kind of applier's manifests pass through it, whoever rendered them.
package reduce

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Reducer takes the manifests of one applier, and does to each what Flux does before it applies it.
type Reducer struct {
	Applier *snapshot.Object
	// Live returns the live object that a manifest describes, or nil.
	Live func(snapshot.Ref) *snapshot.Object
	// Variables holds the ConfigMaps and Secrets that Kustomizations substitute from. Those among the manifests are filled in, a
	// Secret with its keys only.
	Variables map[snapshot.Ref]map[string]string
	// Built, if set, receives each manifest with its text and its normalised object. The build is then for a preview.
	Built func(manifest *snapshot.Manifest, text []byte, object *unstructured.Unstructured)
	// NoCluster is set if nothing shows which ConfigMaps and Secrets exist. A variable then keeps its default beside an optional one.
	NoCluster bool
	// AllValues keeps every changed value that cannot be secret.
	AllValues bool
}

// Text is one object as Flux would send it, with the file that it came from if that is known.
type Text struct {
	JSON []byte
	File string
	// Unset are its variables that have no value.
	Unset []snapshot.Unset
	// Unsure is set if Flux may not have the object at all, or with any other fields.
	Unsure bool
}

// Build returns what the applier declares with these objects, for which Flux records no digest.
func (r Reducer) Build(texts []Text) *snapshot.Build {
	build := &snapshot.Build{Inexact: true}
	if err := r.Fill(context.Background(), build, texts); err != nil {
		return &snapshot.Build{Failure: redact.Error(err)}
	}
	return build
}

// Fill gives a build the manifests of these objects.
func (r Reducer) Fill(ctx context.Context, build *snapshot.Build, texts []Text) error {
	takesSecrets := slices.ContainsFunc(buildspec.SubstitutesFrom(r.Applier), buildspec.VariableSource.IsSecret)
	for _, text := range texts {
		if err := cmp.Or(ctx.Err(), r.add(build, text, takesSecrets)); err != nil {
			return err
		}
	}
	Sort(build)
	return nil
}

func (r Reducer) add(build *snapshot.Build, text Text, takesSecrets bool) error {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(text.JSON) != nil || object.GetName() == "" {
		return redact.InFile(text.File, "a manifest lacks its apiVersion, kind or name")
	}
	build.Inexact = build.Inexact || object.Object["sops"] != nil || bytes.Contains(text.JSON, []byte(snapshot.UnknownValue)) ||
		bytes.Contains(text.JSON, []byte(`"sops_mac"`))
	manifest, named, err := r.manifestOf(object, takesSecrets)
	if err != nil {
		return redact.InFile(text.File, manifest.String()+" has a value of the wrong type")
	}
	manifest.File = text.File
	if !named {
		build.Unnamed++
		return nil
	}
	if r.Built != nil {
		manifest.Change.Unset, manifest.Change.IsUnsure = slices.Clone(text.Unset), text.Unsure
		r.Built(&manifest, text.JSON, object)
	}
	build.Manifests = append(build.Manifests, manifest)
	return nil
}

// Sort puts a build's manifests in the order in which they are looked up.
func Sort(build *snapshot.Build) {
	slices.SortFunc(build.Manifests, func(a, b snapshot.Manifest) int { return a.Compare(b.Ref) })
}
