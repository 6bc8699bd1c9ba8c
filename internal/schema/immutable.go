package schema

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Dotted returns the path of a field whose names hold no dot.
func Dotted(text string) snapshot.Path { return snapshot.PathOf(strings.Split(text, ".")...) }

func paths(dotted ...string) (all []snapshot.Path) {
	for _, text := range dotted {
		all = append(all, Dotted(text))
	}
	return all
}

// ImmutableField is a field that Kubernetes' update validation lets no one change.
type ImmutableField struct {
	Field snapshot.Path
	// Default is the value that the field gets if it is left out.
	Default any
	// SetOnce may be given a value while it has none.
	SetOnce bool
	// Allocated gets its value from the API server, which keeps that if the field is left out.
	Allocated bool
	// FirstOnly is a list of which only the first item is fixed, and Unordered one whose order is free.
	FirstOnly, Unordered bool
	// HasDefaults holds more than its manifest does. Mutable names the fields inside it that may change all the same.
	HasDefaults bool
	Mutable     []string
}

func fixed(dotted ...string) (fields []ImmutableField) {
	for _, field := range paths(dotted...) {
		fields = append(fields, ImmutableField{Field: field})
	}
	return fields
}

func volumeSources() (fields []ImmutableField) {
	for _, name := range slices.Sorted(maps.Keys(FieldsOf(reflect.TypeFor[corev1.PersistentVolumeSource]()))) {
		fields = append(fields, ImmutableField{Field: Dotted("spec." + name), HasDefaults: true, Mutable: []string{"controllerExpandSecretRef"}})
	}
	return fields
}

// immutable follows the update validation of Kubernetes 1.34, for the kinds that it serves by default.
var immutable = map[string][]ImmutableField{
	"PersistentVolumeClaim": append(fixed("spec.accessModes", "spec.selector", "spec.dataSource", "spec.dataSourceRef", "spec.resources.limits"),
		ImmutableField{Field: Dotted("spec.storageClassName"), SetOnce: true}, ImmutableField{Field: Dotted("spec.volumeName"), SetOnce: true},
		ImmutableField{Field: Dotted("spec.volumeMode"), Default: "Filesystem"},
		ImmutableField{Field: snapshot.PathOf("metadata", "annotations", corev1.BetaStorageClassAnnotation)}),
	"PersistentVolume": append(volumeSources(),
		ImmutableField{Field: Dotted("spec.volumeMode"), Default: "Filesystem"}, ImmutableField{Field: Dotted("spec.nodeAffinity"), SetOnce: true}),
	"Service": {
		{Field: Dotted("spec.clusterIP"), Allocated: true}, {Field: Dotted("spec.clusterIPs"), Allocated: true, FirstOnly: true},
		{Field: Dotted("spec.ipFamilies"), Allocated: true, FirstOnly: true}, {Field: Dotted("spec.healthCheckNodePort"), Allocated: true},
		{Field: Dotted("spec.loadBalancerClass")},
	},
	"Pod": {{Field: Dotted("spec"), HasDefaults: true, Mutable: []string{"image", "tolerations", "activeDeadlineSeconds",
		"schedulingGates"}}},
	"Node":          {{Field: Dotted("spec.podCIDR"), SetOnce: true}, {Field: Dotted("spec.providerID"), SetOnce: true}},
	"Secret":        {{Field: Dotted("type"), Default: "Opaque"}},
	"ResourceQuota": {{Field: Dotted("spec.scopes"), Unordered: true}},

	"Deployment": fixed("spec.selector"), "DaemonSet": fixed("spec.selector"), "ReplicaSet": fixed("spec.selector"),
	"StatefulSet": append(fixed("spec.selector", "spec.volumeClaimTemplates", "spec.serviceName"),
		ImmutableField{Field: Dotted("spec.podManagementPolicy"), Default: "OrderedReady"}),
	"ControllerRevision": fixed("data"),
	"Job": append(fixed("spec.selector", "spec.backoffLimitPerIndex", "spec.managedBy", "spec.successPolicy"),
		ImmutableField{Field: Dotted("spec.template"), HasDefaults: true}, ImmutableField{Field: Dotted("spec.podFailurePolicy"), HasDefaults: true},
		ImmutableField{Field: Dotted("spec.completions"), Default: int64(1)},
		ImmutableField{Field: Dotted("spec.completionMode"), Default: "NonIndexed"}),

	"RoleBinding": fixed("roleRef"), "ClusterRoleBinding": fixed("roleRef"),
	"PriorityClass": {{Field: Dotted("value")}, {Field: Dotted("preemptionPolicy"), Default: "PreemptLowerPriority"}},
	"RuntimeClass":  fixed("handler"),
	"IngressClass":  fixed("spec.controller"), "EndpointSlice": fixed("addressType"), "IPAddress": fixed("spec.parentRef"),
	"ServiceCIDR": {{Field: Dotted("spec.cidrs"), FirstOnly: true}},

	"StorageClass": append(fixed("provisioner", "parameters"),
		ImmutableField{Field: Dotted("reclaimPolicy"), Default: "Delete"}, ImmutableField{Field: Dotted("volumeBindingMode"), Default: "Immediate"}),
	"CSIDriver": {{Field: Dotted("spec.attachRequired"), Default: true}, {Field: Dotted("spec.volumeLifecycleModes"),
		Default: []any{"Persistent"}}},
	"VolumeAttributesClass": fixed("driverName", "parameters"), "CSIStorageCapacity": fixed("nodeTopology", "storageClassName"),
	"VolumeAttachment": fixed("spec"),

	"ResourceClaim": {{Field: Dotted("spec"), HasDefaults: true}}, "ResourceClaimTemplate": {{Field: Dotted("spec"), HasDefaults: true}},
	"ResourceSlice": fixed("spec.driver", "spec.nodeName", "spec.pool.name"),

	// Its group and plural are in its name, so another of either makes another object.
	"CustomResourceDefinition": fixed("spec.scope", "spec.names.kind"),
}

// ImmutableFields returns the fields that the API server lets no one change once the object exists.
func ImmutableFields(kind snapshot.GroupKind) []ImmutableField {
	if !IsKubernetes(kind) {
		return nil
	}
	return immutable[kind.Kind]
}

// Immutable returns the paths of ImmutableFields.
func Immutable(kind snapshot.GroupKind) (fields []snapshot.Path) {
	for _, field := range ImmutableFields(kind) {
		fields = append(fields, field.Field)
	}
	return fields
}

// KindsWithImmutableFields lists the kinds that have any.
func KindsWithImmutableFields() []string { return slices.Sorted(maps.Keys(immutable)) }

var upgradeInputs = map[string][]snapshot.Path{
	"HelmRelease": paths("spec.values", "spec.valuesFrom", "spec.postRenderers", "spec.commonMetadata", "spec.chartRef", "spec.chart.spec.chart",
		"spec.chart.spec.version", "spec.chart.spec.valuesFiles"),
	"OCIRepository": paths("spec.url", "spec.ref"), "HelmChart": paths("spec.chart", "spec.version", "spec.valuesFiles"),
	"GitRepository": paths("spec.url", "spec.ref"),
	"ConfigMap":     paths("data", "binaryData"), "Secret": paths("data"),
}

// UpgradeInputs returns the fields whose change upgrades a HelmRelease that is, or uses, an object of the kind.
func UpgradeInputs(kind snapshot.GroupKind) []snapshot.Path {
	if kind.Group != "" && !kind.IsFlux() {
		return nil
	}
	return upgradeInputs[kind.Kind]
}

// Replicas and Suspend are the fields whose values every reader of manifests keeps.
var Replicas, Suspend = snapshot.PathOf("spec", "replicas"), snapshot.PathOf("spec", "suspend")
