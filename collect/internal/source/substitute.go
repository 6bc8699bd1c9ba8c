package source

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"
	"github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/sensitive"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// variables are those of one Kustomization.
type variables struct {
	values map[string]string
	// encrypted are those from a Secret that is at hand.
	encrypted map[string]bool
	// blind is set if a ConfigMap or Secret that may hold more is not at hand, and hidesDefaults if it may also replace a default.
	blind, hidesDefaults bool
}

// variables returns nil if nothing is substituted.
func (job Job) variables(post *buildspec.PostBuild) *variables {
	if post == nil {
		return nil
	}
	v := &variables{values: map[string]string{}, encrypted: map[string]bool{}}
	for _, from := range buildspec.SubstitutesFrom(job.Applier) {
		held := job.Variables[from.Ref]
		if held == nil {
			held = job.Borrowed[from.Ref]
		}
		if _, hasUnknownKeys := held[snapshot.UnknownValue]; held == nil || hasUnknownKeys {
			v.blind, v.hidesDefaults = true, v.hidesDefaults || !from.Optional || !job.NoCluster
		}
		for name, value := range held {
			v.values[name], v.encrypted[name] = value, from.IsSecret() || value == snapshot.UnknownValue
		}
	}
	delete(v.values, snapshot.UnknownValue)
	for name, value := range post.Substitute {
		v.values[name], v.encrypted[name] = value, false
	}
	for name, value := range job.Given {
		if known, set := v.values[name]; !set || strings.Contains(known, snapshot.UnknownValue) {
			v.values[name] = value
		}
	}
	if len(v.values) == 0 && !v.blind && post.Strategy != "Always" {
		return nil
	}
	return v
}

var (
	validName = regexp.MustCompile(`^[_a-zA-Z]\w*$`)
	// wholeVariable matches a text that is one variable and nothing else, and so is no password.
	wholeVariable = regexp.MustCompile(`^\$\{#?[A-Z][A-Z0-9]*(_[A-Z0-9]+)*[,^]{0,2}\}$`)
	// shellVariable matches a variable in a script: a word of its own, in capitals.
	shellVariable = regexp.MustCompile(`(?:^|[\s"'=/:@])\$\{#?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*)\b`)
)

// shownAs returns a variable's name or, where what looks like one may be a part of a password, its place.
func shownAs(name string, in scalar, object *resource.Resource) string {
	kind := snapshot.TypeOf(object.GetApiVersion(), object.GetKind()).GroupKind
	isScript := !kind.IsSecret() && !kind.IsFlux() && (in.field.Name() == "command" || in.field.Name() == "args")
	if !sensitive.MayBeSecret(kind, in.field) || wholeVariable.MatchString(in.text) ||
		isScript && slices.ContainsFunc(shellVariable.FindAllStringSubmatch(in.text, -1), func(use []string) bool { return use[1] == name }) {
		return name
	}
	return "a variable in " + in.field.String() + " of " + object.GetKind() + " " + object.GetName()
}

// expansionsIn returns each ${...} of a text as Flux reads it, those inside others too.
func expansionsIn(nodes ...parse.Node) (all []*parse.FuncNode) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.ListNode:
			all = append(all, expansionsIn(node.Nodes...)...)
		case *parse.FuncNode:
			all = append(append(all, node), expansionsIn(node.Args...)...)
		}
	}
	return all
}

// note records each variable of a text that has no value at hand.
func (v *variables) note(in scalar, into *reduce.Text, object *resource.Resource, build *snapshot.Build) {
	tree, err := parse.Parse(in.text)
	if err != nil {
		return // Substituting reports it.
	}
	for _, use := range expansionsIn(tree.Root) {
		name, hasDefault := shownAs(use.Param, in, object), slices.Contains([]string{"-", "+", "=", "?"}, strings.TrimPrefix(use.Name, ":"))
		switch value, known := v.values[use.Param]; {
		case !known && v.blind && (v.hidesDefaults || !hasDefault) && validName.MatchString(use.Param):
			v.values[use.Param] = snapshot.UnknownValue
		case !known && !hasDefault:
			unset := snapshot.Unset{Name: name, File: into.File, Field: in.holder}
			build.Unset, into.Unset = append(build.Unset, unset), append(into.Unset, unset)
		case value == snapshot.UnknownValue && v.encrypted[use.Param]:
			build.Encrypted = append(build.Encrypted, name)
		case !strings.Contains(value, snapshot.UnknownValue):
			continue
		}
		build.Unresolved = append(build.Unresolved, name)
	}
}

// substitute runs the post-build substitution. What may come from a Secret, or from a ConfigMap that is not at hand, becomes a placeholder.
func (v *variables) substitute(ctx context.Context, resources []*resource.Resource, manifests []reduce.Text, build *snapshot.Build) error {
	for i, resource := range resources {
		const key = "kustomize.toolkit.fluxcd.io/substitute"
		if resource.GetLabels()[key] != "disabled" && resource.GetAnnotations()[key] != "disabled" {
			eachScalar(resource.YNode(), scalar{isExact: true}, func(in scalar) { v.note(in, &manifests[i], resource, build) })
		}
	}
	slices.Sort(build.Unresolved)
	build.Unresolved = slices.Compact(build.Unresolved)
	kustomization, err := kustomizationWith(buildspec.Spec{PostBuild: &buildspec.PostBuild{Substitute: v.values}})
	for i := 0; i < len(resources) && err == nil; i++ {
		name := resources[i].GetKind() + " " + resources[i].GetName()
		_, err = kustomize.SubstituteVariables(ctx, nil, kustomization, resources[i], kustomize.SubstituteWithDryRun(true),
			kustomize.SubstituteWithAlways(true))
		err = cmp.Or(describeSubstitution(err, manifests[i].File, name), ctx.Err())
	}
	return err
}

func describeSubstitution(err error, file, object string) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "var name is invalid"):
		return redact.InFile("", "postBuild has a variable whose name is not letters, digits and _")
	case strings.Contains(err.Error(), "yaml: ") || strings.Contains(err.Error(), "YAMLToJSON"):
		return redact.InFile(file, object+" is not valid YAML once its variables are filled in; put the variable in quotes")
	}
	return redact.InFile(file, object+" has a ${...} that cannot be read; write $${ for a plain ${")
}

// scalar is a key or a value of a manifest.
type scalar struct {
	text string
	// field gives the items of a list the path of their list.
	field snapshot.Path
	// holder is the nearest field that can be looked up. It is the scalar's own while isExact is set.
	holder  snapshot.Path
	isExact bool
}

// eachScalar visits those that hold a ${.
func eachScalar(node *yaml.Node, at scalar, visit func(scalar)) {
	at.text = node.Value
	if node.Kind == yaml.ScalarNode && strings.Contains(at.text, "${") {
		visit(at)
	}
	for i, child := range node.Content {
		next := at
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			next.field = at.field.Field(node.Content[i-1].Value)
			if at.isExact {
				next.holder = at.holder.Field(next.field.Name())
			}
		} else if node.Kind == yaml.SequenceNode && at.isExact {
			name, _ := yaml.NewRNode(child).GetString("name") // Without one, the list stands for the item.
			next.isExact = name != ""
			if next.isExact {
				next.holder = reduce.ItemPath(at.holder, map[string]any{"name": name}, i)
			}
		}
		eachScalar(child, next, visit)
	}
}
