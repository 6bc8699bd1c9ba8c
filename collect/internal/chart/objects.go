package chart

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/blockyaml"
	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Kind is the object's.
func (o Object) Kind() string {
	kind, _ := o.Content["kind"].(string)
	return kind
}

// Name is the object's. It is snapshot.UnknownValue if chance has a part in it.
func (o Object) Name() string {
	name, _ := mapIn(o.Content, "metadata")["name"].(string)
	return name
}

func mapIn(members map[string]any, name string) map[string]any {
	inner, _ := members[name].(map[string]any)
	return inner
}

func objectsIn(files map[string]string) (objects []Object, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		if objects, err = appendObjects(objects, withoutChartName(name), files[name]); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// appendObjects splits a file as Helm does, at each line that starts with three dashes.
func appendObjects(objects []Object, file, text string) ([]Object, error) {
	documents := strings.Split("\n"+strings.TrimLeft(text, " \t\r\n"), "\n---")
	for i, document := range documents {
		if i < len(documents)-1 {
			document += "\n" // A block of text may end in it.
		}
		content, err := parseDocument(document)
		if err != nil {
			return nil, &Failure{Cause: BadManifest, File: file, Detail: err.Error()}
		}
		if len(content) == 0 {
			continue
		}
		items := []any{content}
		if listed, hasItems := content["items"]; hasItems && strings.HasSuffix(Object{Content: content}.Kind(), "List") {
			items, _ = listed.([]any)
		}
		for _, item := range items {
			members, _ := item.(map[string]any)
			object := Object{Content: members, File: file}
			if object.Kind() == "" || mapIn(members, "metadata")["name"] == nil {
				return nil, &Failure{Cause: BadManifest, File: file, Detail: "an object lacks its kind or its name"}
			}
			objects = append(objects, object.withRole())
		}
	}
	return objects, nil
}

func (o Object) withRole() Object {
	annotations := mapIn(mapIn(o.Content, "metadata"), "annotations")
	for key, value := range annotations {
		if _, isText := value.(string); !isText && value != nil {
			annotations[key] = fmt.Sprint(value) // As kustomize does.
		}
	}
	if _, isHook := annotations["helm.sh/hook"]; isHook {
		o.Role = Hook
	}
	return o
}

// parseDocument reads YAML as kustomize does, through which helm-controller passes every object: it refuses a key that is given twice.
func parseDocument(text string) (content map[string]any, err error) {
	if content, isSimple := blockyaml.ParseSimple(text); isSimple {
		return content, nil
	}
	if jsonstream.HasTooManyValues([]byte(text)) {
		return nil, fmt.Errorf("it has more than the limit of %d values", jsonstream.MaxValues)
	}
	var document kyaml.Node
	if err := kyaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, yamlFault(err, text)
	}
	keysAsText(&document)
	if err := document.Decode(&content); err != nil {
		return nil, yamlFault(err, text)
	}
	asJSON, err := utiljson.Marshal(content)
	content = nil
	if err == nil {
		err = utiljson.Unmarshal(asJSON, &content)
	}
	return content, yamlFault(err, text)
}

func yamlFault(err error, text string) error {
	if err == nil {
		return nil
	}
	return redact.YAML(err, []byte(text))
}

// keysAsText makes a key such as a port's number a string, as JSON needs.
func keysAsText(node *kyaml.Node) {
	for i, child := range node.Content {
		if node.Kind == kyaml.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			child.Tag = kyaml.NodeTagString
		}
		keysAsText(child)
	}
}

// crdsOf returns the definitions in the crds folders. helm-controller passes over anything else there, and runs no post-renderer on them.
func crdsOf(chart *helmchart.Chart, release *helmv2.HelmRelease) (crds []Object, err error) {
	for _, file := range chart.CRDObjects() {
		if crds, err = appendObjects(crds, withoutChartName(file.Filename), string(file.File.Data)); err != nil {
			return nil, err
		}
	}
	crds = slices.DeleteFunc(crds, func(o Object) bool { return o.Kind() != "CustomResourceDefinition" })
	for i := range crds {
		crds[i].Role = CRD
		crds[i].add("labels", ownerLabels(release))
	}
	return crds, nil
}
