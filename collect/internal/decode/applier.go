package decode

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	ReadyExpr string `json:"readyExpr"`
}

type helmAction struct {
	Force    bool   `json:"force"`
	CRDs     string `json:"crds"`
	Strategy struct {
		Name          string `json:"name"`
		RetryInterval string `json:"retryInterval"`
	} `json:"strategy"`
}

// applierSpec is the union of the four appliers' specs, as far as they are read.
type applierSpec struct {
	buildspec.Spec
	Suspend        bool                  `json:"suspend"`
	Interval       string                `json:"interval"`
	RetryInterval  string                `json:"retryInterval"`
	Path           string                `json:"path"`
	Prune          bool                  `json:"prune"`
	SourceRef      reference             `json:"sourceRef"`
	KubeConfig     *struct{}             `json:"kubeConfig"`
	DependsOn      []reference           `json:"dependsOn"`
	Ignore         []snapshot.IgnoreRule `json:"ignore"`
	CommonMetadata *struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
	Chart struct {
		Spec struct {
			Chart string `json:"chart"`
		} `json:"spec"`
	} `json:"chart"`
	DriftDetection struct {
		Mode   string                `json:"mode"`
		Ignore []snapshot.IgnoreRule `json:"ignore"`
	} `json:"driftDetection"`
	Install helmAction `json:"install"`
	Upgrade helmAction `json:"upgrade"`
}

func (d *Decoder) readApplier(item *Item, p *parts) error {
	object := item.Object
	spec := &d.spec
	*spec = (applierSpec{})
	if p.spec != nil {
		if err := json.Unmarshal(p.spec, spec, lenient); err != nil {
			return err
		}
	}
	if spec.Suspend {
		object.Flags |= snapshot.Suspended
	}
	applier := &snapshot.Applier{
		Interval: d.pool.String(spec.Interval), RetryInterval: spec.RetryInterval, Path: spec.Path,
		Remote: spec.KubeConfig != nil, Prune: spec.Prune, Ignore: spec.Ignore,
	}
	detailOf(object).Applier = applier
	if common := spec.CommonMetadata; common != nil {
		applier.Common = new(Metadata(object.GroupKind, common.Labels, common.Annotations))
	}
	for _, on := range spec.DependsOn {
		// A dependency with its own test of readiness, or on any kind as the operator allows, is left to the Ready reason.
		if on.ReadyExpr == "" && on.Kind == "" {
			applier.DependsOn = append(applier.DependsOn,
				snapshot.Ref{GroupKind: object.GroupKind, Namespace: cmp.Or(on.Namespace, object.Namespace), Name: on.Name})
		}
	}
	latest, err := d.readStatus(p.status, item, applier)
	if err != nil {
		return err
	}
	switch object.GroupKind {
	case snapshot.Kustomization.GroupKind:
		source := snapshot.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: d.pool.String(spec.SourceRef.Kind)}
		applier.Source = &snapshot.Ref{GroupKind: source, Namespace: cmp.Or(spec.SourceRef.Namespace, object.Namespace), Name: spec.SourceRef.Name}
		applier.Recipe, err = buildspec.Keep(spec.Spec, applier.Inventory, isReadByRules)
	case snapshot.HelmRelease.GroupKind:
		readHelm(applier, spec, latest)
	case snapshot.ResourceSet.GroupKind:
		applier.Prune = true
		if set := (resourceset.Set{Object: object, Spec: p.spec}); set.MayDisable() {
			set.Spec = set.Spec.Clone()
			item.set = &set
		}
	}
	return err
}

func readHelm(applier *snapshot.Applier, spec *applierSpec, latest release) {
	applier.Path, applier.Ignore = spec.Chart.Spec.Chart, spec.DriftDetection.Ignore
	applier.Helm = &snapshot.Helm{DriftMode: spec.DriftDetection.Mode, Force: spec.Upgrade.Force, ReplacesCRDs: spec.Upgrade.CRDs == "CreateReplace"}
	if latest.seen {
		applier.Helm.Status, applier.Revision = latest.status, latest.chartVersion
	}
	strategy := spec.Upgrade.Strategy
	if latest.action == "install" {
		strategy = spec.Install.Strategy
	}
	if strategy.Name == "RetryOnFailure" {
		applier.Helm.RetryEvery = cmp.Or(strategy.RetryInterval, "5m")
	}
}
