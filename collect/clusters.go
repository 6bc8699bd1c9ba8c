// Package collect turns clusters, dumps, source checkouts and audit logs into a snapshot. It judges nothing.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fluxaudit/fluxaudit/collect/internal/live"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Kubeconfig is the set of contexts that can be read.
type Kubeconfig struct {
	config *clientcmdapi.Config
	// own holds a pod's credentials for its own cluster, when there is no kubeconfig.
	own *rest.Config
}

// LoadKubeconfig reads the file, or with an empty path kubectl's usual ones. If those hold no context
// and this is a pod, the one context is the pod's own cluster, under ownName.
func LoadKubeconfig(path, ownName string) (*Kubeconfig, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil
	rules.WarnIfAllMissing = false // Migration would write a file.
	config, err := rules.Load()
	switch {
	case err != nil:
		return nil, fmt.Errorf("kubeconfig: %w", err)
	case len(config.Contexts) > 0:
		return &Kubeconfig{config: config}, nil
	case path != "":
		return nil, fmt.Errorf("kubeconfig %s has no contexts", path)
	}
	own, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("no kubeconfig was found and this is not a pod: pass --kubeconfig, read a dump with -f, or try " +
			"`fluxaudit report --demo`")
	} else if err != nil {
		return nil, fmt.Errorf("in-cluster credentials: %w", err)
	}
	config.CurrentContext = ownName
	config.Contexts = map[string]*clientcmdapi.Context{ownName: {}}
	return &Kubeconfig{config, own}, nil
}

// Contexts returns the contexts' names, sorted.
func (k *Kubeconfig) Contexts() []string { return slices.Sorted(maps.Keys(k.config.Contexts)) }

// Current returns the name of the current context, which may be empty.
func (k *Kubeconfig) Current() string { return k.config.CurrentContext }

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
	taken := &snapshot.Snapshot{TakenAt: time.Now().UTC().Truncate(time.Second), Contexts: make([]*snapshot.Context, len(names))}
	var pool snapshot.Pool
	var group errgroup.Group
	group.SetLimit(cmp.Or(options.Parallel, DefaultParallel))
	for i, name := range names {
		group.Go(func() error {
			if config, err := kubeconfig.restConfig(name); err != nil {
				taken.Contexts[i] = &snapshot.Context{Name: name, Origin: snapshot.Live, Failure: "kubeconfig: " + err.Error()}
			} else {
				taken.Contexts[i] = live.Read(ctx, name, kubeconfig.config.Contexts[name].AuthInfo, config, &pool, each)
				taken.Contexts[i].InCluster = kubeconfig.own != nil
				taken.Contexts[i].Unrelated = options.Unrelated
			}
			options.Progress(0, 1)
			return ctx.Err()
		})
	}
	return taken, group.Wait()
}

func (k *Kubeconfig) restConfig(name string) (*rest.Config, error) {
	switch {
	case k.config.Contexts[name] == nil:
		return nil, fmt.Errorf("there is no context %q", name)
	case k.own != nil:
		return k.own, nil
	case k.config.Clusters[k.config.Contexts[name].Cluster] == nil:
		return nil, fmt.Errorf("its cluster %q is not defined", k.config.Contexts[name].Cluster)
	}
	// With no access to the files, nothing can be written back to them.
	return clientcmd.NewNonInteractiveClientConfig(*k.config.DeepCopy(), name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}
