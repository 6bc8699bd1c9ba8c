package snapshot

// ApplierKind describes one kind of Flux object that applies others.
type ApplierKind struct {
	GroupKind
	// Manager is the field manager it applies under, which is also its controller's name.
	Manager                   string
	NameLabel, NamespaceLabel string
}

// The kinds of applier.
var (
	Kustomization = applierKind("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomize-controller", "kustomize.toolkit.fluxcd.io")
	HelmRelease   = applierKind("helm.toolkit.fluxcd.io", "HelmRelease", "helm-controller", "helm.toolkit.fluxcd.io")
	ResourceSet   = applierKind("fluxcd.controlplane.io", "ResourceSet", "flux-operator", "resourceset.fluxcd.controlplane.io")
	FluxInstance  = applierKind("fluxcd.controlplane.io", "FluxInstance", "flux-operator", "fluxcd.controlplane.io")

	ApplierKinds = []*ApplierKind{Kustomization, HelmRelease, ResourceSet, FluxInstance}
)

func applierKind(group, kind, manager, labelDomain string) *ApplierKind {
	return &ApplierKind{GroupKind{group, kind}, manager, labelDomain + "/name", labelDomain + "/namespace"}
}

// ApplierKindOf returns the ApplierKind of that kind, or nil if it applies nothing.
func ApplierKindOf(gk GroupKind) *ApplierKind {
	for _, kind := range ApplierKinds {
		if kind.GroupKind == gk {
			return kind
		}
	}
	return nil
}

// NamedBy returns the applier of this kind that an object's owner labels name.
func (k *ApplierKind) NamedBy(labels Pairs) (Ref, bool) {
	name := labels.Get(k.NameLabel)
	return Ref{k.GroupKind, labels.Get(k.NamespaceLabel), name}, name != ""
}

// IsApplierManager reports whether one of Flux's appliers writes under that manager name.
func IsApplierManager(manager string) bool {
	for _, kind := range ApplierKinds {
		if kind.Manager == manager {
			return true
		}
	}
	return false
}
