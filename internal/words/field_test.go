package words

import "testing"

func TestALongPathIsNamedInWords(t *testing.T) {
	const app = "spec.template.spec.containers[name=app]"
	for path, want := range map[string]string{
		"spec.replicas":                  "spec.replicas",
		app:                              "container app",
		app + ".image":                   "the image of container app",
		app + ".env[name=TOKEN].value":   "the variable TOKEN of container app",
		app + ".resources.limits.memory": "the memory limit of container app",
		app + ".livenessProbe.httpGet":   "the livenessProbe of container app",
		"spec.jobTemplate.spec.template.spec.initContainers[name=a].image": "the image of container a",
		`metadata.annotations["example.com/owner"]`:                        "the annotation example.com/owner",
		"spec.template.metadata.labels.app":                                "the pod label app",
		"spec.template.spec.hostAliases[ip=192.0.2.7].ip":                  "the pods' hostAliases",
		"spec.values.controller.replicaCount":                              "spec.values.controller.replicaCount",
	} {
		if got := Field(path); got != want {
			t.Errorf("%s is named %q, want %q", path, got, want)
		}
	}
	for path, want := range map[string]string{
		app + ".image":                      "the image of container app",
		app + ".securityContext.privileged": "the securityContext.privileged of container app",
		"spec.template.spec.dnsConfig.a":    "the pods' dnsConfig.a",
	} {
		if got := WholeField(path); got != want {
			t.Errorf("beside its value, %s is named %q, want %q", path, got, want)
		}
	}
	if got := Fields([]string{app + ".env[name=A].name", app + ".env[name=A].value"}); got != "the variable A of container app" {
		t.Error(got)
	}
}
