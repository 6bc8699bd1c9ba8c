package verdict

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

// timing is how often an applier runs, and how long its health check may wait.
type timing struct {
	interval       string
	retry, timeout time.Duration
}

func (a *Applier) stateByReadiness(t timing) reconcileState {
	reason, trouble := a.Spec.Reason, cmp.Or(a.Spec.Trouble, &snapshot.Trouble{})
	if a.Spec.Ready != "False" {
		// While a retry is under way Ready is Unknown, and only the history shows how the last one ended.
		reason = ""
		if a.Spec.Ready == "Unknown" && len(a.Spec.History) > 0 && a.Spec.History[0].Status != "ReconciliationSucceeded" {
			reason = a.Spec.History[0].Status
		}
	}
	if waiting, waits := a.waitsForDependency(); waits {
		return waiting
	}
	switch {
	case slices.Contains(failsBeforeApplying, reason):
		return a.failing("fails before it applies (" + reason + ")")
	case reason == "" || t.retry <= 0 && slices.Contains(appliedReasons, reason):
		return a.every(t.interval)
	case slices.Contains(appliedReasons, reason) || trouble.Step == snapshot.AfterApply:
		state := a.running(t.retry)
		state.evidence = a.title + " is not ready (" + reason + ") but has applied, and tries again every " + words.Duration(t.retry)
		if reason != "PruneFailed" {
			state.within += t.timeout
			state.evidence += ", after a health check of up to " + words.Duration(t.timeout)
		}
		return state
	case trouble.Step == snapshot.AtDryRun:
		state, failed := a.failing("fails on the dry run of "+trouble.Objects[0].String()), a.stageOf(trouble.Objects[0].Kind)
		state.retry, state.reaches = t.retry, func(object *snapshot.Object) certainty {
			if a.Spec.HasSteps && !isNamed(object, trouble.Objects[0]) {
				return maybe
			}
			return certainlyIf(a.stageOf(object.Kind) < failed)
		}
		return state
	}
	state := a.failing("fails during its apply (" + reason + ")")
	state.verdict, state.needs = model.Unknown, model.Need{Rest: "the Ready message of " + a.title + ", to see whether it gets as far as this object"}
	if a.Spec.Ready != "False" {
		state.fault = "" // The try that is under way may succeed, or be waiting on a health check.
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
	case a.controller() != nil && slices.Contains(a.controller().EarlyKinds, kind):
		return 2
	}
	return 3
}
