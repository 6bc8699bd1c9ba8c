package snapshot

import (
	"slices"
	"strings"
)

// Kind is a kind that the cluster serves.
type Kind struct {
	GroupKind
	Plural     string   `json:"plural"`
	ShortNames []string `json:"shortNames,omitempty"`
	// Versions are the served versions, the preferred one first.
	Versions   []string `json:"versions"`
	Namespaced bool     `json:"namespaced,omitzero"`
	// Stored is the storage version, if the definition was read.
	Stored string `json:"stored,omitempty"`
}

// Resource reads "plural.group", as kubectl and RBAC name the kind.
func (k Kind) Resource() string { return strings.TrimSuffix(k.Plural+"."+k.Group, ".") }

// IsCalled reports whether kubectl would take the word for this kind: its kind, plural or short name,
// in any letter case, with or without a version and group after it.
func (k Kind) IsCalled(word string) bool {
	name, qualifier, qualified := strings.Cut(strings.ToLower(word), ".")
	if version, group, _ := strings.Cut(qualifier, "."); len(version) > 1 && version[0] == 'v' && version[1] >= '0' && version[1] <= '9' {
		qualifier = group
	}
	if qualified && !strings.HasPrefix(k.Group+".", qualifier+".") {
		return false
	}
	return name == strings.ToLower(k.Kind) || name == k.Plural || slices.Contains(k.ShortNames, name) ||
		slices.Contains(usualShortNames[k.Kind], name)
}

// Kind returns what discovery or a definition says of a kind. Failing both, it returns the kind's usual names, and false.
func (c *Context) Kind(gk GroupKind) (Kind, bool) {
	for _, kind := range c.Kinds {
		if kind.GroupKind == gk {
			return kind, true
		}
	}
	return Kind{GroupKind: gk, Plural: usualPlural(strings.ToLower(gk.Kind))}, false
}

func usualPlural(kind string) string {
	switch {
	case kind == "endpoints":
		return kind
	case strings.HasSuffix(kind, "s"), strings.HasSuffix(kind, "x"), strings.HasSuffix(kind, "ch"):
		return kind + "es"
	case strings.HasSuffix(kind, "y") && !strings.HasSuffix(kind, "ay") && !strings.HasSuffix(kind, "ey"):
		return strings.TrimSuffix(kind, "y") + "ies"
	}
	return kind + "s"
}

// usualShortNames serves dumps, which come without discovery.
var usualShortNames = map[string][]string{
	"ConfigMap": {"cm"}, "CronJob": {"cj"}, "CustomResourceDefinition": {"crd", "crds"}, "DaemonSet": {"ds"},
	"Deployment": {"deploy"}, "Endpoints": {"ep"}, "HorizontalPodAutoscaler": {"hpa"}, "Ingress": {"ing"},
	"LimitRange": {"limits"}, "Namespace": {"ns"}, "NetworkPolicy": {"netpol"}, "Node": {"no"},
	"PersistentVolume": {"pv"}, "PersistentVolumeClaim": {"pvc"}, "Pod": {"po"}, "PodDisruptionBudget": {"pdb"},
	"PriorityClass": {"pc"}, "ReplicaSet": {"rs"}, "ReplicationController": {"rc"}, "ResourceQuota": {"quota"},
	"Service": {"svc"}, "ServiceAccount": {"sa"}, "StatefulSet": {"sts"}, "StorageClass": {"sc"},
	"Kustomization": {"ks"}, "HelmRelease": {"hr"}, "GitRepository": {"gitrepo"}, "OCIRepository": {"ocirepo"},
	"HelmRepository": {"helmrepo"}, "HelmChart": {"hc"}, "ImageRepository": {"imgrepo", "imagerepo"},
	"ImagePolicy": {"imgpol", "imagepol"}, "ImageUpdateAutomation": {"iua", "imgupd", "imgauto"},
	"ArtifactGenerator": {"ag"}, "ResourceSet": {"rset"}, "ResourceSetInputProvider": {"rsip"}, "ScaledObject": {"so"},
}
