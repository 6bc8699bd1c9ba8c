package chart

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// anything stands for each schema outside the chart. Helm would fetch its URL, or read any file.
type anything struct{ asked bool }

func (a *anything) Load(string) (any, error) {
	a.asked = true
	return true, nil
}

// checkSchemas holds the merged values to the schema of the chart, and of each subchart. prefix leads to the chart's values.
func checkSchemas(chart *helmchart.Chart, values map[string]any, prefix []string) *Failure {
	if failure := checkSchema(chart.Schema, values, prefix); failure != nil {
		return failure
	}
	for _, subchart := range chart.Dependencies() {
		if own, isMap := values[subchart.Name()].(map[string]any); isMap {
			if failure := checkSchemas(subchart, own, append(slices.Clip(prefix), subchart.Name())); failure != nil {
				return failure
			}
		}
	}
	return nil
}

func checkSchema(text []byte, values map[string]any, prefix []string) *Failure {
	if text == nil {
		return nil
	}
	const address = "file:///values.schema.json"
	compiler, outside := jsonschema.NewCompiler(), &anything{}
	compiler.UseLoader(outside)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	err = errors.Join(err, compiler.AddResource(address, document))
	schema, compileErr := compiler.Compile(address)
	switch {
	case compileErr != nil && outside.asked:
		return nil // It needs a part of a schema that is not at hand.
	case err != nil || compileErr != nil:
		return &Failure{Cause: Damaged, File: "values.schema.json", Detail: "it is not a valid schema"}
	}
	refusal, refuses := errors.AsType[*jsonschema.ValidationError](schema.Validate(values))
	if !refuses {
		return nil
	}
	var keys []string
	for _, steps := range refusedKeys(refusal, values) {
		keys = append(keys, strings.Join(slices.Concat(prefix, steps), "."))
	}
	if keys == nil {
		return nil
	}
	slices.Sort(keys)
	return &Failure{Cause: SchemaRefuses, Keys: slices.Compact(keys), Unsure: outside.asked}
}

// refusedKeys leaves out those whose value is not at hand.
func refusedKeys(refusal *jsonschema.ValidationError, values map[string]any) (keys [][]string) {
	var names []string
	switch cause := refusal.ErrorKind.(type) {
	case *kind.Required:
		names = cause.Missing
	case *kind.AdditionalProperties:
		names = cause.Properties
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, inner := range refusal.Causes {
			keys = append(keys, refusedKeys(inner, values)...)
		}
	default:
		if !HoldsUnknown(valueAt(values, refusal.InstanceLocation)) {
			keys = append(keys, refusal.InstanceLocation)
		}
	}
	for _, name := range names {
		keys = append(keys, append(slices.Clip(refusal.InstanceLocation), name))
	}
	return keys
}

func valueAt(value any, steps []string) any {
	for _, step := range steps {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			i, _ := strconv.Atoi(step) // The validator has found it there.
			value = parent[i]
		}
	}
	return value
}
