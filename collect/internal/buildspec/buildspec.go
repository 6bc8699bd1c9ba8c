// Package buildspec keeps the part of a Kustomization's spec that shapes its build. Patches and variables
// can hold Secret data and Helm values, so the copy that is stored keeps their structure and not their content.
package buildspec

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Spec has the fields of a Kustomization that its build depends on.
type Spec struct {
	TargetNamespace         string         `json:"targetNamespace,omitempty"`
	NamePrefix              string         `json:"namePrefix,omitempty"`
	NameSuffix              string         `json:"nameSuffix,omitempty"`
	Components              []string       `json:"components,omitempty"`
	IgnoreMissingComponents bool           `json:"ignoreMissingComponents,omitzero"`
	BuildMetadata           []string       `json:"buildMetadata,omitempty"`
	Images                  jsontext.Value `json:"images,omitzero"`
	Patches                 []Patch        `json:"patches,omitempty"`
	PostBuild               *PostBuild     `json:"postBuild,omitzero"`
}

// Patch is an item of spec.patches.
type Patch struct {
	Patch  string         `json:"patch"`
	Target jsontext.Value `json:"target,omitzero"`
}

// PostBuild is spec.postBuild.
type PostBuild struct {
	Strategy       string            `json:"substituteStrategy,omitempty"`
	Substitute     map[string]string `json:"substitute,omitempty"`
	SubstituteFrom []struct {
		Kind     string `json:"kind"`
		Name     string `json:"name"`
		Optional bool   `json:"optional,omitzero"`
	} `json:"substituteFrom,omitempty"`
}

// Keep returns the BuildSpec of a spec, or nil if it has none. isMarker tells the annotations whose values matter.
func Keep(spec Spec, inventory []string, isMarker func(key string) bool) (*snapshot.BuildSpec, error) {
	if reflect.ValueOf(spec).IsZero() {
		return nil, nil
	}
	exact, err := json.Marshal(spec, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	spec.Patches = slices.Clone(spec.Patches)
	for i := range spec.Patches {
		spec.Patches[i].Patch = redactor{isMarker: isMarker}.patch(spec.Patches[i].Patch)
	}
	if spec.PostBuild != nil {
		spec.PostBuild = redactVariables(*spec.PostBuild, inventory)
	}
	redacted, err := json.Marshal(spec, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return &snapshot.BuildSpec{Exact: exact, Redacted: redacted}, err
}

// Of returns the best spec that a BuildSpec, which may be nil, still holds.
func Of(buildSpec *snapshot.BuildSpec) (spec Spec, err error) {
	switch {
	case buildSpec == nil:
	case buildSpec.Exact != nil:
		err = json.Unmarshal(buildSpec.Exact, &spec)
	default:
		err = json.Unmarshal(buildSpec.Redacted, &spec)
	}
	return spec, err
}

// Inputs returns the ConfigMaps and Secrets that a Kustomization in that namespace substitutes from,
// and whether its spec has variables or patches of its own.
func Inputs(buildSpec *snapshot.BuildSpec, namespace string) (from []snapshot.Ref, holdsValues bool) {
	spec, err := Of(buildSpec)
	if spec.PostBuild == nil {
		return nil, err != nil || len(spec.Patches) > 0
	}
	for _, source := range spec.PostBuild.sourcesIn(namespace) {
		from = append(from, source.Ref)
	}
	return from, len(spec.Patches)+len(spec.PostBuild.Substitute) > 0
}

// Conceal returns a BuildSpec whose stored patches keep no label but Flux's own. It is for a spec that a Secret may have filled in.
func Conceal(buildSpec *snapshot.BuildSpec) *snapshot.BuildSpec {
	spec, err := Of(buildSpec)
	if err != nil || len(spec.Patches) == 0 {
		return buildSpec
	}
	var stored Spec
	_ = json.Unmarshal(buildSpec.Redacted, &stored) // Keep made it.
	if len(stored.Patches) == 0 {
		stored = spec // An earlier format's redacted spec stands in for the exact one.
	}
	for i, patch := range stored.Patches {
		stored.Patches[i].Patch = redactor{isMarker: snapshot.IsMarkerKey, concealsLabels: true}.patch(patch.Patch)
	}
	redacted, _ := json.Marshal(stored, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // It was decoded from JSON.
	return &snapshot.BuildSpec{Exact: buildSpec.Exact, Redacted: redacted}
}

// harmless matches the values that decide whether a field or an opt-out is declared, and can hide nothing.
var harmless = regexp.MustCompile(`(?i)^(|true|false|enabled|disabled|ignore|merge|override|ifnotpresent|\d{1,2})$`)

// redactVariables keeps a value that is part of an object's name, since the inventory shows it anyway.
func redactVariables(post PostBuild, inventory []string) *PostBuild {
	kept := make(map[string]string, len(post.Substitute))
	for name, value := range post.Substitute {
		if !harmless.MatchString(value) && !slices.ContainsFunc(inventory, func(id string) bool { return strings.Contains(id, value) }) {
			value = snapshot.UnknownValue
		}
		kept[name] = value
	}
	post.Substitute = kept
	return &post
}
