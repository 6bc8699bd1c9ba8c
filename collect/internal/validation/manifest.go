package validation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// checker gathers what is invalid in one manifest.
type checker struct {
	refusals []snapshot.Refusal
	// live is the object that is there, or nil.
	live *snapshot.Object
}

// require records a broken rule, unless one of the values that it rests on is not at hand. rule ends a sentence that begins with the field.
func (c *checker) require(holds bool, field snapshot.Path, rule string, restsOn ...any) {
	if !holds && !values.HoldsPlaceholder(fmt.Sprint(field, restsOn)) {
		c.refusals = append(c.refusals, snapshot.Refusal{Cause: snapshot.InvalidValue, Field: field, Detail: rule})
	}
}

// isShared reports whether another manager may supply what the manifest lacks in that field.
func (c *checker) isShared(field snapshot.Path) bool {
	return c.live != nil && slices.ContainsFunc(c.live.Entries, func(e snapshot.Entry) bool {
		return !snapshot.IsApplierManager(e.Manager) && e.Fields.Touches(field)
	})
}

// Manifest finds the common mistakes for which the API server calls an object invalid. It is not all of Kubernetes' validation.
// typed is the manifest as its Go type, and live the object that is there. Either may be nil.
func Manifest(object *unstructured.Unstructured, typed metav1.Object, live *snapshot.Object) []snapshot.Refusal {
	c := &checker{live: live}
	c.metadata(object)
	spec := schema.Dotted("spec")
	switch o := typed.(type) {
	case *appsv1.Deployment:
		c.workload(o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
		c.require(o.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType || o.Spec.Strategy.RollingUpdate == nil,
			schema.Dotted("spec.strategy.rollingUpdate"), "is not allowed with the strategy Recreate")
	case *appsv1.DaemonSet:
		c.workload(nil, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.StatefulSet:
		for _, claim := range o.Spec.VolumeClaimTemplates {
			o.Spec.Template.Spec.Volumes = append(o.Spec.Template.Spec.Volumes, corev1.Volume{Name: claim.Name})
		}
		c.workload(o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
	case *batchv1.Job:
		c.job(spec, &o.Spec, true)
	case *batchv1.CronJob:
		c.cronJob(o)
	case *corev1.Pod:
		c.pod(spec, &o.Spec, false) // Admission adds to a Pod before it is checked.
	case *corev1.Service:
		c.service(o)
	case *corev1.ConfigMap:
		c.keys(slices.Sorted(maps.Keys(o.Data)))
	case *corev1.Secret:
		c.keys(slices.Sorted(maps.Keys(o.Data)))
	case *autoscalingv2.HorizontalPodAutoscaler:
		least := o.Spec.MinReplicas
		c.require(least == nil || o.Spec.MaxReplicas >= *least, spec.Field("maxReplicas"), "is below minReplicas", object.Object["spec"])
	case *policyv1.PodDisruptionBudget:
		c.require(o.Spec.MinAvailable == nil || o.Spec.MaxUnavailable == nil, spec.Field("minAvailable"), "is not allowed beside maxUnavailable")
	}
	return c.refusals
}

// nameRules are for the built-in kinds whose names are restricted.
var nameRules = map[string]func(string) []string{
	"Namespace": validation.IsDNS1123Label, "Service": validation.IsDNS1123Label, "StatefulSet": validation.IsDNS1123Label,
	"ConfigMap": validation.IsDNS1123Subdomain, "Secret": validation.IsDNS1123Subdomain, "ServiceAccount": validation.IsDNS1123Subdomain,
	"Deployment": validation.IsDNS1123Subdomain, "DaemonSet": validation.IsDNS1123Subdomain, "Ingress": validation.IsDNS1123Subdomain,
	"Job": validation.IsDNS1123Subdomain, "CronJob": validation.IsDNS1123Subdomain, "PersistentVolumeClaim": validation.IsDNS1123Subdomain,
}

func (c *checker) metadata(object *unstructured.Unstructured) {
	kind, at := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind()).GroupKind, schema.Dotted("metadata")
	rule := nameRules[kind.Kind]
	switch {
	case kind.IsFlux():
		rule = validation.IsDNS1123Subdomain
	case !schema.IsBuiltIn(kind):
		rule = nil
	}
	c.require(c.live != nil || rule == nil || rule(object.GetName()) == nil, at.Field("name"), "is not a valid name", object.GetName())
	c.labels(at, object.GetLabels())
	for _, key := range slices.Sorted(maps.Keys(object.GetAnnotations())) {
		c.require(validation.IsQualifiedName(strings.ToLower(key)) == nil, at.Field("annotations").Field(key), "is not a valid key")
	}
}

func (c *checker) labels(metadata snapshot.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		field := metadata.Field("labels").Field(key)
		c.require(validation.IsQualifiedName(key) == nil, field, "is not a valid key")
		c.require(validation.IsValidLabelValue(labels[key]) == nil, field,
			"must be at most 63 letters, digits, '-', '_' or '.', and begin and end with a letter or a digit", labels[key])
	}
}

func (c *checker) keys(keys []string) {
	c.require(!slices.ContainsFunc(keys, func(key string) bool { return validation.IsConfigMapKey(key) != nil }), schema.Dotted("data"),
		"has a key that is not letters, digits, '-', '_' and '.'")
}

func (c *checker) cronJob(o *batchv1.CronJob) {
	const longestName = 52
	c.require(c.live != nil || len(o.Name) <= longestName, schema.Dotted("metadata.name"), "is longer than 52 characters", o.Name)
	// The parser crashes on a time zone with nothing after it.
	if schedule := o.Spec.Schedule; schedule != "" && !strings.Contains(schedule, "TZ=") {
		_, err := cron.ParseStandard(schedule)
		c.require(err == nil, schema.Dotted("spec.schedule"), "is not a valid schedule", schedule)
	}
	c.job(schema.Dotted("spec.jobTemplate.spec"), &o.Spec.JobTemplate.Spec, o.Spec.Schedule != "")
}

func (c *checker) service(o *corev1.Service) {
	field := schema.Dotted("spec.ports")
	for _, port := range o.Spec.Ports {
		c.require(validation.IsValidPortNum(int(port.Port)) == nil, field, "has a port that is not from 1 to 65535", port.Port)
		c.require(port.Name != "" || len(o.Spec.Ports) == 1 || c.isShared(field), field, "has several ports, so each needs a name")
		c.require(port.Name == "" || validation.IsDNS1123Label(port.Name) == nil, field, "has a name that is not valid", port.Name)
		c.require(port.NodePort == 0 || o.Spec.Type != corev1.ServiceTypeClusterIP, field, "has a nodePort, which the type ClusterIP does not allow")
	}
	c.refusals = slices.CompactFunc(c.refusals, func(a, b snapshot.Refusal) bool { return a.Field == b.Field })
}
