package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// helmState is that of drift correction, which runs only while the release is deployed and in step with its spec, or else of its retries.
func (a *Applier) helmState() State {
	helm, failure := a.Spec.Helm, cmp.Or(a.Spec.Failure, &snapshot.Failure{})
	if helm == nil {
		return a.Running(0)
	}
	switch {
	case a.IsRetrying():
		return a.retries(failure)
	case a.Spec.Reason == "StateError" && failure.Step == snapshot.AtDryRun:
		state := a.failing(Cause{Kind: FailsDriftCheck, Objects: failure.Objects[:1]})
		state.Retry = duration(a.Spec.Interval)
		state.reaches = func(object *snapshot.Object) model.Verdict { return revertedIf(!IsNamed(object, failure.Objects[0])) }
		return state
	case a.Spec.Ready == "False" && strings.HasPrefix(a.Spec.Reason, "Rollback"):
		return a.failing(Cause{Kind: RolledBack})
	case a.Spec.Ready == "False" && (failure.Stalled || slices.Contains(releaseFailures, a.Spec.Reason)):
		return a.failing(Cause{Kind: NoRetryLeft, Detail: a.Spec.Reason})
	case a.Spec.Ready == "False":
		return a.failing(Cause{Kind: FailsBeforeApply, Detail: a.Spec.Reason})
	case helm.Status != "" && helm.Status != "deployed" && a.Spec.Ready != "Unknown":
		return a.failing(Cause{Kind: NotDeployed, Detail: helm.Status})
	}
	state := a.every(a.Spec.Interval)
	state.CorrectsDrift = state.Verdict == model.Reverted
	return state
}

var releaseFailures = []string{"InstallFailed", "UpgradeFailed", "TestFailed"}

// IsRetrying reports whether the last release failed, and the controller will make another by itself.
func (a *Applier) IsRetrying() bool {
	helm, failure := a.Spec.Helm, cmp.Or(a.Spec.Failure, &snapshot.Failure{})
	between := a.Spec.Ready == "False" && slices.Contains(releaseFailures, a.Spec.Reason)
	// During a try, only the Released condition tells of the failure.
	during := failure.Released != "" && (a.Spec.Ready == "Unknown" || a.isRemediated()) || a.isRemediated() && (helm.Retries < 0 || failure.Retrying)
	return (between || during) && !failure.Stalled && (a.retryInterval() != "" || helm.Retries != 0 || failure.Retrying)
}

// isRemediated reports whether the controller has just rolled back or uninstalled a release that failed.
func (a *Applier) isRemediated() bool {
	return strings.HasPrefix(a.Spec.Reason, "Rollback") || strings.HasPrefix(a.Spec.Reason, "Uninstall")
}

// retryInterval is empty unless the strategy is RetryOnFailure.
func (a *Applier) retryInterval() string {
	if !a.Spec.Helm.HasStrategy && a.Spec.Helm.RetryEvery == "" && a.RunBy.HasGate("DefaultToRetryOnFailure") {
		return "5m"
	}
	return a.Spec.Helm.RetryEvery
}

// retries is the state of a release that fails, and is tried again and again.
func (a *Applier) retries(failure *snapshot.Failure) State {
	every := duration(a.retryInterval())
	// A chart that does not render stores no release, so nothing is rolled back. A hook that fails does.
	stored := failure.Step != snapshot.BeforeApply || a.isRemediated() || a.Spec.Helm.Status == "failed"
	switch rollsBack := every == 0 && a.Spec.Helm.Retries != 0 && stored; {
	case !rollsBack && failure.Step == snapshot.BeforeApply || !rollsBack && a.Spec.Helm.Status == "deployed" && a.Spec.Reason == "UpgradeFailed":
		return a.failing(Cause{Kind: RetriesBeforeApply})
	case rollsBack:
		state := a.Running(0)
		state.Fault = Cause{Kind: RollsBackForEver}
		state.Evidence = a.title + " " + state.Fault.String() + ", which applies the last good release"
		return state
	case failure.Step == snapshot.AfterApply || cmp.Or(failure.Released, a.Spec.Reason) == "TestFailed":
		state := a.Running(0)
		if every > 0 {
			state.Within = every + cmp.Or(duration(a.Spec.Timeout), 5*time.Minute)
		}
		state.Evidence = a.title + " applies everything, fails its health check or a test, and tries again"
		return state
	case len(failure.Objects) == 0:
		state := a.failing(Cause{Kind: Retries})
		state.Verdict = model.Unknown
		state.Needs = model.Need{Rest: "the Ready message of " + a.title + ", to see whether each try gets as far as this object"}
		return state
	}
	failed := failure.Objects[0]
	state := a.failing(Cause{Kind: RetriesOnObject, Objects: failure.Objects[:1]})
	state.Retry, state.reaches = every, func(object *snapshot.Object) model.Verdict {
		switch order := compareHelmKinds(object.Kind, failed.Kind); {
		case IsNamed(object, failed):
			return model.Deferred
		case order < 0:
			return model.Reverted
		case order > 0 && failure.Step == snapshot.AtCreate:
			return model.Deferred
		case failure.Step == snapshot.AtWrite:
			return model.Reverted // Helm stops at an object that it cannot create, and goes on past one that it cannot change.
		}
		return model.Unknown
	}
	return state
}

// helmKindOrder is the order in which Helm writes kinds. Others follow, by name.
var helmKindOrder = strings.Fields(`PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
	ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
	ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList RoleBinding RoleBindingList Service
	DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService
	MutatingWebhookConfiguration ValidatingWebhookConfiguration`)

func compareHelmKinds(a, b string) int {
	place := func(kind string) uint { return uint(slices.Index(helmKindOrder, kind)) } // One that is not there comes last.
	return cmp.Or(cmp.Compare(place(a), place(b)), strings.Compare(a, b))
}
