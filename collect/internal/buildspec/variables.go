package buildspec

import "github.com/fluxaudit/fluxaudit/collect/snapshot"

// VariableSource is an item of postBuild.substituteFrom.
type VariableSource struct {
	snapshot.Ref
	Optional bool
}

// SubstitutesFrom returns the ConfigMaps and Secrets that a Kustomization substitutes from.
func SubstitutesFrom(kustomization *snapshot.Object) []VariableSource {
	spec, err := Of(kustomization.Detail.Applier.BuildSpec)
	if err != nil || spec.PostBuild == nil {
		return nil // The build reports the error.
	}
	return spec.PostBuild.sourcesIn(kustomization.Namespace)
}

func (p *PostBuild) sourcesIn(namespace string) (sources []VariableSource) {
	for _, from := range p.SubstituteFrom {
		ref := snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: from.Kind}, Namespace: namespace, Name: from.Name}
		sources = append(sources, VariableSource{ref, from.Optional})
	}
	return sources
}

// VariablesIn returns the variables that a ConfigMap or a Secret holds. A Secret gives only their names.
func VariablesIn(object map[string]any, isSecret bool) map[string]string {
	variables := map[string]string{}
	for _, member := range []string{"data", "stringData"} {
		data, _ := object[member].(map[string]any)
		for name, value := range data {
			variables[name], _ = value.(string)
			if isSecret {
				variables[name] = snapshot.UnknownValue
			}
		}
	}
	return variables
}
