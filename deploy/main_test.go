// Package deploy_test applies the manifests to a real API server, and runs their command lines.
package deploy_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// What the tests share. The cluster has the account, whose credentials the kubeconfig has twice, as prod and as stage.
var (
	cluster             *testbed.Cluster
	bucket              *testbed.S3
	account             *rest.Config
	scratch, kubeconfig string
)

func TestMain(m *testing.M) {
	defer stop()
	scratch = must(os.MkdirTemp("", "fluxaudit-test-"))
	if output, err := exec.Command("go", "build", "-o", scratch, "../cmd/fluxaudit").CombinedOutput(); err != nil {
		panic(string(output))
	}
	cluster = must(testbed.StartCluster(testbed.FluxKinds()...))
	bucket = must(testbed.StartS3(context.Background(), must(os.MkdirTemp(scratch, "s3-"))))
	account, kubeconfig = must(cluster.InstallAccount(context.Background(), "account")), filepath.Join(scratch, "kubeconfig")
	check(testbed.WriteKubeconfig(kubeconfig, map[string]*rest.Config{"prod": account, "stage": account}))
	m.Run()
}

func stop() {
	if cluster != nil {
		_ = cluster.Stop()
	}
	if bucket != nil {
		bucket.Stop()
	}
	cluster, bucket = nil, nil
	_ = os.RemoveAll(scratch)
}

// check ends the tests if their own set-up fails. A panic would leave the servers running, so they are stopped first.
func check(err error) {
	if err != nil {
		stop()
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// fluxaudit runs the program with only those variables, and returns what it printed.
func fluxaudit(t *testing.T, env map[string]string, args ...string) []byte {
	t.Helper()
	return exits(t, 0, env, args...)
}

func exits(t *testing.T, code int, env map[string]string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), filepath.Join(scratch, "fluxaudit"), args...)
	command.Env, command.Stderr = []string{"HOME=" + scratch}, &stderr
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	output, err := command.Output()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("fluxaudit %s: %v, want exit %d: %s", strings.Join(args, " "), err, code, &stderr)
	}
	return output
}

func apply(manager, text string, args ...any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	check(object.UnmarshalJSON(must(yaml.YAMLToJSON(fmt.Appendf(nil, text, args...)))))
	check(cluster.Client.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager),
		client.ForceOwnership))
	return object
}

func patchStatus(object client.Object, status string, args ...any) {
	patch := must(yaml.YAMLToJSON(fmt.Appendf(nil, "status: "+status, args...)))
	check(cluster.Client.Status().Patch(context.Background(), object, client.RawPatch(types.MergePatchType, patch)))
}

// applyConfigMap stands in for a Kustomization of that name, which applies a ConfigMap of that name.
func applyConfigMap(name string) {
	apply("kustomize-controller", `{apiVersion: v1, kind: ConfigMap, data: {mode: calm}, metadata: {namespace: flux-system, name: %[1]s,
labels: {kustomize.toolkit.fluxcd.io/name: %[1]s, kustomize.toolkit.fluxcd.io/namespace: flux-system}}}`, name)
	patchStatus(apply("Terraform", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: flux-system, name: %s},
spec: {interval: 10m, prune: true, path: ., sourceRef: {kind: GitRepository, name: fleet}}}`, name),
		`{conditions: [{type: Ready, status: "True"}], inventory: {entries: [{id: flux-system_%s__ConfigMap}]}}`, name)
}

// builtAs returns the objects of one kind that a folder builds.
func builtAs[T any](dir, kind string) []T { return objectsAs[T](must(testbed.Kustomize(dir)), kind) }

func objectsAs[T any](objects []*unstructured.Unstructured, kind string) (typed []T) {
	for _, object := range objects {
		if object.GetKind() == kind {
			typed = append(typed, *new(T))
			check(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed[len(typed)-1]))
		}
	}
	return typed
}

func cronJobsIn(dir string) []batchv1.CronJob { return builtAs[batchv1.CronJob](dir, "CronJob") }

// argumentsOf returns a job's own arguments, with what its pod would mount and be told replaced.
func argumentsOf(job batchv1.CronJob, replacements ...string) (args []string) {
	for _, arg := range job.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Args {
		args = append(args, strings.NewReplacer(replacements...).Replace(arg))
	}
	return args
}

func bucketVariables() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": bucket.Endpoint, "AWS_ACCESS_KEY_ID": testbed.S3Key, "AWS_SECRET_ACCESS_KEY": testbed.S3Secret, "AWS_REGION": "us-east-1",
	}
}

// overlayOf writes a team's own overlay: a resource, some folders of deploy as components, and its own image.
func overlayOf(t *testing.T, resource string, components ...string) string {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	relative := func(name string) string { return must(filepath.Rel(dir, must(filepath.Abs(name)))) }
	text := "images: [{name: registry.example.com/fluxaudit, newName: own.example/audit, newTag: v2}]\n" +
		"resources: [" + relative(resource) + "]\ncomponents:\n"
	for _, component := range components {
		text += "- " + relative(filepath.Join("components", component)) + "\n"
	}
	check(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(text), 0o644))
	return dir
}
