package decode

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/recipe"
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
	recipe.Spec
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

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

func conditionOf(conditions []condition, wanted string) condition {
	for _, c := range conditions {
		if c.Type == wanted {
			return c
		}
	}
	return condition{}
}

type applierStatus struct {
	Conditions        []condition `json:"conditions"`
	AppliedRevision   string      `json:"lastAppliedRevision"`
	AttemptedRevision string      `json:"lastAttemptedRevision"`
	ReleaseAction     string      `json:"lastAttemptedReleaseAction"`
	Inventory         *struct {
		Entries []struct {
			ID string `json:"id"`
		} `json:"entries"`
	} `json:"inventory"`
	History []struct {
		First        string `json:"firstReconciled"`
		Last         string `json:"lastReconciled"`
		Duration     string `json:"lastReconciledDuration"`
		Result       string `json:"lastReconciledStatus"`
		Digest       string `json:"digest"`
		Status       string `json:"status"`
		ChartVersion string `json:"chartVersion"`
	} `json:"history"`
}

func (d *Decoder) readApplier(item *Item, p *parts) error {
	object := item.Object
	spec, specErr := unmarshal[applierSpec](p.spec)
	status, statusErr := unmarshal[applierStatus](p.status)
	if err := cmp.Or(specErr, statusErr); err != nil {
		return err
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
			applier.DependsOn = append(applier.DependsOn, snapshot.Ref{GroupKind: object.GroupKind, Namespace: cmp.Or(on.Namespace, object.Namespace), Name: on.Name})
		}
	}
	d.readStatus(item, applier, &status)
	var err error
	switch object.GroupKind {
	case snapshot.Kustomization.GroupKind:
		source := snapshot.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: d.pool.String(spec.SourceRef.Kind)}
		applier.Source = &snapshot.Ref{GroupKind: source, Namespace: cmp.Or(spec.SourceRef.Namespace, object.Namespace), Name: spec.SourceRef.Name}
		applier.Recipe, err = recipe.Keep(spec.Spec, applier.Inventory, isReadByRules)
	case snapshot.HelmRelease.GroupKind:
		readHelm(applier, &spec, &status)
	case snapshot.ResourceSet.GroupKind:
		applier.Prune = true
		item.set = &resourceset.Set{Object: object, Spec: jsontext.Value(p.spec).Clone()}
	}
	return err
}

func (d *Decoder) readStatus(item *Item, applier *snapshot.Applier, status *applierStatus) {
	ready := conditionOf(status.Conditions, "Ready")
	applier.Ready, applier.Reason = d.pool.String(ready.Status), d.pool.String(ready.Reason)
	applier.Revision, applier.AttemptedRevision = d.pool.String(status.AppliedRevision), d.pool.String(status.AttemptedRevision)
	if status.Inventory != nil {
		applier.Inventory = make([]string, len(status.Inventory.Entries))
		for i, entry := range status.Inventory.Entries {
			applier.Inventory[i] = entry.ID
		}
	}
	for _, run := range status.History {
		ended, err := parseTime([]byte(run.Last))
		took, durationErr := time.ParseDuration(run.Duration)
		if ended == 0 || err != nil || durationErr != nil {
			continue
		}
		first, _ := parseTime([]byte(run.First))
		// The last whole second before the start keeps "began after the edit" on the safe side.
		began := snapshot.Time(ended.UTC().Add(-took - 1).Unix())
		applier.History = append(applier.History, snapshot.Reconciliation{First: first, Began: began, Ended: ended, Status: d.pool.String(run.Result), Digest: run.Digest})
		item.Newest = max(item.Newest, ended)
	}
}

func readHelm(applier *snapshot.Applier, spec *applierSpec, status *applierStatus) {
	applier.Path, applier.Ignore = spec.Chart.Spec.Chart, spec.DriftDetection.Ignore
	applier.Helm = &snapshot.Helm{DriftMode: spec.DriftDetection.Mode, Force: spec.Upgrade.Force, ReplacesCRDs: spec.Upgrade.CRDs == "CreateReplace"}
	if len(status.History) > 0 {
		applier.Helm.Status, applier.Revision = status.History[0].Status, status.History[0].ChartVersion
	}
	strategy := spec.Upgrade.Strategy
	if status.ReleaseAction == "install" {
		strategy = spec.Install.Strategy
	}
	if strategy.Name == "RetryOnFailure" {
		applier.Helm.RetryEvery = cmp.Or(strategy.RetryInterval, "5m")
	}
}
