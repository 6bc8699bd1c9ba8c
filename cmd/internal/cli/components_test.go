package cli

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// overlayOf writes a team's own overlay: a folder of deploy, some components, and its own image.
func overlayOf(t *testing.T, base string, components ...string) string {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	deploy := must(filepath.Rel(dir, must(filepath.Abs(repository+"deploy"))))
	text := "images: [{name: registry.example.com/fluxaudit, newName: own.example/audit, newTag: v2}]\n" +
		"resources: [" + filepath.Join(deploy, base) + "]\ncomponents:\n"
	for _, component := range components {
		text += "- " + filepath.Join(deploy, "components", component) + "\n"
	}
	check(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(text), 0o644))
	return dir
}

// kubelet runs a job's command line in this process, with the variables and the files that its pod would have.
type kubelet struct {
	secrets map[string]map[string]string
	// volumes are folders, by the name of a volume.
	volumes map[string]string
	// These stand for Flux's Services.
	notificationController, sourceController string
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

func (k kubelet) run(t *testing.T, job batchv1.CronJob) []string {
	container := job.Spec.JobTemplate.Spec.Template.Spec.Containers[0]
	env, replacements := k.variables(t, container), []string{"http://source-controller.flux-system.svc", k.sourceController}
	for name, value := range env {
		if replacements = append(replacements, "$("+name+")", value); strings.HasPrefix(name, "AWS_") {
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
	invocation{env: env}.expect(t, 0, args...)
	return container.Args
}

// serveArtifact makes a Kustomization whose GitRepository has an artifact, and serves that as source-controller would.
func serveArtifact(t *testing.T, cluster *testbed.Cluster) (address string, downloads *atomic.Int32) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: flux-system, name: settings}}"
	var artifact bytes.Buffer
	packer := gzip.NewWriter(&artifact)
	files := tar.NewWriter(packer)
	check(errors.Join(files.AddFS(fstest.MapFS{"settings.yaml": {Data: []byte(settings), Mode: 0o644}}), files.Close(), packer.Close()))

	source := manifest("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: flux-system, name: fleet}}")
	patchStatus(t, cluster, source, `{artifact: {path: fleet.tar.gz, revision: r1, digest: "sha256:%x"}}`, sha256.Sum256(artifact.Bytes()))
	applyAs(t, cluster, "kustomize-controller", manifest(settings))
	putKustomization(t, cluster, "flux-system", "apps", "path: .", "flux-system_settings__ConfigMap")

	downloads = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		must(w.Write(artifact.Bytes()))
	}))
	t.Cleanup(server.Close)
	return server.URL, downloads
}

var componentsCluster = clusterServing("", true)

func TestComponentsCombineAndTheirCommandLinesRun(t *testing.T) {
	cluster := componentsCluster(t)
	installed(t, cluster)
	// Its Kustomization is gone, which gives a first run something to tell.
	applyAs(t, cluster, "kustomize-controller", manifest(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {interval: 1m},
metadata: {namespace: flux-system, name: fleet, labels: {kustomize.toolkit.fluxcd.io/name: gone, kustomize.toolkit.fluxcd.io/namespace: a}}}`))
	artifacts, downloads := serveArtifact(t, cluster)
	kubeconfig := strings.TrimPrefix(kubeconfigOf(t, contexts{"prod": cluster.Config}), "--kubeconfig=")
	const others = " source-artifacts helm-releases notify metrics config"
	flagOf := map[string]string{
		"fleet": "--all-contexts", "eks": "--all-contexts", "gke": "--all-contexts", "s3": "--archive=s3://", "config": "--config=",
		"source-artifacts": "--source-artifacts", "helm-releases": "--helm-releases", "metrics": "--pushgateway=",
	}
	for _, c := range []struct{ base, components string }{
		{"base", "notify"}, {"base", "config metrics"}, {"base", "eks s3"}, {"base", "s3 gke"}, {"base", "fleet eks s3" + others},
		{"base", "config metrics notify helm-releases source-artifacts s3 gke"}, {"overlays/s3", "eks notify"}, {"overlays/fleet", "s3 config"},
		{"overlays/sharded", "eks" + others}, {"overlays/snapshot-to-bucket", "helm-releases source-artifacts"},
	} {
		t.Run(c.base+" "+c.components, func(t *testing.T) {
			components, server, bucket := strings.Fields(c.components), receiverAt(t, http.StatusOK), s3Env(t)
			bucket["BUCKET"], bucket["CLUSTER_NAME"] = testbed.S3Bucket+"/"+rand.Text(), "edge"
			config := repository + "deploy/components/config"
			node := kubelet{
				secrets: map[string]map[string]string{
					"fluxaudit-s3":      bucket,
					"fluxaudit-metrics": {"PUSHGATEWAY": server.URL}, "fluxaudit-notify": {"WEBHOOK": server.URL + "/chat"},
				},
				volumes:                map[string]string{"kubeconfig": filepath.Dir(kubeconfig), "reports": t.TempDir(), "config": config},
				notificationController: server.URL, sourceController: artifacts,
			}
			dir := overlayOf(t, c.base, components...)
			accepted(t, cluster, dir)
			var args []string
			for _, job := range slices.Backward(cronJobsIn(dir)) { // The shards go before their report.
				args = append(args, node.run(t, job)...)
				if image := job.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image; image != "own.example/audit:v2" {
					t.Errorf("%s runs %s", job.Name, image)
				}
			}
			for _, component := range components {
				contains(t, strings.Join(args, " "), flagOf[component])
			}
			var all string
			for _, object := range built(dir) {
				all += fmt.Sprint(object.Object)
			}
			for part, want := range map[string]bool{
				"kind:PersistentVolumeClaim": !strings.Contains(all, "s3://"), "FLUXAUDIT_NOTIFY_FLUX": slices.Contains(components, "notify"),
				"eks.amazonaws.com/role-arn": slices.Contains(components, "eks"), "iam.gke.io": slices.Contains(components, "gke"),
				"resources:[secrets]": slices.Contains(components, "helm-releases"),
			} {
				if strings.Contains(all, part) != want {
					t.Errorf("having %s should be %t", part, want)
				}
			}
			if count := downloads.Swap(0); count > 0 != slices.Contains(components, "source-artifacts") {
				t.Errorf("it downloaded the artifact %d times", count)
			}
			sent := fmt.Sprint(server.take())
			for path, component := range map[string]string{"{/metrics/": "metrics", "{/chat ": "notify", "{/events ": "notify"} {
				if strings.Contains(sent, path) != slices.Contains(components, component) {
					t.Errorf("for %s, it sent %s", component, sent)
				}
			}
		})
	}
}

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	if output, err := exec.Command("promtool", "test", "rules", repository+"deploy/alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v (`make test` installs promtool): %s", err, output)
	}
}
