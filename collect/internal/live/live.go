// Package live reads one cluster through its API server.
package live

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// listsAtOnce bounds the requests that one server has open.
const listsAtOnce = 8

// Options say what to read and how gently. Every field that is not a list or a switch must be set.
type Options struct {
	Namespaces     []string
	IncludeSecrets bool
	// KeepAll keeps the objects that have nothing to do with Flux, too.
	KeepAll bool
	// KeepsContent picks the objects whose values will be compared.
	KeepsContent func(*snapshot.Object) bool
	// ForSources also reads what the desired state is made from, and keeps the content of objects that a commit may be held back from.
	ForSources bool
	// InCluster is set if this runs in the cluster, and so can reach its Services.
	InCluster bool
	// Focus, if set, narrows the reading to one object and what its verdicts need.
	Focus     *Focus
	Timeout   time.Duration
	QPS       float64
	PageSize  int
	UserAgent string
	Console   Console
	// Progress is told of each batch of objects, from any goroutine.
	Progress func(objects int)
}

// reading is the state of one cluster while it is read.
type reading struct {
	Options
	pool    *snapshot.Pool
	client  *client
	context *snapshot.Context
	builder decode.Builder

	mu    sync.Mutex
	items []decode.Item
	// inventories, if set, waits for the appliers and returns what they list.
	inventories func() inventories
	// omitted counts, by list, the objects that were not kept.
	omitted map[listOf]*omission
	// appliersVersion is the earliest resourceVersion at which appliers were listed.
	appliersVersion uint64
	lists           int
	failure         error
}

// Read returns the cluster's context, in which whatever goes wrong is recorded, and a session in which more can be read.
func Read(ctx context.Context, name, user string, config *rest.Config, pool *snapshot.Pool, options Options) (*snapshot.Context, *Session) {
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	r := &reading{Options: options, pool: pool, context: &snapshot.Context{Name: name, Origin: snapshot.Live}, omitted: map[listOf]*omission{}}
	r.context.Server = redact.URL(config.Host)
	if err := r.read(ctx, rest.CopyConfig(config), user); err != nil {
		r.context.Failure = reasonFor(err)
	}
	return r.context, &Session{options: options, client: r.client}
}

func (r *reading) read(ctx context.Context, config *rest.Config, user string) (err error) {
	if r.client, err = newClient(ctx, config, r.Options); err != nil {
		return err
	}
	r.context.Reader = identity(r.client.config, user)
	began := time.Now().Unix()
	kinds, unread, err := r.client.discover(ctx)
	if err != nil {
		return err
	}
	if serverTime := r.client.transport.firstDate.Load(); serverTime != 0 {
		began = serverTime // Entries are stamped by the server's clock, so ours would not compare.
	}
	r.context.ReadAt = snapshot.Time(began).UTC()
	r.context.Kinds = kinds
	r.context.Whole = true
	r.context.Namespaces = r.Namespaces
	for _, group := range unread {
		r.builder.Miss(group)
	}
	var reads sync.WaitGroup
	reads.Go(func() { r.readClusterUID(ctx) })
	if r.Focus != nil {
		r.readFocus(ctx)
		r.context.Focus = r.focusedAppliers()
	} else {
		r.readAll(ctx)
		r.readDefinitionsOfStaleKinds(ctx)
		r.readHandMadeOnSpokes(ctx)

	}
	if r.ForSources {
		reads.Go(func() { r.readVersion(ctx) })
		r.readInputs(ctx)
		r.keepHeldBackContent()
	}
	r.readValues(ctx)
	reads.Wait()
	if r.lists == 0 && r.failure != nil {
		if refusedWith(r.failure, http.StatusForbidden) {
			return failure("every list was denied (403 Forbidden); grant get and list, or name " + inputs.Namespaces)
		}
		return r.failure
	}
	r.finish()
	return nil
}

// keepHeldBackContent widens KeepsContent, now that the appliers and their sources are read.
func (r *reading) keepHeldBackContent() {
	fluxObjects, changed := map[snapshot.Ref]*snapshot.Object{}, r.KeepsContent
	for i := range r.items {
		if object := r.items[i].Object; object.IsFlux() {
			fluxObjects[object.Ref()] = object
		}
	}
	find := func(ref snapshot.Ref) *snapshot.Object { return fluxObjects[ref] }
	r.KeepsContent = func(object *snapshot.Object) bool {
		ref, _ := snapshot.Kustomization.NamedBy(object.Labels)
		return changed(object) || find(ref) != nil && decode.MayBeHeldBack(find(ref), snapshot.Metadata{}, object, find)
	}
}

// readClusterUID leaves the UID empty if it may not be read: the server's address identifies the cluster then.
func (r *reading) readClusterUID(ctx context.Context) {
	var namespace struct {
		Metadata struct {
			UID string `json:"uid"`
		} `json:"metadata"`
	}
	if r.client.getJSON(ctx, "api/v1/namespaces/kube-system", nil, &namespace) == nil {
		r.context.ClusterUID = namespace.Metadata.UID
	}
}

// take runs a query and keeps what it returned, even if it then failed.
func (r *reading) take(ctx context.Context, q query) ([]decode.Item, error) {
	result, err := r.list(ctx, q)
	r.keep(q, result, err)
	return result.items, err
}

func (r *reading) keep(q query, result listing, err error) {
	for _, malformed := range result.malformed {
		r.builder.Miss(malformed)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, result.items...)
	maps.Copy(r.omitted, result.omitted)
	if err == nil {
		r.lists++
	} else if r.failure == nil {
		r.failure = err
	}
	if snapshot.ApplierKindOf(q.kind.GroupKind) != nil && result.version != 0 && (r.appliersVersion == 0 || result.version < r.appliersVersion) {
		r.appliersVersion = result.version
	}
}

// require runs a query and records its failure.
func (r *reading) require(ctx context.Context, q query) []decode.Item {
	items, err := r.take(ctx, q)
	if err != nil {
		r.builder.Miss(unreadFor(q, err))
	}
	return items
}

func unreadFor(q query, err error) snapshot.Unread {
	unread := snapshot.Unread{
		GroupKind: q.kind.GroupKind, Resource: q.kind.Resource(), Namespace: q.namespace, Name: q.name, Cause: snapshot.Failed,
		Reason: reasonFor(err),
	}
	switch {
	case refusedWith(err, http.StatusForbidden):
		unread.Cause, unread.Reason = snapshot.Denied, "access denied (403 Forbidden)"
	case refusedWith(err, http.StatusNotFound):
		unread.Reason = "discovery lists it but the server does not serve it (404 Not Found); it may have been deleted during the run"
	}
	return unread
}

func inParallel[T any](values []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(listsAtOnce)
	for _, value := range values {
		group.Go(func() error {
			do(value)
			return nil
		})
	}
	_ = group.Wait() // No task fails.
}
