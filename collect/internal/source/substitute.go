package source

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/api/resmap"

	"github.com/fluxaudit/fluxaudit/collect/internal/recipe"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// reference matches ${name} and what follows the name, but not the escaped $${name}.
var reference = regexp.MustCompile(`\$?\$\{#?([_a-zA-Z]\w*)(.)`)

// VariableSources returns the ConfigMaps and Secrets that a Kustomization substitutes from.
func VariableSources(kustomization *snapshot.Object) (refs []snapshot.Ref) {
	spec, err := recipe.Of(kustomization.Detail.Applier.Recipe)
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
func (job Job) substitute(ctx context.Context, post *recipe.PostBuild, resources resmap.ResMap) ([]string, error) {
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
		for _, use := range reference.FindAllStringSubmatch(resource.MustYaml(), -1) {
			switch value, known := values[use[1]]; {
			case use[0][1] == '$':
			case !known && blind:
				values[use[1]], unresolved[use[1]] = snapshot.UnknownValue, true
			case value == snapshot.UnknownValue || !known && use[2] == "}":
				unresolved[use[1]] = true
			}
		}
	}
	kustomization, err := kustomizationWith(recipe.Spec{PostBuild: &recipe.PostBuild{Substitute: values}})
	for _, resource := range resources.Resources() {
		if err == nil {
			_, err = kustomize.SubstituteVariables(ctx, nil, kustomization, resource, kustomize.SubstituteWithDryRun(true),
				kustomize.SubstituteWithAlways(true))
		}
	}
	return slices.Sorted(maps.Keys(unresolved)), err
}
