package resourceset

import (
	"fmt"
	"hash/adler32"
	"maps"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// ProviderKind is that of a ResourceSetInputProvider.
var ProviderKind = snapshot.GroupKind{Group: snapshot.ResourceSet.Group, Kind: "ResourceSetInputProvider"}

// Provider is a ResourceSetInputProvider. Its inputs are never stored.
type Provider struct {
	// Object has the spec and the labels, and Live the status. Live is nil for a provider that is not in a cluster yet.
	*snapshot.Object
	Live *snapshot.Object
	// IsDeleted is set if a change deletes it.
	IsDeleted bool
}

// Providers returns the context's providers as they are.
func Providers(context *snapshot.Context) (providers []*Provider) {
	for _, object := range context.Objects {
		if object.GroupKind == ProviderKind {
			providers = append(providers, &Provider{Object: object, Live: object})
		}
	}
	return providers
}

type providerSpec struct {
	Type     string `json:"type"`
	Defaults input  `json:"defaultValues"`
	// The rest of what decides which inputs it fetches.
	URL       string `json:"url"`
	Filter    input  `json:"filter"`
	Skip      input  `json:"skip"`
	Selectors []any  `json:"selectors"`
}

func specOf(provider *snapshot.Object) (spec providerSpec, known bool) {
	var content struct {
		Spec providerSpec `json:"spec"`
	}
	err := json.Unmarshal(provider.Details().Content, &content)
	return content.Spec, err == nil
}

// inputs returns what the provider will export, if that can be told.
func (p *Provider) inputs() (inputs []input, known bool) {
	var status struct {
		Inputs []input `json:"exportedInputs"`
	}
	known = p.Live != nil && json.Unmarshal(p.Live.Details().ProviderStatus, &status) == nil
	spec, hasSpec := specOf(p.Object)
	switch {
	case !hasSpec || p.Object == p.Live && known:
		return status.Inputs, known
	case spec.Type == "Static":
		return []input{withDefaults(input{"id": p.staticID(status.Inputs)}, nil, spec.Defaults)}, true
	case !known:
		return nil, false
	}
	was, _ := specOf(p.Live) // Without it, the spec counts as changed.
	for _, values := range status.Inputs {
		inputs = append(inputs, withDefaults(values, was.Defaults, spec.Defaults))
	}
	// What it fetches for another URL or filter cannot be told.
	was.Defaults = spec.Defaults
	return inputs, fetchesAlike(was, spec)
}

// fetchesAlike allows for the limit that the CRD fills in.
func fetchesAlike(a, b providerSpec) bool {
	for _, spec := range []*providerSpec{&a, &b} {
		spec.Filter = withDefaults(spec.Filter, nil, input{"limit": float64(100)})
	}
	return reflect.DeepEqual(a, b)
}

// staticID is made from the provider's uid, which only a cluster has. A provider with none gets a stand-in of the same length.
func (p *Provider) staticID(exported []input) any {
	switch {
	case len(exported) > 0:
		return exported[0]["id"]
	case p.Live != nil:
		return snapshot.UnknownValue
	}
	return fmt.Sprintf("id%08x", adler32.Checksum([]byte(p.Name)))
}

// withDefaults returns an input with other default values.
func withDefaults(values, old, defaults input) input {
	merged := maps.Collect(maps.All(defaults))
	for name, value := range values {
		if was, isDefault := old[name]; !isDefault || !reflect.DeepEqual(was, value) {
			merged[name] = value
		}
	}
	return merged
}
