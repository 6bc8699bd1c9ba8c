package deploy_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// kubelet runs a job's command line, with the variables and the files that its pod would have.
type kubelet struct {
	secrets map[string]map[string]string
	// volumes are folders, by the name of a volume.
	volumes map[string]string
	// notificationController stands for its Service.
	notificationController string
}

func (k kubelet) variables(t *testing.T, container corev1.Container) map[string]string {
	env := map[string]string{}
	for _, source := range container.EnvFrom {
		for key, value := range k.secrets[source.SecretRef.Name] {
			env[source.Prefix+key] = value
		}
	}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			const service = "http://notification-controller.flux-system.svc"
			env[variable.Name] = strings.Replace(variable.Value, service, k.notificationController+"/events", 1)
		case from.FieldRef != nil:
			env[variable.Name] = "0"
		default:
			env[variable.Name] = k.secrets[from.SecretKeyRef.Name][from.SecretKeyRef.Key]
		}
		if value := env[variable.Name]; value == "" || strings.Contains(value, ".svc") {
			t.Fatalf("%s is %q", variable.Name, value)
		}
	}
	return env
}

func (k kubelet) run(t *testing.T, code int, job batchv1.CronJob) {
	t.Helper()
	container := job.Spec.JobTemplate.Spec.Template.Spec.Containers[0]
	env := k.variables(t, container)
	var replacements []string
	for name, value := range env {
		replacements = append(replacements, "$("+name+")", value)
		if strings.HasPrefix(name, "AWS_") {
			t.Errorf("a credential plugin would see %s", name)
		}
	}
	for _, mount := range container.VolumeMounts {
		replacements = append(replacements, "="+mount.MountPath+"/", "="+k.volumes[mount.Name]+"/")
		if slices.Contains(container.Args, "--archive="+mount.MountPath) {
			replacements = append(replacements, "--archive="+mount.MountPath, "--archive="+k.volumes[mount.Name])
		}
	}
	args := argumentsOf(job, replacements...)
	line := strings.Join(args, " ")
	if strings.Contains(line, "$(") || strings.Contains(line, ".svc") || strings.Contains(line, "=/reports") || strings.Contains(line, "=/etc/") {
		t.Fatalf("the pod does not have all of %s", line)
	}
	if !strings.Contains(line, "--kubeconfig") && !strings.Contains(line, "--from") {
		args = append(args, "--kubeconfig="+k.volumes["kubeconfig"]+"/kubeconfig") // It stands for the pod's own account.
	}
	if i := slices.Index(args, "--shard=0/4"); i >= 0 {
		args[i] = "--shard=0/1"
	}
	exits(t, code, env, args...)
}

// serveFlux stands for source-controller, notification-controller, a chat and a Pushgateway. requests returns the paths since its last call.
func serveFlux(t *testing.T) (address string, requests func() string) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: flux-system, name: settings}, data: {mode: calm}}"
	artifact := must(testbed.Tarball(fstest.MapFS{"settings.yaml": {Data: []byte(settings), Mode: 0o644}}))

	// Its Kustomization is gone, which gives a first run something to tell.
	source := apply("kustomize-controller", `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {interval: 1m},
metadata: {namespace: flux-system, name: fleet, labels: {kustomize.toolkit.fluxcd.io/name: gone, kustomize.toolkit.fluxcd.io/namespace: a}}}`)
	patchStatus(source, `{artifact: {path: fleet.tar.gz, url: "http://source-controller.flux-system.svc/fleet.tar.gz", revision: r1,
digest: "sha256:%x"}}`, sha256.Sum256(artifact))
	applyConfigMap("settings")

	var mu sync.Mutex
	var paths string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		paths += r.URL.Path + " "
		if r.Method == http.MethodGet {
			must(w.Write(artifact))
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(must(cluster.ServeArtifacts(t.Context(), server.Config.Handler)))
	return server.URL, func() (since string) {
		mu.Lock()
		defer mu.Unlock()
		since, paths = paths, ""
		return since
	}
}

// signs are the texts that show a component at work, in its jobs' manifests or in the requests that they make.
var signs = map[string][]string{
	"eks": {"eks.amazonaws.com/role-arn"}, "gke": {"iam.gke.io"}, "config": {"--config="},
	"helm-releases": {"--helm-releases", "resources:[secrets]"},
	"metrics":       {"/metrics/job/"}, "notify": {"/chat ", "/events "},
}

func expectSigns(t *testing.T, seen string, components []string) {
	for component, texts := range signs {
		for _, text := range texts {
			if want := slices.Contains(components, component); strings.Contains(seen, text) != want {
				t.Errorf("having %s should be %t", text, want)
			}
		}
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(components, name) })
	}
	if has("fleet", "eks", "gke") && !strings.Contains(seen, "--all-contexts") || has("s3") && !strings.Contains(seen, "--archive=s3://") ||
		strings.Contains(seen, "kind:PersistentVolumeClaim") == strings.Contains(seen, "s3://") {
		t.Errorf("it reads or archives elsewhere: %s", seen)
	}
}

func TestComponentsCombineAndTheirCommandLinesRun(t *testing.T) {
	server, requests := serveFlux(t)
	if state := parsed(fluxaudit(t, nil, "report", "--kubeconfig", kubeconfig, "-o", "json")).Coverage[0].DesiredState; state.Known == 0 ||
		requests() != "/fleet.tar.gz " {
		t.Errorf("the account, with no component, knows %+v", state)
	}
	// The account itself lacks the right to list Secrets that helm-releases adds.
	admin := t.TempDir()
	check(testbed.WriteKubeconfig(filepath.Join(admin, "kubeconfig"), map[string]*rest.Config{"prod": cluster.Config}))
	const others = " helm-releases notify metrics config"
	for _, line := range []string{
		"base notify", "base config metrics", "base eks s3", "base s3 gke", "base fleet s3 config", "base fleet eks s3" + others,
		"base config metrics notify helm-releases s3 gke", "overlays/sharded eks" + others,
		"overlays/snapshot-to-bucket helm-releases",
	} {
		t.Run(line, func(t *testing.T) {
			words, s3 := strings.Fields(line), bucketVariables()
			s3["BUCKET"], s3["CLUSTER_NAME"] = testbed.S3Bucket+"/"+rand.Text(), "edge"
			node := kubelet{
				secrets: map[string]map[string]string{
					"fluxaudit-s3": s3, "fluxaudit-metrics": {"PUSHGATEWAY": server}, "fluxaudit-notify": {"WEBHOOK": server + "/chat"},
				},
				volumes:                map[string]string{"kubeconfig": admin, "reports": t.TempDir(), "config": "components/config"},
				notificationController: server,
			}
			dir := overlayOf(t, words[0], words[1:]...)
			accepted(t, dir)
			for _, job := range slices.Backward(cronJobsIn(dir)) { // The shards go before their report.
				node.run(t, 0, job)
				if image := job.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image; image != "own.example/audit:v2" {
					t.Errorf("%s runs %s", job.Name, image)
				}
			}
			seen := requests()
			for _, object := range must(testbed.Kustomize(dir)) {
				seen += fmt.Sprint(object.Object)
			}
			expectSigns(t, seen, words[1:])
		})
	}
}
