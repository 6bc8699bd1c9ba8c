package deploy_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/minio/minio-go/v7"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

// admit asks whether the account's namespace would run the pod.
func admit(t *testing.T, spec corev1.PodSpec) error {
	return cluster.Client.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "fluxaudit", Name: "run"}, Spec: spec},
		client.DryRunAll)
}

// accepted checks that the server takes what a folder builds, and the pods of its jobs.
func accepted(t *testing.T, dir string) {
	for _, object := range must(testbed.Kustomize(dir)) {
		if err := cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("setup"),
			client.DryRunAll); err != nil {
			t.Errorf("%s: %v", dir, err)
		}
	}
	for _, job := range cronJobsIn(dir) {
		acceptedJob(t, job)
	}
}

func acceptedJob(t *testing.T, job batchv1.CronJob) {
	t.Helper()
	spec := job.Spec.JobTemplate.Spec
	container := spec.Template.Spec.Containers[0]
	final := spec.PodFailurePolicy.Rules[0].OnExitCodes.Values
	if err := admit(t, spec.Template.Spec); err != nil || !*container.SecurityContext.ReadOnlyRootFilesystem ||
		!slices.Equal(final, []int32{2, 3, 4}) {
		t.Errorf("%s: %v, and it does not retry after %v", job.Name, err, final)
	}
}

func TestEveryOverlayIsAcceptedAndItsPodsPassRestrictedAdmission(t *testing.T) {
	if admit(t, corev1.PodSpec{ServiceAccountName: "fluxaudit", Containers: []corev1.Container{{Name: "a", Image: "a"}}}) == nil {
		t.Fatal("the namespace does not enforce the restricted level")
	}
	for _, dir := range append(must(filepath.Glob("overlays/*")), ".", "reader") {
		accepted(t, dir)
		for _, job := range cronJobsIn(dir) {
			fluxaudit(t, nil, append(argumentsOf(job, "$(JOB_COMPLETION_INDEX)", "0"), "--help")...)
		}
	}
}

func TestTheAccountCanNeitherWriteNorReadSecrets(t *testing.T) {
	account := must(client.New(account, client.Options{}))
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: "fluxaudit"}}
	check(account.Create(t.Context(), review))
	for _, rule := range review.Status.ResourceRules {
		writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" })
		if writes && !strings.HasPrefix(rule.Resources[0], "selfsubject") {
			t.Errorf("the account may %v", rule)
		}
	}
	write := account.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "fluxaudit", Name: "a"}})
	if read := account.List(t.Context(), &corev1.SecretList{}); !apierrors.IsForbidden(write) || !apierrors.IsForbidden(read) {
		t.Errorf("a write gave %v, and a list of Secrets %v", write, read)
	}
}

type document struct {
	Coverage []report.Coverage `json:"coverage"`
	Findings []report.Finding  `json:"findings"`
}

func parsed(text []byte) (d document) {
	check(json.Unmarshal(text, &d))
	return d
}

func (d document) ids() (ids []string) {
	for _, finding := range d.Findings {
		ids = append(ids, finding.ID)
	}
	return ids
}

func edit(t *testing.T, name string) {
	check(cluster.Client.Patch(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "flux-system", Name: name}},
		client.RawPatch(types.MergePatchType, []byte(`{"data":{"mode":"loud"}}`)), client.FieldOwner("kubectl-edit")))
}

func TestTheCronJobReportsAnEditBetweenTwoRunsAsNew(t *testing.T) {
	applyConfigMap("nightly")
	archive := t.TempDir()
	args := append(argumentsOf(cronJobsIn(".")[0], "/reports", archive), "--kubeconfig", kubeconfig)
	fluxaudit(t, nil, args...)
	edit(t, "nightly")
	fluxaudit(t, nil, args...)
	got := parsed(must(os.ReadFile(filepath.Join(archive, "latest/report.json"))))
	fresh := slices.DeleteFunc(got.Findings, func(f report.Finding) bool { return f.Change != report.New })
	if len(fresh) != 1 || fresh[0].Verdict != report.Reverted || fresh[0].Within != "10m" ||
		got.Coverage[0].Reader != "system:serviceaccount:fluxaudit:fluxaudit" {
		t.Errorf("%+v, read by %s", fresh, got.Coverage[0].Reader)
	}
}

func TestTheShardedJobsMeetInTheBucket(t *testing.T) {
	applyConfigMap("sharded")
	edit(t, "sharded")
	jobs := cronJobsIn("overlays/sharded")
	merge, shards, place := jobs[0], jobs[1], []string{"$(BUCKET)", testbed.S3Bucket + "/sharded", "/etc/fluxaudit/kubeconfig", kubeconfig}
	for index := range *shards.Spec.JobTemplate.Spec.Completions {
		fluxaudit(t, bucketVariables(), argumentsOf(shards, append(place, "$(JOB_COMPLETION_INDEX)", fmt.Sprint(index))...)...)
	}
	fluxaudit(t, bucketVariables(), argumentsOf(merge, place...)...)
	latest := must(bucket.Client.GetObject(t.Context(), testbed.S3Bucket, "sharded/archive/latest/report.json", minio.GetObjectOptions{}))
	got := parsed(must(io.ReadAll(latest)))
	want := parsed(fluxaudit(t, nil, "report", "--all-contexts", "--kubeconfig", kubeconfig, "-o", "json"))
	if len(got.Coverage) != 2 || len(want.Findings) == 0 || !slices.Equal(got.ids(), want.ids()) {
		t.Errorf("%d clusters with the findings %v, want 2 with %v", len(got.Coverage), got.ids(), want.ids())
	}
}

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	if output, err := exec.Command("promtool", "test", "rules", "alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v (`make test` installs promtool): %s", err, output)
	}
}
