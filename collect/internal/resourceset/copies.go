package resourceset

import (
	"bytes"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	copyFromKey     = "fluxcd.controlplane.io/copyFrom"
	kubeConfigKey   = "fluxcd.controlplane.io/convertKubeConfigFrom"
	checksumFromKey = "fluxcd.controlplane.io/checksumFrom"
	checksumKey     = "fluxcd.controlplane.io/checksum"
)

// Complete adds to an object what the operator takes from other ConfigMaps and Secrets.
// dataOf returns the data of one, or nil. What is not at hand becomes a placeholder.
func Complete(text []byte, dataOf func(snapshot.Ref) map[string]string) []byte {
	object := &unstructured.Unstructured{}
	if !bytes.Contains(text, []byte(`From"`)) || object.UnmarshalJSON(text) != nil {
		return text
	}
	unknown := map[string]string{snapshot.UnknownValue: snapshot.UnknownValue}
	kind, annotations := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind()).GroupKind, object.GetAnnotations()
	isConfigMap := kind == snapshot.GroupKind{Kind: "ConfigMap"}
	namespace, name, copies := strings.Cut(annotations[copyFromKey], "/")
	set := func(field string, data map[string]string) {
		if data == nil {
			data = unknown
		}
		_ = unstructured.SetNestedStringMap(object.Object, data, field) // At the top it cannot fail.
	}
	switch {
	case copies && isConfigMap:
		set("data", dataOf(snapshot.Ref{GroupKind: kind, Namespace: namespace, Name: name}))
		set("binaryData", nil)
	case copies && kind.IsSecret():
		set("data", dataOf(snapshot.Ref{GroupKind: kind, Namespace: namespace, Name: name}))
		if object.Object["type"] == nil {
			object.Object["type"] = snapshot.UnknownValue
		}
	case isConfigMap && annotations[kubeConfigKey] != "":
		_ = unstructured.SetNestedField(object.Object, snapshot.UnknownValue, "data", snapshot.UnknownValue) // Data that is no map is refused.
	}
	addChecksums(object.Object)
	text, _ = object.MarshalJSON() // It was decoded from JSON.
	return text
}

func addChecksums(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			addChecksums(child)
		}
		if value[checksumFromKey] != nil {
			value[checksumKey] = snapshot.UnknownValue
		}
	case []any:
		for _, child := range value {
			addChecksums(child)
		}
	}
}
