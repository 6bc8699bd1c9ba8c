package desired

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// HelmRelease renders a chart as helm-controller does.
type HelmRelease struct {
	Chart   *chart.Chart
	Request chart.Request
}

// Render leaves out hooks and the crds folder, which an upgrade does not compare or delete.
func (h HelmRelease) Render(ctx context.Context, reducer reduce.Reducer) (*snapshot.Build, error) {
	rendering, err := h.Chart.Render(ctx, h.Request)
	if err != nil {
		return Failed(ctx, err)
	}
	var texts []reduce.Text
	for _, rendered := range rendering.Objects {
		if rendered.Role != chart.Manifest {
			continue
		}
		object := &unstructured.Unstructured{Object: rendered.Content}
		if openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}) {
			object.SetNamespace("")
		} else if object.GetNamespace() == "" {
			object.SetNamespace(rendering.Namespace)
		}
		annotations := maps.Collect(maps.All(object.GetAnnotations()))
		annotations["meta.helm.sh/release-name"] = rendering.Name
		object.SetAnnotations(annotations)
		text, _ := object.MarshalJSON() // No text is no manifest.
		texts = append(texts, reduce.Text{JSON: text, File: rendered.File, Unsure: rendered.Unsure})
	}
	return reducer.Build(texts), nil
}

// Failed turns the error of loading or rendering a chart into a build that Flux would fail too, or else into a snapshot.Gap.
func Failed(ctx context.Context, err error) (*snapshot.Build, error) {
	failure, _ := errors.AsType[*chart.Failure](err)
	switch gap, isGap := errors.AsType[snapshot.Gap](err); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case isGap:
		return nil, gap
	case failure != nil && failure.Unsure:
		return nil, snapshot.Gap{Reason: err.Error()}
	}
	return &snapshot.Build{Failure: err.Error()}, nil
}

// mostKeysTried bounds the renderings of one release.
const mostKeysTried = 25

// IgnoredValues returns the keys that the chart has in neither its values nor its schema, and renders the same without.
// It tries only those that are wanted.
func (h HelmRelease) IgnoredValues(ctx context.Context, wanted func(key []string) bool) (ignored []string) {
	keys := slices.DeleteFunc(unknownKeys(h.Request.Values.Map, h.Chart.Defaults(), nil), func(key []string) bool {
		return !wanted(key) || h.Chart.SchemaNames(key[len(key)-1])
	})
	if len(keys) == 0 {
		return nil
	}
	with, err := h.Chart.Render(ctx, h.Request)
	for i := 0; i < min(len(keys), mostKeysTried) && err == nil; i++ {
		request := h.Request
		request.Values.Map = runtime.DeepCopyJSON(request.Values.Map)
		unstructured.RemoveNestedField(request.Values.Map, keys[i]...)
		if without, err := h.Chart.Render(ctx, request); err == nil && reflect.DeepEqual(with, without) {
			ignored = append(ignored, strings.Join(keys[i], "."))
		}
	}
	return ignored
}

// unknownKeys returns the outermost keys that the defaults lack. A map that is empty there takes any key.
func unknownKeys(given, defaults map[string]any, at []string) (keys [][]string) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key := append(slices.Clip(at), name)
		inner, _ := given[name].(map[string]any)
		if known, has := defaults[name]; !has && given[name] != nil {
			keys = append(keys, key)
		} else if known, _ := known.(map[string]any); len(known) > 0 {
			keys = append(keys, unknownKeys(inner, known, key)...)
		}
	}
	return keys
}
