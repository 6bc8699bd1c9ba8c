package chart

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/client-go/kubernetes/scheme"
)

// Cluster is what templates are told of the cluster. The zero value is one of which nothing is known.
type Cluster struct {
	// Version is the server's, such as v1.34.3.
	Version string
	// APIs are those that it is known to serve, each as GROUP/VERSION and as GROUP/VERSION/KIND.
	APIs []string
	// AllAPIs is set if it serves no others. If not, Kubernetes' stable APIs are taken as served, and what depends on any other group is unknown.
	AllAPIs bool
}

// assumedVersion stands for a version that is not known.
const assumedVersion = "v1.34.0"

// capabilities has the fields of Helm's, with APIs that can note a question to which the answer is not known.
type capabilities struct {
	KubeVersion *common.KubeVersion
	APIVersions any
	HelmVersion any
}

type partialAPIs struct {
	known common.VersionSet
	pass  *pass
}

// Has is what templates call.
func (a partialAPIs) Has(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	if a.known.Has(api) || stableAPIs().Has(api) {
		return true
	}
	return !scheme.Scheme.IsGroupRegistered(group) && group != "v1" && either(a.pass, false, true)
}

var stableAPIs = sync.OnceValue(func() common.VersionSet {
	apis := []string{"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1",
		"apiregistration.k8s.io/v1/APIService"}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if strings.Trim(kind.Version, "v0123456789") == "" {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
})

func (c Cluster) kubeVersion() *common.KubeVersion {
	version, err := common.ParseKubeVersion(cmp.Or(c.Version, assumedVersion))
	if err != nil {
		return Cluster{}.kubeVersion()
	}
	return version
}

func (c Cluster) capabilities(p *pass) capabilities {
	all := capabilities{KubeVersion: c.kubeVersion(), APIVersions: common.VersionSet(c.APIs), HelmVersion: common.DefaultCapabilities.HelmVersion}
	if !c.AllAPIs {
		all.APIVersions = partialAPIs{c.APIs, p}
	}
	return all
}
