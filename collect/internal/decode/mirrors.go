package decode

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// isMirror reports whether two objects with one UID are one stored object, served under two kinds as OpenShift's Project and Namespace are.
func isMirror(a, b *snapshot.Object) bool {
	return a.Name == b.Name && a.Group != b.Group && slices.EqualFunc(a.Entries, b.Entries, func(x, y snapshot.Entry) bool {
		return x.Manager == y.Manager && x.Time == y.Time
	})
}

// dropMirrors keeps one of each pair: the one that an inventory lists, else the one of Kubernetes' own kind.
func dropMirrors(context *snapshot.Context, pairs map[*snapshot.Object]*snapshot.Object) {
	if len(pairs) == 0 {
		return
	}
	listed, dropped := map[string]bool{}, map[*snapshot.Object]bool{}
	for _, object := range context.Objects {
		if applier := object.Details().Applier; applier != nil {
			for _, id := range applier.Inventory {
				listed[id] = true
			}
		}
	}
	for a, b := range pairs {
		aListed, bListed := listed[a.Ref().InventoryID()], listed[b.Ref().InventoryID()]
		switch {
		case aListed && bListed:
		case aListed || !bListed && (!strings.Contains(a.Group, ".") || strings.HasSuffix(a.Group, ".k8s.io")):
			dropped[b] = true
		default:
			dropped[a] = true
		}
	}
	context.Objects = slices.DeleteFunc(context.Objects, func(object *snapshot.Object) bool { return dropped[object] })
}
