package chart

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

type identity struct{ apiVersion, kind, namespace, name string }

func (o Object) identity() identity {
	metadata := mapIn(o.Content, "metadata")
	apiVersion, _ := o.Content["apiVersion"].(string)
	namespace, _ := metadata["namespace"].(string)
	return identity{apiVersion, o.Kind(), namespace, fmt.Sprint(metadata["name"])}
}

// maskDifferences returns the first pass's objects, less all in which the second pass's differ. One that only one pass has is unsure.
func maskDifferences(objects, others []Object) []Object {
	unpaired := map[identity]Object{}
	for _, other := range others {
		unpaired[other.identity()] = other
	}
	var lone []*Object
	for i := range objects {
		if other, isPaired := unpaired[objects[i].identity()]; isPaired {
			delete(unpaired, other.identity())
			mask(objects[i].Content, other.Content)
		} else if objects[i].Role != CRD {
			objects[i].Unsure, lone = true, append(lone, &objects[i])
		}
	}
	var added []Object
	for _, other := range others {
		if _, isLone := unpaired[other.identity()]; !isLone {
			continue
		}
		// An object of the same template and kind is the same one under another name.
		if i := slices.IndexFunc(lone, func(o *Object) bool { return o.File == other.File && o.Kind() == other.Kind() }); i >= 0 {
			mask(lone[i].Content, other.Content)
			lone = slices.Delete(lone, i, i+1)
		} else {
			other.Unsure = true
			added = append(added, other)
		}
	}
	return append(objects, added...)
}

// mask returns the value with snapshot.UnknownValue wherever the other differs. It changes maps and lists in place.
func mask(value, other any) any {
	switch value := value.(type) {
	case map[string]any:
		if other, isMap := other.(map[string]any); isMap {
			return maskMap(value, other)
		}
	case []any:
		if other, isList := other.([]any); isList && len(other) == len(value) {
			for i := range value {
				value[i] = mask(value[i], other[i])
			}
			return value
		}
	default:
		if value == other {
			return value
		}
	}
	return snapshot.UnknownValue
}

func maskMap(members, others map[string]any) map[string]any {
	for name, value := range members {
		members[name] = mask(value, others[name])
	}
	for name, other := range others {
		if _, has := members[name]; !has && other != nil {
			members[name] = snapshot.UnknownValue
		}
	}
	return members
}

// markUnsure deals with what the second pass cannot show: what another object would have changed, what a Secret holds,
// and all that is not known if that pass failed.
func markUnsure(objects []Object, uses map[string]use, secondFailed, inputsAreKnown bool) {
	for i, object := range objects {
		used := uses[object.File]
		if used&usesObject != 0 || secondFailed && object.Role != CRD && (used != 0 || !inputsAreKnown) {
			objects[i].Unsure = true
		}
		if used&usesSecret == 0 || object.Kind() != "Secret" {
			continue
		}
		for _, data := range []map[string]any{mapIn(object.Content, "data"), mapIn(object.Content, "stringData")} {
			for key := range data {
				data[key] = snapshot.UnknownValue
			}
		}
	}
}

// secretsIn returns the keys of each Secret among the objects.
func secretsIn(objects []Object) map[string]map[string]any {
	secrets := map[string]map[string]any{}
	for _, object := range objects {
		if object.Kind() == "Secret" {
			keys := map[string]any{}
			maps.Copy(keys, mapIn(object.Content, "data"))
			maps.Copy(keys, mapIn(object.Content, "stringData"))
			secrets[object.Name()] = keys
		}
	}
	return secrets
}
