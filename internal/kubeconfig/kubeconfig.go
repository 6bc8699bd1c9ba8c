// Package kubeconfig holds the contexts that can be read, and says what is wrong with one without quoting it.
package kubeconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Config is the set of contexts that can be read.
type Config struct {
	config *clientcmdapi.Config
	// given is nil if the contexts come from files. inCluster is set if it is a pod's own cluster.
	given     map[string]*rest.Config
	inCluster bool
}

// Of returns a Config with a context for each configuration, by name.
func Of(configs map[string]*rest.Config) *Config {
	k := &Config{config: clientcmdapi.NewConfig(), given: maps.Clone(configs)}
	for name := range configs {
		k.config.Contexts[name] = &clientcmdapi.Context{AuthInfo: name}
	}
	return k
}

// Load reads the file, or with an empty path kubectl's usual ones. If those hold no context
// and this is a pod, the one context is the pod's own cluster, under ownName.
func Load(path, ownName string) (*Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // Migration would write a file.
	rules.WarnIfAllMissing = false
	config, err := rules.Load()
	switch {
	case err != nil:
		return nil, loadFault(rules)
	case len(config.Contexts) > 0:
		return &Config{config: config}, nil
	case path != "":
		return nil, fmt.Errorf("kubeconfig %s has no contexts", path)
	}
	own, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("no kubeconfig was found and this is not a pod: give " + inputs.Kubeconfig)
	} else if err != nil {
		return nil, errors.New("the pod's service account token cannot be read: " + redact.Error(err))
	}
	k := Of(map[string]*rest.Config{ownName: own})
	k.config.CurrentContext, k.inCluster = ownName, true
	return k, nil
}

// Contexts returns the contexts' names, sorted.
func (k *Config) Contexts() []string { return slices.Sorted(maps.Keys(k.config.Contexts)) }

// Current returns the name of the current context, which may be empty.
func (k *Config) Current() string { return k.config.CurrentContext }

// IsInCluster reports whether the one context is the pod's own cluster.
func IsInCluster(k *Config) bool { return k.inCluster }

// UserOf returns the name of a context's user. The context must be there.
func UserOf(k *Config, name string) string { return k.config.Contexts[name].AuthInfo }

// RESTConfig returns how to reach a context's cluster.
func RESTConfig(k *Config, name string) (*rest.Config, error) {
	context := k.config.Contexts[name]
	switch {
	case context == nil:
		return nil, fmt.Errorf("kubeconfig: there is no context %q", name)
	case k.given != nil:
		return k.given[name], nil
	case k.config.Clusters[context.Cluster] == nil:
		return nil, fmt.Errorf("kubeconfig %s: its cluster %q is not defined", context.LocationOfOrigin, context.Cluster)
	}
	// With no access to the files, nothing can be written back to them.
	config, err := clientcmd.NewNonInteractiveClientConfig(*k.config.DeepCopy(), name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, contextFault(k.config, context, err)
	}
	return config, nil
}
