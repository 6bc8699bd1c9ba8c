package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// This file has the states of the controllers that apply with Flux's own library: kustomize-controller and the operator.

// failsBeforeApplying are the Ready reasons of a reconciliation that applied nothing.
var failsBeforeApplying = []string{
	"BuildFailed", "ArtifactFailed", "AccessDenied", "InvalidCELExpression", "DirectoryCreationFailed", "FeatureGateDisabled",
}

func (a *Applier) kustomizationState() State {
	const margin = 30 * time.Second
	timeout := cmp.Or(duration(a.Spec.Timeout), duration(a.Spec.Interval)-margin)
	return a.stateByReadiness(timing{a.Spec.Interval, duration(cmp.Or(a.Spec.RetryInterval, a.Spec.Interval)), max(timeout, margin)})
}

func (a *Applier) operatorState() State {
	if a.Unread {
		return a.Running(0)
	}
	interval := a.Annotations.Get("fluxcd.controlplane.io/reconcileEvery")
	if _, err := time.ParseDuration(interval); err != nil {
		interval = "1h"
	}
	timeout := cmp.Or(duration(a.Annotations.Get("fluxcd.controlplane.io/reconcileTimeout")), 5*time.Minute)
	return a.stateByReadiness(timing{interval, duration(interval), timeout})
}

// timing is how often an applier runs, and how long its health check may wait.
type timing struct {
	interval       string
	retry, timeout time.Duration
}

func (a *Applier) stateByReadiness(t timing) State {
	reason, failure := a.Spec.Reason, cmp.Or(a.Spec.Failure, &snapshot.Failure{})
	if a.Spec.Ready != "False" {
		// While a retry is under way Ready is Unknown, and only the history shows how the last one ended.
		reason = ""
		if a.Spec.Ready == "Unknown" && len(a.Spec.History) > 0 && a.Spec.History[0].Status != "ReconciliationSucceeded" {
			reason = a.Spec.History[0].Status
		}
	}
	switch {
	case slices.Contains(failsBeforeApplying, reason):
		return a.failing(Cause{Kind: FailsBeforeApply, Detail: reason})
	case reason == "" || t.retry <= 0 && HasApplied(reason):
		return a.every(t.interval)
	case HasApplied(reason) || failure.Step == snapshot.AfterApply:
		state := a.Running(t.retry)
		state.Evidence = a.title + " is not ready (" + reason + ") but has applied, and tries again every " + words.Duration(t.retry)
		if reason != "PruneFailed" {
			state.Within += t.timeout
			state.Evidence += ", after a health check of up to " + words.Duration(t.timeout)
		}
		return state
	case failure.Step == snapshot.AtDryRun:
		state, failed := a.failing(Cause{Kind: FailsDryRun, Objects: failure.Objects[:1]}), a.stageOf(failure.Objects[0].Kind)
		state.Retry, state.reaches = t.retry, func(object *snapshot.Object) model.Verdict {
			if a.Spec.HasSteps && !IsNamed(object, failure.Objects[0]) {
				return model.Unknown
			}
			return revertedIf(a.stageOf(object.Kind) < failed)
		}
		return state
	}
	state := a.failing(Cause{Kind: FailsDuringApply, Detail: reason})
	state.Verdict, state.Needs = model.Unknown, model.Need{Rest: "the Ready message of " + a.title + ", to see whether it gets as far as this object"}
	if a.Spec.Ready != "False" {
		state.Fault = Cause{} // The try that is under way may succeed, or be waiting on a health check.
	}
	return state
}

// stageOf orders kinds as they are applied. A stage is applied only if the dry runs of all its objects pass.
func (a *Applier) stageOf(kind string) int {
	switch {
	case kind == "CustomResourceDefinition" || kind == "Namespace" || kind == "ClusterRole":
		return 0
	case strings.HasSuffix(kind, "Class"):
		return 1
	case a.RunBy.Deployment != nil && slices.Contains(a.RunBy.Deployment.EarlyKinds, kind):
		return 2
	}
	return 3
}
