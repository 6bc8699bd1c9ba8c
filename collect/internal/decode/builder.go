package decode

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
)

// Builder puts decoded items together into a context. It is safe for concurrent use.
type Builder struct {
	mu sync.Mutex
	// objects are by namespace, since many short lists sort faster than one long one.
	objects map[string][]versioned
	unread  []snapshot.Unread
	extras  []Item
	// Releases holds those that were among the items.
	Releases helmrelease.Store
	newest   snapshot.Time
}

type versioned struct {
	*snapshot.Object
	resourceVersion uint64
	newest          snapshot.Time
	position        int64
	uid             uint64
}

// compare orders by identity, and copies of one object with the one to keep first.
func (x versioned) compare(y versioned) int {
	if order := x.Ref().Compare(y.Ref()); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(y.resourceVersion, x.resourceVersion), cmp.Compare(y.newest, x.newest), cmp.Compare(y.position, x.position))
}

// Add takes an item. Of two copies of an object the newer is kept, and failing that the one at the later position.
func (b *Builder) Add(item Item, position int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.objects == nil {
		b.objects = map[string][]versioned{}
	}
	b.objects[item.Object.Namespace] = append(b.objects[item.Object.Namespace],
		versioned{item.Object, item.ResourceVersion, item.Newest, position, item.uid})
	b.newest = max(b.newest, item.Newest)
	if item.Release != nil {
		b.Releases.Add(item.Release)
	}
	if item.clusterUID != "" || item.defines != nil {
		b.extras = append(b.extras, item)
	}
	for _, problem := range item.Problems {
		b.unread = append(b.unread, Malformed(item.Object, item.Object.Ref().String(), problem))
	}
}

// Malformed describes something that could not be decoded; object is what was learnt of it, if anything.
func Malformed(object *snapshot.Object, where, reason string) snapshot.Unread {
	unread := snapshot.Unread{Resource: where, Cause: snapshot.Malformed, Reason: reason}
	if object != nil {
		unread.GroupKind = object.GroupKind
		unread.Namespace = object.Namespace
		unread.Name = object.Name
	}
	return unread
}

// Miss records a part that could not be read.
func (b *Builder) Miss(unread snapshot.Unread) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unread = append(b.unread, unread)
}

// Newest returns the latest timestamp on any item.
func (b *Builder) Newest() snapshot.Time { return b.newest }

// Finish fills the context with the items.
func (b *Builder) Finish(context *snapshot.Context) {
	mirrors, byUID := map[*snapshot.Object]*snapshot.Object{}, map[uint64]*snapshot.Object{}
	namespaces := slices.Sorted(maps.Keys(b.objects))
	parallel.All(namespaces, func(_ int, namespace string) { slices.SortFunc(b.objects[namespace], versioned.compare) })
	for _, namespace := range namespaces {
		clear(byUID)
		copies := b.objects[namespace]
		for i, object := range copies {
			if i > 0 && object.Ref() == copies[i-1].Ref() {
				continue
			}
			context.Objects = append(context.Objects, object.Object)
			if twin := byUID[object.uid]; twin != nil && isMirror(object.Object, twin) {
				mirrors[object.Object] = twin
			} else if object.uid != 0 {
				byUID[object.uid] = object.Object
			}
		}
	}
	b.objects = nil
	dropMirrors(context, mirrors)
	b.finishExtras(context)
	slices.SortFunc(b.unread, func(x, y snapshot.Unread) int {
		return cmp.Or(strings.Compare(x.Resource, y.Resource), strings.Compare(x.Namespace, y.Namespace), strings.Compare(x.Reason, y.Reason))
	})
	context.Unread = slices.CompactFunc(b.unread, func(x, y snapshot.Unread) bool {
		return x.Resource == y.Resource && x.Namespace == y.Namespace && x.Reason == y.Reason
	})
}

func (b *Builder) finishExtras(context *snapshot.Context) {
	kept := slices.DeleteFunc(b.extras, func(item Item) bool { return context.Find(item.Object.Ref()) != item.Object })
	slices.SortFunc(kept, func(x, y Item) int { return x.Object.Ref().Compare(y.Object.Ref()) })
	for _, item := range kept {
		context.ClusterUID = cmp.Or(item.clusterUID, context.ClusterUID)
		if item.defines != nil {
			define(context, *item.defines)
		}
	}
}

// define adds a definition's kind. If discovery has told of the kind, only its storage version is new.
func define(context *snapshot.Context, kind snapshot.Kind) {
	if i := slices.IndexFunc(context.Kinds, func(k snapshot.Kind) bool { return k.GroupKind == kind.GroupKind }); i >= 0 {
		context.Kinds[i].Stored = kind.Stored
	} else if context.Origin == snapshot.Dump {
		context.Kinds = append(context.Kinds, kind)
	}
}

// Defines returns the kind that a CustomResourceDefinition defines, or nil.
func (item Item) Defines() *snapshot.Kind { return item.defines }
