package resourceset

import (
	"cmp"
	"errors"
	"fmt"
	"hash/adler32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// mostPermutations is the operator's own limit.
const mostPermutations = 10000

// input is one set of template values, whose types only the template knows.
type input = map[string]any

type providerReference struct {
	Name     string                `json:"name"`
	Selector *metav1.LabelSelector `json:"selector"`
}

type inputSpec struct {
	Inputs     []input             `json:"inputs"`
	InputsFrom []providerReference `json:"inputsFrom"`
	Strategy   struct {
		Name         string `json:"name"`
		IncludeEmpty bool   `json:"includeEmptyProviders"`
	} `json:"inputStrategy"`
}

// provided is the inputs of one provider, or of the set itself.
type provided struct {
	object *snapshot.Object
	inputs []input
}

// combine returns the inputs that the templates are rendered with, and an error if some are missing.
func (s *Set) combine(spec inputSpec, providers []*Provider) ([]input, error) {
	chosen, err := s.choose(spec, providers)
	chosen = slices.Insert(chosen, 0, provided{s.Object, spec.Inputs})
	if spec.Strategy.Name != "Permute" {
		var all []input
		for _, provider := range chosen {
			all = append(all, provider.described()...)
		}
		return all, err
	}
	if !spec.Strategy.IncludeEmpty {
		chosen = slices.DeleteFunc(chosen, func(p provided) bool { return len(p.inputs) == 0 })
	}
	if len(chosen) == 0 {
		return nil, err
	}
	product := []input{{"id": ""}}
	for _, provider := range chosen {
		if len(product)*len(provider.inputs) > mostPermutations {
			return nil, cmp.Or(err, fmt.Errorf("its inputs have more than the limit of %d permutations", mostPermutations))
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

func (s *Set) choose(spec inputSpec, providers []*Provider) (chosen []provided, missing error) {
	for _, from := range spec.InputsFrom {
		found, err := s.providedBy(from, providers)
		chosen, missing = append(chosen, found...), cmp.Or(missing, err)
	}
	slices.SortFunc(chosen, func(a, b provided) int { return strings.Compare(a.object.Name, b.object.Name) })
	return slices.CompactFunc(chosen, func(a, b provided) bool { return a.object == b.object }), missing
}

func (s *Set) providedBy(from providerReference, providers []*Provider) (found []provided, missing error) {
	selector, malformed := metav1.LabelSelectorAsSelector(from.Selector)
	isDeleted := false
	for _, p := range providers {
		if p.Namespace != s.Object.Namespace || p.Name != from.Name && (malformed != nil || !p.Labels.Match(selector)) {
			continue
		}
		if p.IsDeleted {
			isDeleted = true
			continue
		}
		inputs, known := p.inputs()
		if !known {
			missing = cmp.Or(missing, notRead(p.Name))
		}
		found = append(found, provided{p.Object, inputs})
	}
	switch {
	case len(found) > 0:
		return found, missing
	case from.Name != "" && (isDeleted || s.SawProviders):
		return nil, fmt.Errorf("it takes inputs from the ResourceSetInputProvider %s, which will not exist", from.Name)
	case from.Name != "":
		return nil, notRead(from.Name)
	case !s.SawProviders && len(providers) == 0 && len(s.Object.Detail.Applier.Inventory) > 0:
		return nil, unknownError{errors.New("no ResourceSetInputProvider was read")}
	}
	return nil, nil
}

func notRead(provider string) error {
	return unknownError{fmt.Errorf("the inputs of its ResourceSetInputProvider %s were not read", provider)}
}

// described returns the inputs, each naming its provider. An input with no id of its own gets a placeholder.
func (p provided) described() []input {
	inputs := make([]input, len(p.inputs))
	for i, values := range p.inputs {
		inputs[i] = input{"id": snapshot.UnknownValue}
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
