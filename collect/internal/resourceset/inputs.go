package resourceset

import (
	"fmt"
	"hash/adler32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// mostPermutations is the operator's own limit.
const mostPermutations = 10000

// input is one set of template values, whose types only the template knows.
type input = map[string]any

// Provider is a ResourceSetInputProvider with its exported inputs, which are never stored.
type Provider struct {
	object *snapshot.Object
	inputs []input
}

// Providers returns the context's providers whose inputs are at hand.
func Providers(context *snapshot.Context) (providers []*Provider) {
	for _, object := range context.Objects {
		var status struct {
			Inputs []input `json:"exportedInputs"`
		}
		if text := object.Details().ProviderStatus; text != nil && (len(text) == 0 || json.Unmarshal(text, &status) == nil) {
			providers = append(providers, &Provider{object, status.Inputs})
		}
	}
	return providers
}

type inputSpec struct {
	Inputs     []input `json:"inputs"`
	InputsFrom []struct {
		Name     string                `json:"name"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"inputsFrom"`
	Strategy struct {
		Name         string `json:"name"`
		IncludeEmpty bool   `json:"includeEmptyProviders"`
	} `json:"inputStrategy"`
}

// combine returns the inputs that the templates are rendered with, and an error if some are missing.
func (spec inputSpec) combine(set *snapshot.Object, providers []*Provider) ([]input, error) {
	chosen, err := spec.choose(set, providers)
	chosen = slices.Insert(chosen, 0, &Provider{set, spec.Inputs})
	if spec.Strategy.Name != "Permute" {
		var all []input
		for _, provider := range chosen {
			all = append(all, provider.described()...)
		}
		return all, err
	}
	if !spec.Strategy.IncludeEmpty {
		chosen = slices.DeleteFunc(chosen, func(p *Provider) bool { return len(p.inputs) == 0 })
	}
	if len(chosen) == 0 {
		return nil, err
	}
	product := []input{{"id": ""}}
	for _, provider := range chosen {
		if len(product)*len(provider.inputs) > mostPermutations {
			return nil, fmt.Errorf("its inputs have more than the limit of %d permutations", mostPermutations)
		}
		product = extend(product, templateKey(provider.object.Name), provider.described())
	}
	for _, values := range product {
		values["id"] = checksum(strings.TrimPrefix(fmt.Sprint(values["id"]), "/"))
	}
	return product, err
}

func extend(product []input, key string, choices []input) (longer []input) {
	for _, base := range product {
		for i, choice := range choices {
			values := maps.Clone(base)
			values[key], values["id"] = choice, fmt.Sprintf("%s/%s=%d", base["id"], key, i)
			longer = append(longer, values)
		}
	}
	return longer
}

func (spec inputSpec) choose(set *snapshot.Object, providers []*Provider) (chosen []*Provider, missing error) {
	for _, from := range spec.InputsFrom {
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		found := from.Name == ""
		for _, p := range providers {
			if p.object.Namespace == set.Namespace && (p.object.Name == from.Name || err == nil && selector.Matches(p.object.Labels)) {
				found = true
				if !slices.Contains(chosen, p) {
					chosen = append(chosen, p)
				}
			}
		}
		if !found {
			missing = fmt.Errorf("the inputs of its ResourceSetInputProvider %s were not read", from.Name)
		}
	}
	slices.SortFunc(chosen, func(a, b *Provider) int { return strings.Compare(a.object.Name, b.object.Name) })
	return chosen, missing
}

// described returns the inputs, each naming its provider. An input with no id of its own gets a stand-in.
func (p *Provider) described() []input {
	inputs := make([]input, len(p.inputs))
	for i, values := range p.inputs {
		inputs[i] = input{"id": checksum(strconv.Itoa(i))}
		maps.Copy(inputs[i], values)
		inputs[i]["provider"] = input{
			"apiVersion": p.object.APIVersion(), "kind": p.object.Kind, "name": p.object.Name, "namespace": p.object.Namespace,
		}
	}
	return inputs
}

func checksum(text string) string {
	return strconv.FormatUint(uint64(adler32.Checksum([]byte(text))), 10)
}

// templateKey is the name under which a provider's inputs appear in a permutation.
func templateKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), unicode.IsPunct), "_")
}
