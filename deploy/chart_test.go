package deploy_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa/utils"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const ownImage = "image: {repository: own.example/audit, tag: v2}"

// helm runs the real program as the cluster's administrator. Each of the values is the text of a file.
func helm(t *testing.T, line string, values ...string) (string, error) {
	home, args := t.TempDir(), strings.Fields(line)
	check(os.WriteFile(filepath.Join(home, "kubeconfig"), cluster.KubeConfig, 0o600))
	for _, text := range values {
		file := filepath.Join(t.TempDir(), "values.yaml")
		check(os.WriteFile(file, []byte(text), 0o644))
		args = append(args, "--values", file)
	}
	command := exec.CommandContext(t.Context(), "helm", args...)
	command.Env = []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "kubeconfig")}
	output, err := command.CombinedOutput()
	return string(output), err
}

func mustHelm(t *testing.T, line string, values ...string) string {
	t.Helper()
	output, err := helm(t, line, values...)
	if err != nil {
		t.Fatalf("helm %s: %v (`make test` installs helm): %s", line, err, output)
	}
	return output
}

func rendered(t *testing.T, flags string, values ...string) []*unstructured.Unstructured {
	t.Helper()
	return must(utils.ReadObjects(strings.NewReader(mustHelm(t, "template fluxaudit chart --namespace fluxaudit "+flags, values...))))
}

// comparableText leaves out what differs by design: Helm makes the Namespace, detects OpenShift, and keeps a claim its own way.
func comparableText(objects []*unstructured.Unstructured) string {
	var texts []string
	for _, object := range objects {
		if object.GetKind() == "Namespace" || object.GetName() == "fluxaudit-nonroot" {
			continue
		}
		if object.GetKind() == "PersistentVolumeClaim" {
			object.SetAnnotations(nil)
			object.SetLabels(nil)
		}
		// The component notify needs no webhook, and the chart names one only on request.
		text := strings.ReplaceAll(string(must(yaml.Marshal(object))), strings.Repeat(" ", 18)+"optional: true\n", "")
		texts = append(texts, text)
	}
	slices.Sort(texts)
	return strings.Join(texts, "---\n")
}

func TestTheChartAgreesWithTheManifests(t *testing.T) {
	for line, values := range map[string]string{
		"base":                         "",
		"base notify":                  "notify: {flux: true, webhookSecret: fluxaudit-notify}",
		"base fleet helm-releases":     "{mode: fleet, rbac: {helmReleases: true}}",
		"overlays/spoke":               "mode: spoke",
		"overlays/spoke helm-releases": "{mode: spoke, rbac: {helmReleases: true}}",
	} {
		words := strings.Fields(line)
		want := comparableText(must(testbed.Kustomize(overlayOf(t, words[0], words[1:]...))))
		if got := comparableText(rendered(t, "", ownImage, values)); got != want {
			t.Errorf("%s: %s", line, diff.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
		}
	}
	if !bytes.Equal(must(os.ReadFile("alerts.yaml")), must(os.ReadFile("chart/files/alerts.yaml"))) {
		t.Error("the chart's alerts are not those of alerts.yaml")
	}
}

func TestTheChartRefusesValuesThatWouldFailAtNight(t *testing.T) {
	for values, want := range map[string]string{
		`image: {tag: ""}`:                                "your own build",
		"mode: hub":                                       "/mode",
		"chek: {enabled: true}":                           "chek",
		"schedule: nightly":                               "/schedule",
		"check: {enabled: true}":                          "needs notify.webhookSecret",
		"archive: {url: /reports}":                        "/archive/url",
		"args: [--fail-on, warning]":                      "/args/1",
		"notify: {webhookSecret: 'https://chat.example'}": "/notify/webhookSecret",
		"rbac: {rules: [{apiGroups: [a], resources: [b], verbs: ['*']}]}": "/rbac/rules/0/verbs",
	} {
		if output, err := helm(t, "template fluxaudit chart", ownImage, values); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: %v: %.300s", values, err, output)
		}
	}
}

func TestNoJobFixesAnIDThatOpenShiftRefuses(t *testing.T) {
	chart := comparableText(rendered(t, "--api-versions security.openshift.io/v1", ownImage, documentedValues()))
	if !strings.Contains(chart, "runAsNonRoot: true") || strings.Contains(chart, "65532") {
		t.Errorf("the chart gives %s", chart)
	}
	for _, dir := range append(must(filepath.Glob("overlays/*")), ".") {
		objects := must(testbed.Kustomize(dir))
		text := comparableText(objects)
		allowed := slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetName() == "fluxaudit-nonroot" })
		if strings.Contains(text, "runAsUser") || strings.Contains(text, "fsGroup") && !allowed {
			t.Errorf("%s fixes a user, or a group without the right to", dir)
		}
	}
}

func TestTheChartsOtherValuesReachJobsThatTheServerAccepts(t *testing.T) {
	objects := rendered(t, "", ownImage, `{mode: fleet, archive: {url: "s3://audit/fleet", keep: 1000000},
notify: {flux: true, format: teams, severity: error}, check: {enabled: true, auditLogs: [prod=s3://logs/today/]}, auditLogs: [prod=s3://logs/],
metrics: {pushgateway: "http://gateway:9091", prometheusRule: {enabled: true}}, args: [--show-values], podLabels: {team: a},
env: [{name: A, value: b}], envFrom: [{prefix: FLUXAUDIT_S3_, secretRef: {name: keys}}], tolerations: [{operator: Exists}],
volumes: [{name: ca, configMap: {name: ca}}], volumeMounts: [{name: ca, mountPath: /ca}], podSecurityContext: {fsGroup: 7}}`)
	const common = "--all-contexts --kubeconfig=/etc/fluxaudit/kubeconfig --audit-log=prod=s3://logs/"
	var lines []string
	for _, job := range objectsAs[batchv1.CronJob](objects, "CronJob") {
		acceptedJob(t, job)
		fluxaudit(t, nil, append(argumentsOf(job), "--help")...)
		lines = append(lines, strings.Join(argumentsOf(job), " "))
	}
	if !slices.Equal(lines, []string{
		"run --archive=s3://audit/fleet --keep=1000000 " + common +
			" --notify-format=teams --notify-severity=error --pushgateway=http://gateway:9091 --show-values",
		"run --archive=s3://audit/fleet --light " + common + "today/ --notify-format=teams --notify-severity=error --show-values",
	}) {
		t.Errorf("%q", lines)
	}
	if text := comparableText(objects); strings.Contains(text, "claimName") || !strings.Contains(text, "alert: FluxauditNotRunning") {
		t.Error(text)
	}
}
