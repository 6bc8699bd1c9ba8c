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

// SourceGroup is the API group of Flux's sources.
const SourceGroup = "source.toolkit.fluxcd.io"

// The controllers that fetch sources.
const (
	SourceController = "source-controller"
	SourceWatcher    = "source-watcher"
)

// IsSource reports whether objects of the kind fetch or make artifacts.
func (gk GroupKind) IsSource() bool {
	return gk.Group == SourceGroup || gk.Group == "source.extensions.fluxcd.io"
}

// Upstream returns the sources that an applier or a source reads directly.
func (o *Object) Upstream() (sources []Ref) {
	detail := o.Details()
	if applier := detail.Applier; applier != nil && applier.Source != nil {
		sources = append(sources, *applier.Source)
	} else if applier != nil && len(applier.Inputs) > 0 && applier.Inputs[0].IsSource() {
		from := applier.Inputs[0]
		sources = append(sources, from)
		if applier.Path != "" { // The controller makes a HelmChart for it, beside that source.
			sources = append(sources, Ref{GroupKind{SourceGroup, "HelmChart"}, from.Namespace, o.Namespace + "-" + o.Name})
		}
	}
	if detail.Fetch != nil && detail.Fetch.From != nil {
		sources = append(sources, *detail.Fetch.From)
	}
	if detail.Source == nil {
		return sources
	}
	for _, include := range detail.Source.Includes {
		sources = append(sources, Ref{o.GroupKind, o.Namespace, include.Repository})
	}
	for _, artifact := range detail.Source.Generates {
		for _, step := range artifact.Copies {
			sources = append(sources, step.Source)
		}
	}
	return sources
}
