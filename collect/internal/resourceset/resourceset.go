// Package resourceset renders a ResourceSet's templates as the Flux Operator does.
package resourceset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"sync"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/yamljson"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const reconcileKey = "fluxcd.controlplane.io/reconcile"

// Set is a ResourceSet with its whole spec, which is never stored.
type Set struct {
	Object *snapshot.Object
	Spec   jsontext.Value
	// SawProviders is set if a provider that is not among those given does not exist.
	SawProviders bool
}

// unknownError is a failure of ours, and not one that the operator would have too.
type unknownError struct{ error }

type step struct {
	Resources []jsontext.Value `json:"resources"`
	Template  string           `json:"resourcesTemplate"`
}

type setSpec struct {
	Resources []jsontext.Value `json:"resources"`
	Template  string           `json:"resourcesTemplate"`
	Steps     []step           `json:"steps"`
	inputSpec
}

// Each pattern begins with a literal, which is searched for quickly.
var (
	mentionsMarker       = regexp.MustCompile(`controlplane\.io\\?/reconcile\b`)
	templatesAnnotations = regexp.MustCompile(`annotations[^<]{0,40}(<<|\\u003[cC])`)
)

// MayDisable reports whether rendering the set could show a disabled object. Most sets need no rendering.
func (s *Set) MayDisable() bool {
	return mentionsMarker.Match(s.Spec) || templatesAnnotations.Match(s.Spec)
}

type rendered struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Kind       string `json:"kind" yaml:"kind"`
	Metadata   struct {
		Name        string            `json:"name" yaml:"name"`
		Namespace   string            `json:"namespace" yaml:"namespace"`
		Annotations map[string]string `json:"annotations" yaml:"annotations"`
	} `json:"metadata" yaml:"metadata"`
	// Items are those of a List.
	Items yaml.Node `json:"-" yaml:"items"`
}

type renderer struct {
	budget
	inputs   []input
	kept     map[snapshot.Ref]bool
	disabled []snapshot.Ref
	// objects are kept, as JSON, only if wantsObjects is set.
	objects      [][]byte
	wantsObjects bool
}

// Render returns what the templates disable, or nil if they disable nothing.
func (s *Set) Render(providers []*Provider) *snapshot.Templates {
	r := &renderer{}
	return r.templates(s.render(r, providers))
}

// Objects returns the objects that the templates give, as JSON. Templates is as from Render.
// fails is set if its Failure is the operator's too.
func (s *Set) Objects(providers []*Provider) (objects [][]byte, templates *snapshot.Templates, fails bool) {
	r := &renderer{wantsObjects: true}
	err := s.render(r, providers)
	_, isUnknown := errors.AsType[unknownError](err)
	return r.objects, r.templates(err), err != nil && !isUnknown && !bytes.Contains(s.Spec, []byte(snapshot.UnknownValue))
}

// HasSameInputs reports whether two lists of providers give the set the same inputs.
func (s *Set) HasSameInputs(a, b []*Provider) bool {
	var spec inputSpec
	_ = json.Unmarshal(s.Spec, &spec, jsontext.AllowDuplicateNames(true)) // A malformed spec has none with either.
	first, firstErr := s.combine(spec, a)
	second, secondErr := s.combine(spec, b)
	return reflect.DeepEqual(first, second) && reflect.DeepEqual(firstErr, secondErr)
}

func (s *Set) render(r *renderer, providers []*Provider) (failure error) {
	r.kept = map[snapshot.Ref]bool{}
	var spec setSpec
	if json.Unmarshal(s.Spec, &spec, jsontext.AllowDuplicateNames(true)) != nil {
		return errors.New("its spec is malformed")
	}
	r.inputs, failure = s.combine(spec.inputSpec, providers)
	if len(r.inputs) == 0 && len(spec.InputsFrom) > 0 {
		return failure // With providers that give nothing, the set is empty.
	}
	for _, step := range append(spec.Steps, step{spec.Resources, spec.Template}) {
		for _, resource := range step.Resources {
			failure = cmp.Or(failure, r.renderResource(resource))
		}
		if step.Template != "" {
			failure = cmp.Or(failure, r.render(step.Template, true))
		}
	}
	return failure
}

// renderResource takes an item of resources, which the operator renders as YAML. One with no action and no escape stays as it is.
func (r *renderer) renderResource(resource []byte) error {
	var object rendered
	if !bytes.ContainsAny(resource, `<\`) && json.Unmarshal(resource, &object) == nil {
		if r.keeps(object, false) {
			r.objects = append(r.objects, resource)
		}
		return nil
	}
	text, err := kubeyaml.JSONToYAML(resource)
	if err != nil {
		return redact.YAML(err, nil)
	}
	return r.render(string(text), false)
}

func (r *renderer) templates(failure error) *snapshot.Templates {
	// An object stays in the set if any one input enables it.
	templates := snapshot.Templates{Disabled: sorted(slices.DeleteFunc(r.disabled, func(ref snapshot.Ref) bool { return r.kept[ref] }))}
	if failure != nil {
		templates.Failure = failure.Error()
	} else if len(templates.Disabled) == 0 {
		return nil
	}
	return &templates
}

func sorted(refs []snapshot.Ref) []snapshot.Ref {
	slices.SortFunc(refs, snapshot.Ref.Compare)
	return slices.Compact(refs)
}

// render takes a resourcesTemplate, or an item of resources.
func (r *renderer) render(text string, isTemplate bool) error {
	template, err := r.parse(text)
	if err != nil {
		return err
	}
	inputs := r.inputs
	if len(inputs) == 0 {
		inputs = []input{nil}
	}
	for _, values := range inputs {
		output, err := r.execute(template, values)
		for decoder := yaml.NewDecoder(bytes.NewReader(output)); err == nil; {
			var document yaml.Node
			if err = decoder.Decode(&document); err == nil {
				err = r.add(document.Content[0], output, isTemplate)
			} else if !errors.Is(err, io.EOF) {
				err = invalidOutput(err, output)
			}
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// invalidOutput is the operator's failure too if its own parser, which allows more, refuses the output.
func invalidOutput(err error, output []byte) error {
	err = fmt.Errorf("a template's output is not valid: %w", yamljson.Describe(err, output))
	if _, own := ssautils.ReadObjects(bytes.NewReader(output)); own == nil {
		return unknownError{err}
	}
	return err
}

// add keeps a document's objects.
func (r *renderer) add(document *yaml.Node, output []byte, isTemplate bool) error {
	var object rendered
	if err := document.Decode(&object); err != nil {
		return invalidOutput(err, output)
	}
	if isTemplate && object.Items.Kind == yaml.SequenceNode {
		for _, item := range object.Items.Content {
			if err := r.add(item, output, true); err != nil {
				return err
			}
		}
	} else if r.keeps(object, isTemplate) {
		text, err := yamljson.Convert(document, len(output))
		r.objects = append(r.objects, text)
		return err
	}
	return nil
}

// keeps notes an object, and reports whether its text is wanted. Of two with one name, the operator takes the first.
func (r *renderer) keeps(object rendered, isTemplate bool) bool {
	metadata := object.Metadata
	ref := snapshot.Ref{GroupKind: snapshot.TypeOf(object.APIVersion, object.Kind).GroupKind, Namespace: metadata.Namespace, Name: metadata.Name}
	switch {
	case ref.Kind == "" || isTemplate && (ref.Name == "" || object.APIVersion == ""):
	// The operator reads the marker in spec.resources only while it expands inputs.
	case metadata.Annotations[reconcileKey] == "disabled" && (isTemplate || len(r.inputs) > 0):
		r.disabled = append(r.disabled, ref)
	case !r.kept[ref]:
		r.kept[ref] = true
		return r.wantsObjects
	}
	return false
}

// Of returns nil for an object that is no ResourceSet, or whose templates are not at hand.
func Of(object *snapshot.Object) *Set {
	var content struct {
		Spec jsontext.Value `json:"spec"`
	}
	if object.GroupKind != snapshot.ResourceSet.GroupKind ||
		json.Unmarshal(object.Details().Content, &content, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return nil
	}
	return &Set{Object: object, Spec: content.Spec}
}

// FindDisabled records on each ResourceSet of a context what its templates disable.
func FindDisabled(context *snapshot.Context) {
	providers := sync.OnceValue(func() []*Provider { return Providers(context) })
	parallel.All(parallel.Runs(context.Objects), func(_ int, objects []*snapshot.Object) {
		for _, object := range objects {
			if set := Of(object); set != nil && object.Detail.Applier != nil && set.MayDisable() {
				object.Detail.Applier.Templates = set.Render(providers())
			}
		}
	})
}
