package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	ReadyExpr  string `json:"readyExpr"`
}

// source returns the Flux source that a reference in that namespace names.
func (r reference) source(namespace string) snapshot.Ref {
	kind := snapshot.GroupKind{Group: snapshot.SourceGroup, Kind: r.Kind}
	return snapshot.Ref{GroupKind: kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

type helmAction struct {
	Force        bool   `json:"force"`
	CRDs         string `json:"crds"`
	DisableHooks bool   `json:"disableHooks"`
	OnRename     string `json:"chartNameChangeStrategy"`
	// ServerSideApply is a switch on an install, and a word on an upgrade.
	ServerSideApply jsontext.Value `json:"serverSideApply"`
	Remediation     struct {
		Retries int `json:"retries"`
	} `json:"remediation"`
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
	Timeout        string                `json:"timeout"`
	Wait           bool                  `json:"wait"`
	HealthChecks   []struct{}            `json:"healthChecks"`
	Steps          []struct{}            `json:"steps"`
	Path           string                `json:"path"`
	Prune          bool                  `json:"prune"`
	SourceRef      reference             `json:"sourceRef"`
	KubeConfig     *struct{}             `json:"kubeConfig"`
	Decryption     *struct{}             `json:"decryption"`
	InputsFrom     []reference           `json:"inputsFrom"`
	DependsOn      []reference           `json:"dependsOn"`
	Ignore         []snapshot.IgnoreRule `json:"ignore"`
	CommonMetadata *struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
	Chart struct {
		Spec struct {
			Chart    string    `json:"chart"`
			Source   reference `json:"sourceRef"`
			Strategy string    `json:"reconcileStrategy"`
		} `json:"spec"`
	} `json:"chart"`
	ChartRef       reference `json:"chartRef"`
	ReleaseName    string    `json:"releaseName"`
	DeletionPolicy string    `json:"deletionPolicy"`
	Force          bool      `json:"force"`
	DriftDetection struct {
		Mode   string                `json:"mode"`
		Ignore []snapshot.IgnoreRule `json:"ignore"`
	} `json:"driftDetection"`
	ValuesFrom       []reference `json:"valuesFrom"`
	StorageNamespace string      `json:"storageNamespace"`
	Install          helmAction  `json:"install"`
	Upgrade          helmAction  `json:"upgrade"`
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
		Timeout: spec.Timeout, Waits: spec.Wait || len(spec.HealthChecks) > 0, HasSteps: len(spec.Steps) > 0,
		DeletionPolicy: spec.DeletionPolicy, Force: spec.Force, Decrypts: spec.Decryption != nil,
	}
	detailOf(object).Applier = applier
	if common := spec.CommonMetadata; common != nil {
		applier.Common = new(Metadata(object.GroupKind, common.Labels, common.Annotations))
	}
	for _, on := range spec.DependsOn {
		ref := snapshot.Ref{GroupKind: object.GroupKind, Namespace: cmp.Or(on.Namespace, object.Namespace), Name: on.Name}
		if on.Kind != "" {
			ref.GroupKind, ref.Namespace = snapshot.TypeOf(on.APIVersion, on.Kind).GroupKind, on.Namespace
		}
		if on.ReadyExpr == "" && on.Kind == "" {
			applier.DependsOn = append(applier.DependsOn, ref)
		} else {
			applier.Awaits = append(applier.Awaits, ref)
		}
	}
	latest, err := d.readStatus(p, item, applier)
	if err != nil {
		return err
	}
	switch object.GroupKind {
	case snapshot.Kustomization.GroupKind:
		spec.SourceRef.Kind = d.pool.String(spec.SourceRef.Kind)
		applier.Source = new(spec.SourceRef.source(object.Namespace))
		applier.BuildSpec, err = buildspec.Keep(spec.Spec, applier.Inventory, snapshot.IsMarkerKey)
	case snapshot.HelmRelease.GroupKind:
		latest.storageNamespace = cmp.Or(latest.storageNamespace, spec.StorageNamespace, object.Namespace)
		readHelm(applier, spec, latest)
		readHelmInputs(object, spec)
	case snapshot.ResourceSet.GroupKind:
		applier.Prune = true
		for _, from := range spec.InputsFrom {
			applier.InputsFrom = append(applier.InputsFrom, from.Name)
		}
	}
	return err
}

func readHelm(applier *snapshot.Applier, spec *applierSpec, latest release) {
	applier.Path, applier.Ignore = spec.Chart.Spec.Chart, spec.DriftDetection.Ignore
	action := spec.Upgrade
	if latest.action == "install" {
		action = spec.Install
	}
	applier.Helm = &snapshot.Helm{
		DriftMode: spec.DriftDetection.Mode, Force: spec.Upgrade.Force, SkipsHooks: spec.Upgrade.DisableHooks,
		ReplacesCRDs: spec.Upgrade.CRDs == "CreateReplace", SkipsCRDs: spec.Upgrade.CRDs == "Skip",
		InstallSkipsCRDs: spec.Install.CRDs == "Skip", ServerSideApply: strings.Trim(string(spec.Upgrade.ServerSideApply), `"`),
		HasStrategy: action.Strategy.Name != "", Retries: action.Remediation.Retries,
		SecretValues: slices.ContainsFunc(spec.ValuesFrom, func(from reference) bool { return from.Kind == "Secret" }),
	}
	if helm := applier.Helm; latest.seen {
		helm.Status, applier.Revision, helm.Deployed = latest.status, latest.chartVersion, latest.deployed
		helm.Release, helm.Version, helm.StorageNamespace = latest.name, latest.version, latest.storageNamespace
	}
	if action.Strategy.Name == "RetryOnFailure" {
		applier.Helm.RetryEvery = cmp.Or(action.Strategy.RetryInterval, "5m")
	}
}

// readHelmInputs keeps what decides whether a change upgrades or uninstalls the release.
func readHelmInputs(object *snapshot.Object, spec *applierSpec) {
	applier, name := object.Detail.Applier, strings.TrimPrefix(spec.TargetNamespace+"-"+object.Name, "-")
	applier.Helm.Target = cmp.Or(spec.StorageNamespace, object.Namespace) + "/" + cmp.Or(spec.TargetNamespace, object.Namespace) + "/" +
		cmp.Or(spec.ReleaseName, name)
	applier.Helm.RenamesInPlace, applier.Helm.FollowsRevision = spec.Upgrade.OnRename == "InPlaceUpdate", spec.Chart.Spec.Strategy == "Revision"
	if chart := cmp.Or(spec.ChartRef, spec.Chart.Spec.Source); chart.Name != "" {
		applier.Inputs = []snapshot.Ref{chart.source(object.Namespace)}
	}
	for _, from := range spec.ValuesFrom {
		applier.Inputs = append(applier.Inputs, snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: from.Kind}, Namespace: object.Namespace,
			Name: from.Name})
	}
}
