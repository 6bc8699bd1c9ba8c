package source

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/sensitive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// reference matches ${name} and what follows the name, but not the escaped $${name}.
var reference = regexp.MustCompile(`\$?\$\{#?([_a-zA-Z]\w*)(.)`)

// VariableSources returns the ConfigMaps and Secrets that a Kustomization substitutes from.
func VariableSources(kustomization *snapshot.Object) (refs []snapshot.Ref) {
	spec, err := buildspec.Of(kustomization.Detail.Applier.Recipe)
	if err != nil || spec.PostBuild == nil {
		return nil // The build reports the error.
	}
	for _, from := range spec.PostBuild.SubstituteFrom {
		refs = append(refs, snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: from.Kind}, Namespace: kustomization.Namespace, Name: from.Name})
	}
	return refs
}

// substitute runs the post-build substitution, and returns the variables that it could not resolve.
// fluxaudit reads no ConfigMap's or Secret's data from a cluster, so what may come from one becomes a placeholder.
func (job Job) substitute(ctx context.Context, post *buildspec.PostBuild, resources resmap.ResMap, files []string) ([]string, error) {
	if post == nil {
		return nil, nil
	}
	values, blind := map[string]string{}, false
	for _, from := range VariableSources(job.Kustomization) {
		blind = blind || job.Variables[from] == nil
		maps.Copy(values, job.Variables[from])
	}
	maps.Copy(values, post.Substitute)
	if len(values) == 0 && !blind && post.Strategy != "Always" {
		return nil, nil
	}
	unresolved := map[string]bool{}
	for _, resource := range resources.Resources() {
		const key = "kustomize.toolkit.fluxcd.io/substitute"
		if resource.GetLabels()[key] == "disabled" || resource.GetAnnotations()[key] == "disabled" {
			continue
		}
		kind := snapshot.TypeOf(resource.GetApiVersion(), resource.GetKind()).GroupKind
		eachScalar(resource.YNode(), snapshot.Path{}, func(field snapshot.Path, text string) {
			for _, use := range reference.FindAllStringSubmatch(text+"\n", -1) {
				name := use[1]
				if sensitive.MayBeSecret(kind, field) {
					// What looks like a variable there may be a part of a password.
					name = "a variable in " + field.String() + " of " + resource.GetKind() + " " + resource.GetName()
				}
				switch value, known := values[use[1]]; {
				case use[0][1] == '$':
				case !known && blind:
					values[use[1]], unresolved[name] = snapshot.UnknownValue, true
				case value == snapshot.UnknownValue || !known && use[2] == "}":
					unresolved[name] = true
				}
			}
		})
	}
	kustomization, err := kustomizationWith(buildspec.Spec{PostBuild: &buildspec.PostBuild{Substitute: values}})
	if err != nil {
		return nil, err
	}
	for i, resource := range resources.Resources() {
		name := resource.GetKind() + " " + resource.GetName()
		_, err := kustomize.SubstituteVariables(ctx, nil, kustomization, resource, kustomize.SubstituteWithDryRun(true),
			kustomize.SubstituteWithAlways(true))
		switch {
		case err == nil:
		case strings.Contains(err.Error(), "var name is invalid"):
			return nil, failure("", "postBuild has a variable whose name is not letters, digits and _")
		case strings.Contains(err.Error(), "yaml: ") || strings.Contains(err.Error(), "YAMLToJSON"):
			return nil, failure(files[i], name+" is not valid YAML once its variables are filled in; put the variable in quotes")
		default:
			return nil, failure(files[i], name+" has a ${...} that cannot be read; write $${ for a plain ${")
		}
	}
	return slices.Sorted(maps.Keys(unresolved)), nil
}

// eachScalar visits the keys and values of a manifest. Items of lists have the path of their list.
func eachScalar(node *yaml.Node, at snapshot.Path, visit func(snapshot.Path, string)) {
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "${") {
		visit(at, node.Value)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			eachScalar(child, at.Field(node.Content[i-1].Value), visit)
		} else {
			eachScalar(child, at, visit)
		}
	}
}
