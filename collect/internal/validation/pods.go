package validation

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// workload checks a Deployment, a DaemonSet or a StatefulSet. One with no selector only patches an object that is there.
func (c *checker) workload(replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	at := schema.Dotted("spec.template")
	c.require(replicas == nil || *replicas >= 0, schema.Replicas, "is below zero")
	if wanted, err := metav1.LabelSelectorAsSelector(selector); selector != nil && err == nil {
		field := at.Field("metadata").Field("labels")
		c.require(wanted.Matches(labels.Set(template.Labels)) || c.isShared(field), field, "does not match spec.selector", selector, template.Labels)
	}
	policy := template.Spec.RestartPolicy
	c.require(policy == "" || policy == corev1.RestartPolicyAlways, at.Field("spec").Field("restartPolicy"), "must be Always", policy)
	c.labels(at.Field("metadata"), template.Labels)
	c.pod(at.Field("spec"), &template.Spec, selector != nil)
}

func (c *checker) job(spec snapshot.Path, job *batchv1.JobSpec, isWhole bool) {
	at, policy := spec.Field("template"), job.Template.Spec.RestartPolicy
	field := at.Field("spec").Field("restartPolicy")
	c.require(policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure || policy == "" && (!isWhole || c.isShared(field)),
		field, "must be Never or OnFailure", policy)
	c.labels(at.Field("metadata"), job.Template.Labels)
	c.pod(at.Field("spec"), &job.Template.Spec, isWhole)
}

// pod looks for what is missing only if the manifest is the whole object.
func (c *checker) pod(at snapshot.Path, pod *corev1.PodSpec, isWhole bool) {
	var volumes []string
	for _, volume := range pod.Volumes {
		volumes = append(volumes, volume.Name)
	}
	for i, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		item := named(at.Field("containers"), container.Name)
		if i >= len(pod.Containers) {
			item = named(at.Field("initContainers"), container.Name)
		}
		c.container(item, &container)
		if !isWhole {
			continue
		}
		c.require(container.Image != "" || c.isShared(item.Field("image")), item.Field("image"), "is missing")
		hasVolume := !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return !slices.Contains(volumes, m.Name) })
		c.require(hasVolume || c.isShared(at.Field("volumes")), item.Field("volumeMounts"), "names a volume that the pod does not have",
			volumes, container.VolumeMounts)
	}
}

func (c *checker) container(at snapshot.Path, container *corev1.Container) {
	c.require(validation.IsDNS1123Label(container.Name) == nil, at.Field("name"), "is not a valid name")
	for _, name := range slices.Sorted(maps.Keys(container.Resources.Limits)) {
		request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
		c.require(request.Cmp(limit) <= 0, at.Field("resources").Field("requests").Field(string(name)), "is above its limit", &request, &limit)
	}
	for _, port := range container.Ports {
		c.require(validation.IsValidPortNum(int(port.ContainerPort)) == nil, at.Field("ports"), "has a port that is not from 1 to 65535",
			port.ContainerPort)
		c.require(port.Name == "" || validation.IsValidPortName(port.Name) == nil, at.Field("ports"),
			"has a name that is not at most 15 lower-case letters, digits or '-'", port.Name)
	}
	for _, variable := range container.Env {
		c.require(variable.Value == "" || variable.ValueFrom == nil, named(at.Field("env"), variable.Name), "has both value and valueFrom",
			variable.Value)
	}
	policy := container.ImagePullPolicy
	c.require(slices.Contains([]corev1.PullPolicy{"", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}, policy),
		at.Field("imagePullPolicy"), "must be Always, IfNotPresent or Never", policy)
	c.probe(at.Field("livenessProbe"), container.LivenessProbe)
	c.probe(at.Field("readinessProbe"), container.ReadinessProbe)
	c.probe(at.Field("startupProbe"), container.StartupProbe)
}

func (c *checker) probe(at snapshot.Path, probe *corev1.Probe) {
	if probe != nil {
		handlers := []bool{probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil}
		c.require(len(slices.DeleteFunc(handlers, func(set bool) bool { return !set })) <= 1, at,
			"has more than one of exec, httpGet, tcpSocket and grpc")
	}
}

func named(list snapshot.Path, name string) snapshot.Path {
	quoted, _ := jsontext.AppendQuote(nil, name)                    // It replaces what is not valid.
	item, _ := list.Item(map[string]jsontext.Value{"name": quoted}) // A string is a valid key.
	return item
}
