package schema

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// oldestMinor is that of the oldest Kubernetes 1 that a cluster which was not read is assumed to run.
const oldestMinor = 29

// ServedVersions returns the versions of a built-in kind that such a cluster may serve. A kind that was removed has none.
func ServedVersions(kind snapshot.GroupKind) (versions []string, isBuiltIn bool) {
	versions, isBuiltIn = servedVersions()[kind]
	return versions, isBuiltIn
}

var servedVersions = sync.OnceValue(func() map[snapshot.GroupKind][]string {
	all := map[snapshot.GroupKind][]string{
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: {"v1"}, {Group: "apiregistration.k8s.io", Kind: "APIService"}: {"v1"},
	}
	for known, goType := range scheme.Scheme.AllKnownTypes() {
		kind := snapshot.GroupKind{Group: known.Group, Kind: known.Kind}
		versions := all[kind]
		if !isRemoved(goType) {
			versions = append(versions, known.Version)
		}
		slices.Sort(versions)
		all[kind] = versions
	}
	return all
})

func isRemoved(goType reflect.Type) bool {
	dated, hasEnd := reflect.New(goType).Interface().(interface{ APILifecycleRemoved() (major, minor int) })
	if !hasEnd {
		return false
	}
	_, minor := dated.APILifecycleRemoved()
	return minor <= oldestMinor
}
