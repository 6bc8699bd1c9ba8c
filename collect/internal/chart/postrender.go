package chart

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// postRender runs the release's post-renderers, and then adds its commonMetadata and the owner labels.
func postRender(objects []Object, release *helmv2.HelmRelease) (_ []Object, err error) {
	var passed, hooks []Object
	strategy := release.Spec.PostRenderStrategy
	for _, object := range objects {
		if object.Role == Hook && strategy != "" && strategy != helmv2.PostRenderStrategyCombined {
			hooks = append(hooks, object)
		} else {
			passed = append(passed, object)
		}
	}
	if passed, err = postRenderGroup(passed, release); err == nil && strategy == helmv2.PostRenderStrategySeparate {
		hooks, err = postRenderGroup(hooks, release)
	}
	return append(passed, hooks...), err
}

func postRenderGroup(objects []Object, release *helmv2.HelmRelease) (_ []Object, err error) {
	seen := map[identity]bool{}
	for _, object := range objects {
		if seen[object.identity()] {
			return nil, &Failure{Cause: BadManifest, File: object.File, Detail: "two manifests describe the same object"}
		}
		seen[object.identity()] = true
	}
	for _, renderer := range release.Spec.PostRenderers {
		if renderer.Kustomize == nil || len(objects) == 0 {
			continue
		}
		if objects, err = kustomized(objects, renderer.Kustomize); err != nil {
			return nil, &Failure{Cause: PostRendererFails, Detail: redact.Error(err)}
		}
	}
	owner := ownerLabels(release)
	for _, object := range objects {
		if common := release.Spec.CommonMetadata; common != nil {
			object.add("labels", common.Labels)
			object.add("annotations", common.Annotations)
		}
		object.add("labels", owner)
	}
	return objects, nil
}

func ownerLabels(release *helmv2.HelmRelease) map[string]string {
	return map[string]string{snapshot.HelmRelease.NameLabel: release.Name, snapshot.HelmRelease.NamespaceLabel: release.Namespace}
}

// add puts pairs among the object's labels or annotations.
func (o Object) add(member string, pairs map[string]string) {
	metadata := mapIn(o.Content, "metadata")
	for key, value := range pairs {
		if mapIn(metadata, member) == nil {
			metadata[member] = map[string]any{}
		}
		mapIn(metadata, member)[key] = value
	}
}

// fileAnnotation carries an object's template through kustomize. Helm adds it too, so a patch can count on there being annotations.
const fileAnnotation = "postrenderer.helm.sh/postrender-filename"

func kustomized(objects []Object, renderer *helmv2.Kustomize) (patched []Object, err error) {
	var changes struct {
		Patches []types.Patch `json:"patches"`
		Images  []types.Image `json:"images"`
	}
	spec, _ := utiljson.Marshal(renderer) // Flux's types have kustomize's JSON.
	if err := utiljson.Unmarshal(spec, &changes); err != nil {
		return nil, err
	}
	texts := make([][]byte, len(objects))
	for i, object := range objects {
		object.add("annotations", map[string]string{fileAnnotation: object.File})
		texts[i], _ = utiljson.Marshal(object.Content) // It holds only JSON's types.
	}
	if texts, err = source.PostRender(texts, changes.Patches, changes.Images); err != nil {
		return nil, err
	}
	patched = make([]Object, len(texts))
	for i, text := range texts {
		if err := utiljson.Unmarshal(text, &patched[i].Content); err != nil {
			return nil, err
		}
		metadata := mapIn(patched[i].Content, "metadata")
		annotations := mapIn(metadata, "annotations")
		patched[i].File, _ = annotations[fileAnnotation].(string)
		delete(annotations, fileAnnotation)
		if len(annotations) == 0 {
			delete(metadata, "annotations")
		}
		patched[i] = patched[i].withRole()
	}
	return patched, nil
}
