package live

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// Session is a connection to a cluster that has been read.
type Session struct {
	options Options
	client  *client
	// artifactServers holds an *artifactServer by its endpoint.
	artifactServers sync.Map
}

const (
	// releasesAPage is small, because a release may take a megabyte.
	releasesAPage = 25
	// namesAQuery keeps a request's URL short.
	namesAQuery = 50
)

var secrets = snapshot.Kind{GroupKind: snapshot.GroupKind{Kind: "Secret"}, Plural: "secrets", Versions: []string{"v1"}, Namespaced: true}

// ReadReleases reads each HelmRelease's own release and any later one, and no Secret that is not Helm's.
// unread says why one could not be read, and is empty if the store has all that there is.
func (s *Session) ReadReleases(ctx context.Context, releases []*snapshot.Object,
) (store helmrelease.Store, unread func(helmrelease.ID) (snapshot.Cause, string)) {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	r := &reading{Options: s.options, client: s.client, pool: new(snapshot.Pool)}
	failures := map[string]error{}
	read := func(q query) {
		q.kind, q.whole, q.pageSize = secrets, true, releasesAPage
		result, err := r.list(ctx, q)
		r.mu.Lock()
		defer r.mu.Unlock()
		failures[q.namespace] = cmp.Or(failures[q.namespace], err)
		for _, item := range result.items {
			if item.Release != nil {
				store.Add(item.Release)
			}
		}
	}
	names := map[string][]string{}
	for _, release := range releases {
		id := helmrelease.IDOf(release)
		names[id.Namespace] = append(names[id.Namespace], id.Name)
	}
	var latest, others []query
	for namespace, all := range names {
		for some := range slices.Chunk(all, namesAQuery) {
			latest = append(latest, query{namespace: namespace,
				labelSelector: "owner=helm,status!=superseded,name in (" + strings.Join(some, ",") + ")"})
		}
	}
	inParallel(latest, read)
	// The controller's own release is superseded if someone has made another by hand.
	for _, release := range releases {
		if id := helmrelease.IDOf(release); store.Current(release) == nil && failures[id.Namespace] == nil {
			selector := fmt.Sprintf("owner=helm,name=%s,version>%d", id.Name, max(release.Detail.Applier.Helm.Version-1, 0))
			others = append(others, query{namespace: id.Namespace, labelSelector: selector})
		}
	}
	inParallel(others, read)
	return store, func(id helmrelease.ID) (snapshot.Cause, string) {
		switch err := failures[id.Namespace]; {
		case err == nil:
			return "", ""
		case refusedWith(err, http.StatusForbidden):
			return snapshot.Denied, "access denied (403 Forbidden); in namespace " + id.Namespace + ", " + inputs.SecretsRule
		default:
			return snapshot.Failed, reasonFor(err)
		}
	}
}
