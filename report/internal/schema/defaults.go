package schema

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// The schema does not say what the API server defaults, so these are the last names of those fields.
var (
	builtInDefaults = nameSet(`replicas minReplicas metrics progressDeadlineSeconds revisionHistoryLimit strategy updateStrategy
		maxSurge maxUnavailable partition podManagementPolicy whenDeleted whenScaled type
		imagePullPolicy terminationMessagePath terminationMessagePolicy resources securityContext dnsPolicy restartPolicy
		schedulerName serviceAccount terminationGracePeriodSeconds enableServiceLinks preemptionPolicy defaultMode apiVersion divisor
		timeoutSeconds periodSeconds successThreshold failureThreshold scheme protocol targetPort
		sessionAffinity internalTrafficPolicy externalTrafficPolicy allocateLoadBalancerNodePorts policyTypes
		backoffLimit completions parallelism completionMode podReplacementPolicy manualSelector suspend concurrencyPolicy
		successfulJobsHistoryLimit failedJobsHistoryLimit volumeMode reclaimPolicy volumeBindingMode persistentVolumeReclaimPolicy
		failurePolicy matchPolicy reinvocationPolicy namespaceSelector objectSelector kubernetes.io/metadata.name`)
	fluxDefaults = nameSet(`force timeout provider reconcileStrategy version eventSeverity mode wait migrateResources
		digestReflectionPolicy exclusionList optional strategy order`)

	userKeyed = nameSet("data binaryData labels annotations values")
)

func nameSet(names string) map[string]bool {
	set := map[string]bool{}
	for _, name := range strings.Fields(names) {
		set[name] = true
	}
	return set
}

// IsDefaulted reports whether the API server fills the field in when a manifest leaves it out.
// Of a custom resource that is not Flux's it cannot tell.
func IsDefaulted(kind snapshot.GroupKind, path snapshot.Path) (defaulted, known bool) {
	for at := path.Parent(); !at.IsRoot(); at = at.Parent() {
		if userKeyed[at.Name()] {
			return path.Name() == "kubernetes.io/metadata.name", true
		}
	}
	switch {
	case kind.IsFlux():
		return fluxDefaults[path.Name()], true
	case IsBuiltIn(kind):
		return builtInDefaults[path.Name()], true
	}
	return false, false
}
