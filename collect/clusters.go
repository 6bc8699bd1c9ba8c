// Package collect turns clusters, dumps, source checkouts and audit logs into a snapshot. It judges nothing.
package collect

import (
	"cmp"
	"context"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/internal/live"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Defaults for ClusterOptions.
const (
	DefaultParallel = 8
	DefaultTimeout  = 5 * time.Minute
	DefaultQPS      = 100
	DefaultPageSize = 500
)

// ClusterOptions say what to read of each cluster, and how gently. The zero value reads everything but Secrets.
type ClusterOptions struct {
	Namespaces     []string
	IncludeSecrets bool
	// Unrelated keeps the objects that have nothing to do with Flux, too.
	Unrelated bool
	// Kind and Name narrow the reading to one object and what its verdicts need. Kind is any name that kubectl takes.
	Kind, Name string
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
func Clusters(ctx context.Context, kubeconfig *Kubeconfig, names []string, options ClusterOptions) (*snapshot.Snapshot, error) {
	if options.Progress == nil {
		options.Progress = func(int, int) {}
	}
	each := live.Options{
		Namespaces: options.Namespaces, IncludeSecrets: options.IncludeSecrets, KeepAll: options.Unrelated,
		Timeout: cmp.Or(options.Timeout, DefaultTimeout), QPS: cmp.Or(options.QPS, DefaultQPS),
		PageSize: cmp.Or(options.PageSize, DefaultPageSize), UserAgent: cmp.Or(options.UserAgent, "fluxaudit"),
		Console:  live.Console{Errors: cmp.Or(options.Stderr, io.Discard)},
		Progress: func(objects int) { options.Progress(objects, 0) },
	}
	if len(names) == 1 {
		each.Console.Input = options.Terminal
	}
	if options.Name != "" {
		each.Focus = &live.Focus{Kind: options.Kind, Name: options.Name, AllAppliers: len(names) > 1}
	}
	snap := &snapshot.Snapshot{TakenAt: time.Now().UTC().Truncate(time.Second), Contexts: make([]*snapshot.Context, len(names))}
	var pool snapshot.Pool
	var group errgroup.Group
	group.SetLimit(cmp.Or(options.Parallel, DefaultParallel))
	for i, name := range names {
		group.Go(func() error {
			if config, err := kubeconfig.restConfig(name); err != nil {
				snap.Contexts[i] = &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: err.Error()}
			} else {
				snap.Contexts[i] = live.Read(ctx, name, kubeconfig.config.Contexts[name].AuthInfo, config, &pool, each)
				snap.Contexts[i].InCluster = kubeconfig.given != nil && kubeconfig.given.inCluster
				snap.Contexts[i].Unrelated = options.Unrelated
			}
			options.Progress(0, 1)
			return ctx.Err()
		})
	}
	return snap, group.Wait()
}
