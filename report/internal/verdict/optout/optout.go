// Package optout knows the labels, annotations and rules that keep Flux from an object, and their misspellings.
package optout

import "github.com/fluxaudit/fluxaudit/collect/snapshot"

// The keys that Flux's controllers read on the objects they apply.
const (
	ReconcileKey         = "kustomize.toolkit.fluxcd.io/reconcile"
	SSAKey               = "kustomize.toolkit.fluxcd.io/ssa"
	PruneKey             = "kustomize.toolkit.fluxcd.io/prune"
	DriftKey             = "helm.toolkit.fluxcd.io/driftDetection"
	OperatorReconcileKey = "fluxcd.controlplane.io/reconcile"
	OperatorPruneKey     = "fluxcd.controlplane.io/prune"
	SuspendedByKey       = "fluxcd.controlplane.io/suspendedBy"
)

// Effect is what an opt-out stops.
type Effect uint8

// The effects, which combine.
const (
	StopsApply Effect = 1 << iota
	StopsPrune
	StopsTakeover
	StopsDriftCorrection
)

// OptOut is a key and value that one of the controllers obeys.
type OptOut struct {
	Key, Value string
	// Reader is the controller's name.
	Reader string
	Effect Effect
}

func (o *OptOut) String() string { return o.Key + ": " + o.Value }

// The opt-outs.
var (
	ReconcileDisabled = &OptOut{ReconcileKey, "disabled", snapshot.Kustomization.Manager, StopsApply | StopsPrune}
	SSAIgnore         = &OptOut{SSAKey, "Ignore", snapshot.Kustomization.Manager, StopsApply | StopsPrune}
	IfNotPresent      = &OptOut{SSAKey, "IfNotPresent", snapshot.Kustomization.Manager, StopsApply}
	SSAMerge          = &OptOut{SSAKey, "Merge", snapshot.Kustomization.Manager, StopsTakeover}
	PruneDisabled     = &OptOut{PruneKey, "disabled", snapshot.Kustomization.Manager, StopsPrune}
	DriftDisabled     = &OptOut{DriftKey, "disabled", snapshot.HelmRelease.Manager, StopsDriftCorrection}
	OperatorDisabled  = &OptOut{OperatorReconcileKey, "disabled", snapshot.ResourceSet.Manager, StopsApply}
	OperatorNoPrune   = &OptOut{OperatorPruneKey, "disabled", snapshot.ResourceSet.Manager, StopsPrune}

	optOuts = []*OptOut{ReconcileDisabled, SSAIgnore, IfNotPresent, SSAMerge, PruneDisabled, DriftDisabled, OperatorDisabled, OperatorNoPrune}
)
