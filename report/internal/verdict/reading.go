package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Read reports whether the object would be in the snapshot if it were in the cluster, as far as is known.
func (c *Cluster) Read(ref snapshot.Ref) bool {
	if c.Failure != "" || slices.ContainsFunc(c.Unread, func(u snapshot.Unread) bool { return u.Covers(ref) }) ||
		c.mayLackAnything && c.Find(ref) == nil {
		return false
	}
	return len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, ref.Namespace) || snapshot.ApplierKindOf(ref.GroupKind) != nil
}

// Shows reports whether the reading tells what became of an object: it was read whole, or it is known to be gone.
func (c *Cluster) Shows(ref snapshot.Ref) bool {
	return c.Read(ref) && (c.Origin == snapshot.Live || c.Find(ref) != nil || c.dumpWouldHold(ref))
}

// dumpWouldHold judges by what else the dump holds, because it does not say what kubectl was asked for.
func (c *Cluster) dumpWouldHold(ref snapshot.Ref) bool {
	x := c.index()
	switch {
	case !c.Whole:
		return x.kindsIn[kindIn{ref.GroupKind, ref.Namespace}]
	case !ref.IsFlux() && !c.Holds(ref.GroupKind):
		return false
	case ref.Namespace == "" || x.namespaces[ref.Namespace]:
		return true
	}
	// Nothing of its namespace is there: that was deleted, or left out.
	namespace := snapshot.Ref{GroupKind: Namespace, Name: ref.Namespace}
	return c.Holds(Namespace) && c.Find(namespace) == nil && x.listedBy[ref.InventoryID()] == nil
}

// Namespace is the kind.
var Namespace = snapshot.GroupKind{Kind: "Namespace"}

// KnowsVersions reports whether the reading tells every version in which a kind is served.
func (c *Cluster) KnowsVersions(gk snapshot.GroupKind) bool {
	if len(c.Kinds) == 0 {
		return false
	}
	kind, known := c.Kind(gk)
	// A group that failed discovery may serve versions that were not seen.
	return known && len(kind.Versions) > 0 &&
		!slices.ContainsFunc(c.Unread, func(u snapshot.Unread) bool { return u.Kind == "" && u.Covers(snapshot.Ref{GroupKind: gk}) })
}
