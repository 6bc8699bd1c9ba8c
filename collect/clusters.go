// Package collect turns clusters, dumps, source checkouts and audit logs into a snapshot. It judges nothing.
package collect

import (
	"cmp"
	"context"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/collect/internal/live"
	"github.com/fluxaudit/fluxaudit/collect/internal/secrecy"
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
	each := live.Options{
		Namespaces: options.Namespaces, IncludeSecrets: options.IncludeSecrets, KeepAll: options.Unrelated, ForSources: options.Values.ForSources,
		KeepsContent: options.Values.keepsContent(options.Values.HelmReleases),
		Timeout:      cmp.Or(options.Timeout, inputs.DefaultTimeout), QPS: cmp.Or(options.QPS, inputs.DefaultQPS),
		PageSize: cmp.Or(options.PageSize, inputs.DefaultPageSize), UserAgent: cmp.Or(options.UserAgent, "fluxaudit"),
		Console:  live.Console{Errors: cmp.Or(options.Stderr, io.Discard)},
		Progress: func(objects int) { options.Progress(objects, 0) },
	}
	if len(names) == 1 {
		each.Console.Input = options.Terminal
	}
	if options.Name != "" {
		each.Focus = &live.Focus{Kind: options.Kind, Name: options.Name, AllAppliers: len(names) > 1, Applied: options.Applied}
	}
	snap := &snapshot.Snapshot{TakenAt: time.Now().UTC().Truncate(time.Second), Contexts: make([]*snapshot.Context, len(names))}
	sessions := make([]*live.Session, len(names))
	addReleases := func(i int, releases []*snapshot.Object) {
		if options.Values.HelmReleases && len(releases) > 0 {
			store, unread := sessions[i].ReadReleases(ctx, releases)
			options.Values.addReleases(ctx, releases, snap.Contexts[i], store, unread)
		}
	}
	var pool snapshot.Pool
	var group errgroup.Group
	group.SetLimit(cmp.Or(options.Parallel, inputs.DefaultParallel))
	for i, name := range names {
		group.Go(func() error {
			if config, err := kubeconfig.RESTConfig(from, name); err != nil {
				snap.Contexts[i] = &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: err.Error()}
			} else {
				snap.Contexts[i], sessions[i] = live.Read(ctx, name, kubeconfig.UserOf(from, name), config, &pool, each)
				snap.Contexts[i].InCluster = kubeconfig.IsInCluster(from)
				snap.Contexts[i].Unrelated = options.Unrelated
				addReleases(i, releasesIn(snap.Contexts[i], false))
			}
			options.Progress(0, 1)
			return nil
		})
	}
	_ = group.Wait() // No task fails.
	// Only now is it known which cluster a hub's release is in.
	remote := options.Values.remoteReleases(snap.Contexts)
	for i, context := range snap.Contexts {
		group.Go(func() error {
			addReleases(i, remote[context])
			return nil
		})
	}
	_ = group.Wait()
	options.Values.dropReleaseContent(snap.Contexts)
	secrecy.Withhold(snap.Contexts)
	return snap, ctx.Err()
}
