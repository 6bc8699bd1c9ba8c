package chart

import (
	"cmp"
	"slices"
	"strconv"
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
	// MayHaveChanged is for a release that was made earlier. What depends on a recent version, or on a group that is not built in, is unknown.
	MayHaveChanged bool
}

// assumedVersion stands for a version that is not known.
const assumedVersion = "v1.34.0"

// capabilities has the fields of Helm's.
type capabilities struct {
	KubeVersion *common.KubeVersion
	APIVersions any
	HelmVersion any
}

// withOtherGroups are APIs beside which every group that is not built in is served.
type withOtherGroups []string

// Has is what templates call.
func (a withOtherGroups) Has(api string) bool { return !isBuiltIn(api) || slices.Contains(a, api) }

// withOppositeGroups are APIs in which each group that is not built in is served only if it is not listed.
type withOppositeGroups []string

// Has is what templates call.
func (a withOppositeGroups) Has(api string) bool { return isBuiltIn(api) == slices.Contains(a, api) }

func isBuiltIn(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	return group == "v1" || scheme.Scheme.IsGroupRegistered(group) || stableAPIs().Has(api)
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

func (c Cluster) isKnown() bool { return c.AllAPIs && !c.MayHaveChanged }

func (c Cluster) capabilities(isSecond bool) capabilities {
	apis := c.APIs
	if !c.AllAPIs {
		apis = slices.Concat(apis, stableAPIs())
	}
	all := capabilities{KubeVersion: c.kubeVersion(), APIVersions: common.VersionSet(apis), HelmVersion: common.DefaultCapabilities.HelmVersion}
	switch {
	case isSecond && c.MayHaveChanged:
		const minorVersionsBack = 5
		minor, _ := strconv.Atoi(all.KubeVersion.Minor) // Helm has made it from a number.
		all.KubeVersion = Cluster{Version: "v1." + strconv.Itoa(minor-minorVersionsBack) + ".0"}.kubeVersion()
		all.APIVersions = withOppositeGroups(apis)
	case isSecond && !c.AllAPIs:
		all.APIVersions = withOtherGroups(apis)
	}
	return all
}
