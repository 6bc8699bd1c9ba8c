package collect

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fluxaudit/fluxaudit/collect/internal/kubeconfig"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Kubeconfig is the set of contexts that can be read.
type Kubeconfig struct {
	config *clientcmdapi.Config
	// given is nil if the contexts come from files.
	given *givenConfigs
}

// givenConfigs are a program's, or a pod's for its own cluster.
type givenConfigs struct {
	byName    map[string]*rest.Config
	inCluster bool
}

// KubeconfigOf returns a Kubeconfig with a context for each configuration, by name.
func KubeconfigOf(configs map[string]*rest.Config) *Kubeconfig {
	k := &Kubeconfig{config: clientcmdapi.NewConfig(), given: &givenConfigs{byName: maps.Clone(configs)}}
	for name := range configs {
		k.config.Contexts[name] = &clientcmdapi.Context{AuthInfo: name}
	}
	return k
}

// LoadKubeconfig reads the file, or with an empty path kubectl's usual ones. If those hold no context
// and this is a pod, the one context is the pod's own cluster, under ownName.
func LoadKubeconfig(path, ownName string) (*Kubeconfig, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // Migration would write a file.
	rules.WarnIfAllMissing = false
	config, err := rules.Load()
	switch {
	case err != nil:
		return nil, kubeconfig.Fault(rules)
	case len(config.Contexts) > 0:
		return &Kubeconfig{config: config}, nil
	case path != "":
		return nil, fmt.Errorf("kubeconfig %s has no contexts", path)
	}
	own, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("no kubeconfig was found and this is not a pod: give " + inputs.Kubeconfig)
	} else if err != nil {
		return nil, errors.New("the pod's service account token cannot be read: " + redact.Error(err))
	}
	k := KubeconfigOf(map[string]*rest.Config{ownName: own})
	k.config.CurrentContext, k.given.inCluster = ownName, true
	return k, nil
}

// Contexts returns the contexts' names, sorted.
func (k *Kubeconfig) Contexts() []string { return slices.Sorted(maps.Keys(k.config.Contexts)) }

// Current returns the name of the current context, which may be empty.
func (k *Kubeconfig) Current() string { return k.config.CurrentContext }

func (k *Kubeconfig) restConfig(name string) (*rest.Config, error) {
	context := k.config.Contexts[name]
	switch {
	case context == nil:
		return nil, fmt.Errorf("kubeconfig: there is no context %q", name)
	case k.given != nil:
		return k.given.byName[name], nil
	case k.config.Clusters[context.Cluster] == nil:
		return nil, fmt.Errorf("kubeconfig %s: its cluster %q is not defined", context.LocationOfOrigin, context.Cluster)
	}
	// With no access to the files, nothing can be written back to them.
	config, err := clientcmd.NewNonInteractiveClientConfig(*k.config.DeepCopy(), name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, kubeconfig.ContextFault(k.config, context, err)
	}
	return config, nil
}
