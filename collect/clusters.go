// Package collect turns clusters, dumps, source checkouts and audit logs into a snapshot. It judges nothing.
package collect

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/collect/internal/helmrelease"
	"github.com/fluxaudit/fluxaudit/collect/internal/live"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/kubeconfig"
)

// Kubeconfig is the set of contexts that can be read. Its method Contexts returns their names.
type Kubeconfig = kubeconfig.Config

// KubeconfigOf returns a Kubeconfig with a context for each configuration, by name.
func KubeconfigOf(configs map[string]*rest.Config) *Kubeconfig { return kubeconfig.Of(configs) }

// ClusterOptions say what to read of each cluster, and how gently. The zero value reads everything but Secrets.
type ClusterOptions struct {
	Namespaces     []string
	IncludeSecrets bool
	// Unrelated keeps the objects that have nothing to do with Flux, too.
	Unrelated bool
	Values    ValueOptions
	// TryHelmReleases reads the stored releases that the credentials may list. One that cannot be read is no gap.
	TryHelmReleases bool
	// Artifacts lets AddSources and Propose fetch each source's artifact from its cluster. It implies Values.ForSources.
	Artifacts bool
	// Kind and Name narrow the reading to one object and what its verdicts need. Kind is any name that kubectl takes.
	Kind, Name string
	// Applied widens that, for an applier, to the objects that it applies.
	Applied bool
	// Parallel bounds the contexts read at once. Timeout and QPS hold for each of them.
	Parallel  int
	Timeout   time.Duration
	QPS       float64
	PageSize  int
	UserAgent string
	// Terminal, if set, is where a lone context's credential plugin may read an answer. Plugins write to Stderr.
	Terminal io.Reader
	Stderr   io.Writer
	// Progress, if set, is told of each batch of objects and of each finished context, from any goroutine.
	Progress func(objects, contexts int)
}

// Clusters reads the named contexts. A context that fails is recorded as such; the error is only ever ctx's.
func Clusters(ctx context.Context, from *Kubeconfig, names []string, options ClusterOptions) (*snapshot.Snapshot, error) {
	if options.Progress == nil {
		options.Progress = func(int, int) {}
	}
	options.Values.ForSources = options.Values.ForSources || options.Artifacts
	each := options.forEach(names)
	each.InCluster = kubeconfig.IsInCluster(from)
	snap := &snapshot.Snapshot{TakenAt: time.Now().UTC().Truncate(time.Second), Contexts: make([]*snapshot.Context, len(names))}
	sessions := make([]*live.Session, len(names))
	var pool snapshot.Pool
	var group errgroup.Group
	group.SetLimit(cmp.Or(options.Parallel, inputs.DefaultParallel))
	for i, name := range names {
		group.Go(func() error {
			defer options.Progress(0, 1)
			snap.Contexts[i], sessions[i] = options.read(ctx, from, name, &pool, each)
			return nil
		})
	}
	_ = group.Wait() // No task fails.
	// Only now is it known which cluster a hub's release is in.
	remote := options.Values.remoteReleases(snap.Contexts)
	for i, cluster := range snap.Contexts {
		group.Go(func() error {
			options.readReleases(ctx, sessions[i], cluster, remote[cluster])
			return nil
		})
	}
	_ = group.Wait()
	options.Values.finish(snap.Contexts)
	return snap, ctx.Err()
}

func (o ClusterOptions) read(ctx context.Context, from *Kubeconfig, name string, pool *snapshot.Pool, each live.Options,
) (*snapshot.Context, *live.Session) {
	config, err := kubeconfig.RESTConfig(from, name)
	if err != nil {
		return &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: err.Error()}, nil
	}
	cluster, session := live.Read(ctx, name, kubeconfig.UserOf(from, name), config, pool, each)
	cluster.InCluster, cluster.Unrelated = each.InCluster, o.Unrelated
	if o.Artifacts && cluster.Failure == "" {
		cluster.OpenArtifact = session.OpenArtifact
	}
	o.readReleases(ctx, session, cluster, releasesIn(cluster, false))
	return cluster, session
}

func (o ClusterOptions) forEach(names []string) live.Options {
	each := live.Options{
		Namespaces: o.Namespaces, IncludeSecrets: o.IncludeSecrets, KeepAll: o.Unrelated, ForSources: o.Values.ForSources,
		KeepsContent: o.Values.keepsContent(o.Values.HelmReleases || o.TryHelmReleases),
		Timeout:      cmp.Or(o.Timeout, inputs.DefaultTimeout), QPS: cmp.Or(o.QPS, inputs.DefaultQPS),
		PageSize: cmp.Or(o.PageSize, inputs.DefaultPageSize), UserAgent: cmp.Or(o.UserAgent, "fluxaudit"),
		Console:  live.Console{Errors: cmp.Or(o.Stderr, io.Discard)},
		Progress: func(objects int) { o.Progress(objects, 0) },
	}
	if len(names) == 1 {
		each.Console.Input = o.Terminal
	}
	if o.Name != "" {
		each.Focus = &live.Focus{Kind: o.Kind, Name: o.Name, AllAppliers: len(names) > 1, Applied: o.Applied}
	}
	return each
}

// readReleases builds HelmReleases from what the cluster that they apply to stores.
// One that was only tried for, and is not had, is left with no build, so that its chart can give one.
func (o ClusterOptions) readReleases(ctx context.Context, session *live.Session, target *snapshot.Context, releases []*snapshot.Object) {
	if len(releases) == 0 || !o.Values.HelmReleases && !o.TryHelmReleases {
		return
	}
	store, unread := session.ReadReleases(ctx, releases)
	o.Values.addReleases(ctx, releases, target, store, func(id helmrelease.ID) string {
		_, reason := unread(id)
		return reason
	})
	withObjects := sync.OnceValue(func() map[snapshot.Ref]bool { return releasesWithObjects(target) })
	for _, release := range releases {
		spec := release.Detail.Applier
		cause, reason := unread(helmrelease.IDOf(release))
		if store == nil && !o.Values.HelmReleases && spec.Helm.Storage != nil && withObjects()[release.Ref()] {
			spec.Helm.Storage = nil // With no release in any Secret, Helm may store them elsewhere, and no one need have deleted this one.
		}
		switch {
		case o.Values.HelmReleases || spec.Build != nil && spec.Build.Failure == "":
			continue
		case spec.Build != nil:
			cause, reason, spec.Build = snapshot.Malformed, spec.Build.Failure, nil
		case reason == "":
			cause, reason = snapshot.Failed, "there is no Secret of the revision that Flux made"
		}
		target.Missed = append(target.Missed, snapshot.Missed{Evidence: snapshot.StoredRelease, Of: release.Ref(), Cause: cause, Reason: reason})
	}
	slices.SortStableFunc(target.Missed, func(a, b snapshot.Missed) int { return a.Of.Compare(b.Of) })
}

func releasesWithObjects(target *snapshot.Context) map[snapshot.Ref]bool {
	owners := map[snapshot.Ref]bool{}
	for _, object := range target.Objects {
		if owner, isNamed := snapshot.HelmRelease.NamedBy(object.Labels); isNamed && object.Kind != "HelmChart" {
			owners[owner] = true
		}
	}
	return owners
}
