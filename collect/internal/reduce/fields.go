package reduce

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/manifestfields"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// declare gives a manifest the fields of an object. leaf is told of each that holds a value, and may add to the manifest's lists.
func declare(m *snapshot.Manifest, object map[string]any, walker *manifestfields.Walker, leaf func(snapshot.Path, any)) manifestfields.Result {
	walker.Leaf = func(field snapshot.Path, value any) {
		leaf(field, value)
		switch field {
		case schema.Suspend:
			m.Suspend = value == true && !slices.Contains(m.Uncertain, field)
		case schema.Replicas:
			m.OneReplica = (value == int64(1) || value == int64(unknownNumber)) && !slices.Contains(m.Uncertain, field)
		}
	}
	declared := walker.Walk(object)
	m.Fields, m.Order = declared.Fields, declared.Order
	slices.SortStableFunc(m.Order, func(a, b snapshot.Path) int { return byText(a.Parent(), b.Parent()) })
	return declared
}

// byText orders what a walk finds. Maps are walked in no fixed order, and equal manifests must give equal snapshots.
func byText(a, b snapshot.Path) int {
	if a == b {
		return 0
	}
	return strings.Compare(a.String(), b.String())
}
