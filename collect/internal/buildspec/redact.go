package buildspec

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// payloads are the fields under which nothing but a switch is kept.
var payloads = []string{"data", "stringData", "binaryData", "values", "substitute", "inputs", "defaultValues"}

// structural are the fields that identify an object or a list item, or direct a patch.
var structural = []string{
	"apiVersion", "kind", "name", "namespace", "$patch", "type", "protocol", "port", "containerPort",
	"mountPath", "devicePath", "ip", "topologyKey", "whenUnsatisfiable", "replicas",
}

type redactor struct {
	isMarker       func(key string) bool
	concealsLabels bool
}

// patch redacts a strategic merge patch or a JSON patch. One that is not YAML is kept as a patch that fails too.
func (r redactor) patch(text string) string {
	var documents []string
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil || len(document.Content) == 0 {
			break
		}
		if root := document.Content[0]; root.Kind == yaml.SequenceNode {
			r.operations(root)
		} else {
			r.value(root, nil)
		}
		plain(&document)
		redacted, err := yaml.Marshal(&document)
		if err != nil {
			return snapshot.UnknownValue
		}
		documents = append(documents, string(redacted))
	}
	if documents == nil {
		return snapshot.UnknownValue
	}
	return strings.Join(documents, "---\n")
}

func (r redactor) operations(list *yaml.Node) {
	// A test would compare a value that is gone.
	list.Content = slices.DeleteFunc(list.Content, func(operation *yaml.Node) bool {
		return operation.Kind != yaml.MappingNode || member(operation, "op").Value == "test"
	})
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, operation := range list.Content {
		path := strings.Split(strings.TrimPrefix(member(operation, "path").Value, "/"), "/")
		for i := range path {
			path[i] = unescape.Replace(path[i])
		}
		r.value(member(operation, "value"), path)
	}
}

func (r redactor) value(node *yaml.Node, path []string) {
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			r.value(child, append(slices.Clip(path), "-"))
		case i%2 == 1:
			r.value(child, append(slices.Clip(path), node.Content[i-1].Value))
		}
	}
	if node.Kind == yaml.ScalarNode && !r.keeps(node, path) {
		node.SetString(snapshot.UnknownValue)
	}
}

func (r redactor) keeps(scalar *yaml.Node, path []string) bool {
	switch {
	case scalar.ShortTag() == "!!null" || scalar.ShortTag() == "!!bool" || scalar.Value == "":
		return true
	case len(path) == 0:
		return false
	case slices.ContainsFunc(path, func(name string) bool { return slices.Contains(payloads, name) }):
		return path[len(path)-1] == "$patch"
	}
	name := path[len(path)-1]
	isLabel := slices.Contains(path, "labels")
	if isLabel && r.concealsLabels || slices.Contains(path, "annotations") {
		return harmless.MatchString(scalar.Value) || r.isMarker(name) && len(scalar.Value) < 64
	}
	return harmless.MatchString(scalar.Value) || slices.Contains(structural, name) || isLabel
}

func member(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// plain drops comments, and flow style, in which kustomize would take a patch for JSON.
func plain(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	for _, child := range node.Content {
		plain(child)
	}
}
