package schema

import (
	"slices"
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

// defaultValues are what the API server fills in inside the maps and lists that are one field each.
var defaultValues = map[string][]string{
	"protocol": {"TCP"}, "apiVersion": {"v1"}, "kind": {"PersistentVolumeClaim"}, "volumeMode": {"Filesystem"}, "scope": {"*"},
	"apiGroup": {"rbac.authorization.k8s.io"}, "status": {`{"phase":"Pending"}`}, "divisor": {"0"}, "port": {"443"},
	"expirationSeconds": {"3600"}, "selectPolicy": {"Max"},
}

// IsDefault reports whether a value inside an atomic map or list is the one that the API server gives it if the manifest does not.
func IsDefault(kind snapshot.GroupKind, path snapshot.Path, value string) bool {
	return IsKubernetes(kind) && path.Parent().Name() != "selector" && path.Parent().Name() != "matchLabels" &&
		slices.Contains(defaultValues[path.Name()], value)
}

// required are the fields that a kind must have wherever their parent is, by the names of the parent and the field.
// Under spec, the kind's name stands for the parent.
var required = nameSet(`containers.image initContainers.image volumeMounts.name httpGet.port tcpSocket.port grpc.port
	persistentVolumeClaim.claimName hostPath.path scaleTargetRef.name scaleTargetRef.kind sourceRef.name sourceRef.kind chartRef.name
	webhooks.sideEffects webhooks.admissionReviewVersions
	CronJob.schedule HorizontalPodAutoscaler.maxReplicas PersistentVolumeClaim.accessModes CustomResourceDefinition.versions
	Kustomization.interval Kustomization.prune HelmRelease.interval GitRepository.interval GitRepository.url OCIRepository.url
	HelmRepository.url HelmChart.chart`)

// IsRequired reports whether a kind of Kubernetes or Flux must have the field, if it has the field's parent.
func IsRequired(kind snapshot.GroupKind, path snapshot.Path) bool {
	parent := path.Parent()
	if parent.IsItem() {
		parent = parent.Parent()
	}
	name := parent.Name()
	if name == "spec" && parent.Parent().IsRoot() {
		name = kind.Kind
	}
	// A workload of another kind, such as a Rollout, takes its containers from Kubernetes.
	isImage := path.Parent().IsItem() && path.Name() == "image"
	return (IsKubernetes(kind) || kind.IsFlux() && !path.Within(helmValues) || isImage) && required[name+"."+path.Name()] ||
		kind.Kind == "PersistentVolumeClaim" && path.Name() == "storage"
}

var helmValues = snapshot.PathOf("spec", "values")
