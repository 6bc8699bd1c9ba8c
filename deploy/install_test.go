package deploy_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json"
	authenticationv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// documentedValues are those of the HelmRelease in the docs.
func documentedValues() string {
	var release helmv2.HelmRelease
	check(yaml.UnmarshalStrict(regexp.MustCompile("(?s)\n---\n(.*?)```").FindSubmatch(must(os.ReadFile("../docs/deploy.md")))[1], &release))
	must(os.Stat(filepath.Join("..", release.Spec.Chart.Spec.Chart, "Chart.yaml")))
	return string(release.Spec.Values.Raw)
}

// install waits as helm-controller does. Nothing binds a claim here, as with a class that binds on first use.
func install(t *testing.T, release string, values ...string) {
	t.Helper()
	mustHelm(t, "upgrade --install --wait --timeout 30s --create-namespace --namespace "+release+" "+release+" chart",
		append([]string{documentedValues()}, values...)...)
}

func uninstall(t *testing.T, release string) {
	mustHelm(t, "uninstall --namespace "+release+" "+release)
}

func fetch[T any, P interface {
	*T
	client.Object
}](namespace, name string) (object T) {
	check(cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: namespace, Name: name}, P(&object)))
	return object
}

func TestTheClaimHoldsUpNoInstallAndOutlivesTheRelease(t *testing.T) {
	const release = "fluxaudit-claim"
	// Only a claim of such a class may grow.
	check(cluster.Client.Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "late", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "example.com/disk", AllowVolumeExpansion: new(true), VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}))
	install(t, release)
	first := fetch[corev1.PersistentVolumeClaim](release, release+"-reports")
	expect := func(when, size string) {
		t.Helper()
		claim := fetch[corev1.PersistentVolumeClaim](release, first.Name)
		if claim.UID != first.UID || claim.DeletionTimestamp != nil || claim.Spec.Resources.Requests.Storage().String() != size {
			t.Fatalf("%s: %+v", when, claim)
		}
	}
	install(t, release, "schedule: '@daily'")
	expect("after an upgrade before the first run", "20Gi")
	patchStatus(&first, "{phase: Bound}")
	install(t, release, "archive: {volume: {size: 30Gi}}")
	expect("after it was bound", "30Gi")
	mustHelm(t, "rollback --namespace "+release+" "+release+" 1")
	expect("after a rollback", "30Gi")
	install(t, release, "archive: {volume: {size: 30Gi}}")
	uninstall(t, release)
	expect("after an uninstall", "30Gi")
	install(t, release, "archive: {volume: {size: 40Gi}}")
	uninstall(t, release)
	expect("after a second install", "40Gi")
}

// installed is a release whose jobs run with its own account, and tell a chat.
type installed struct {
	kubelet
	name     string
	messages chan string
}

func installWithChat(t *testing.T, release string, values ...string) installed {
	install(t, release, values...)
	messages := make(chan string, 10)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Text string `json:"text"`
		}
		check(json.UnmarshalRead(r.Body, &message))
		messages <- message.Text
	}))
	t.Cleanup(chat.Close)
	token, config := &authenticationv1.TokenRequest{}, rest.AnonymousClientConfig(cluster.Config)
	check(cluster.Client.SubResource("token").Create(t.Context(), new(fetch[corev1.ServiceAccount](release, release)), token))
	config.BearerToken = token.Status.Token
	node := kubelet{secrets: map[string]map[string]string{"fluxaudit-notify": {"WEBHOOK": chat.URL}}, volumes: map[string]string{}}
	for _, name := range []string{"kubeconfig", "reports", "config", "sign-key", "logs"} {
		node.volumes[name] = t.TempDir()
	}
	check(testbed.WriteKubeconfig(filepath.Join(node.volumes["kubeconfig"], "kubeconfig"), map[string]*rest.Config{"prod": config}))
	return installed{node, release, messages}
}

// tells runs one of the release's jobs, and returns its message, if it had one.
func (i installed) tells(t *testing.T, code int, suffix string) string {
	t.Helper()
	i.run(t, code, fetch[batchv1.CronJob](i.name, i.name+suffix))
	select {
	case text := <-i.messages:
		return text
	default:
		return ""
	}
}

func (i installed) mount(volume, file string, content []byte) string {
	check(os.WriteFile(filepath.Join(i.volumes[volume], file), content, 0o644))
	return filepath.Join(i.volumes[volume], file)
}

// awaitRight waits until the server has seen a role that lets the account list a kind.
func (i installed) awaitRight(t *testing.T, apiVersion, kind string) {
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + i.name + ":" + i.name
	reader, list := must(client.New(config, client.Options{})), &unstructured.UnstructuredList{}
	list.SetAPIVersion(apiVersion)
	list.SetKind(kind + "List")
	check(wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return reader.List(ctx, list) == nil, nil
	}))
}

func TestTheFirstNightReadsCommonAddOnsAndGivesTheRoleForTheRest(t *testing.T) {
	const release = "fluxaudit-first"
	options := envtest.CRDInstallOptions{MaxTime: time.Minute}
	options.CRDs = append(options.CRDs, testbed.Define("bitnami.com/v1alpha1", "SealedSecret"), testbed.Define("example.com/v1", "Widget"))
	must(envtest.InstallCRDs(cluster.Config, options))
	applier := apply("Terraform", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
metadata: {namespace: flux-system, name: add-ons},
spec: {interval: 10m, prune: true, path: ., sourceRef: {kind: GitRepository, name: fleet}}}`)
	defer func() { check(cluster.Client.Delete(t.Context(), applier)) }()
	patchStatus(applier, `{conditions: [{type: Ready, status: "True"}],
inventory: {entries: [{id: flux-system_a_bitnami.com_SealedSecret}, {id: flux-system_a_example.com_Widget}]}}`)

	audit := installWithChat(t, release)
	audit.awaitRight(t, "bitnami.com/v1alpha1", "SealedSecret")
	message := audit.tells(t, 4, "")
	var role rbacv1.ClusterRole
	err := yaml.UnmarshalStrict([]byte(regexp.MustCompile(`(?ms)^{apiVersion.*^]}$`).FindString(message)), &role)
	if err != nil || strings.Count(message, "NOT READ") != 1 || len(role.Rules) != 1 {
		t.Fatalf("%v: %s", err, message)
	}
	check(cluster.Client.Create(t.Context(), &role, client.DryRunAll))
	selector := fetch[rbacv1.ClusterRole]("", release+"-aggregated").AggregationRule.ClusterRoleSelectors[0]
	if !maps.Equal(selector.MatchLabels, role.Labels) {
		t.Errorf("the account does not gain a role with %v", role.Labels)
	}
	// No controller aggregates roles here, so the rules go in by the values.
	install(t, release, "rbac: {rules: "+string(must(json.Marshal(role.Rules)))+"}")
	audit.awaitRight(t, "example.com/v1", "Widget")
	audit.tells(t, 0, "")
}

// logEdit is the audit event of an edit that was made just now.
func logEdit(user, name string) []byte {
	return fmt.Appendf(nil, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%[1]q,"stage":"ResponseComplete",`+
		`"verb":"patch","requestURI":"/api/v1/namespaces/flux-system/configmaps/%[2]s?fieldManager=kubectl-edit","user":{"username":%[1]q},`+
		`"objectRef":{"resource":"configmaps","namespace":"flux-system","name":%[2]q,"apiVersion":"v1"},"responseStatus":{"code":200},`+
		`"requestReceivedTimestamp":%[3]q,"stageTimestamp":%[3]q}`+"\n", user, name, editedAt(name).UTC().Format(metav1.RFC3339Micro))
}

func editedAt(name string) time.Time {
	entries := fetch[corev1.ConfigMap]("flux-system", name).ManagedFields
	return entries[slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "kubectl-edit" })].Time.Time
}

func TestTheChartsCheckTellsOfAHotfixThatIsGoneByNightAndItsRunsAreSigned(t *testing.T) {
	const release = "fluxaudit-signed"
	applyConfigMap("hotfix")
	audit := installWithChat(t, release, `{archive: {signKeySecret: key}, config: {waivers: []}, check: {auditLogs: [/logs/audit.log]},
volumes: [{name: logs, persistentVolumeClaim: {claimName: logs}}], volumeMounts: [{name: logs, mountPath: /logs}]}`)
	audit.awaitRight(t, "v1", "ConfigMap")
	audit.mount("config", "config.yaml", []byte(fetch[corev1.ConfigMap](release, release+"-config").Data["config.yaml"]))
	public, private, _ := ed25519.GenerateKey(nil)
	audit.mount("sign-key", "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
	key := audit.mount("sign-key", "key.pub", pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(public))}))
	audit.tells(t, 0, "")
	archived := must(filepath.Glob(audit.volumes["reports"] + "/[2l]*/*"))

	edit(t, "hotfix")
	audit.mount("logs", "audit.log", logEdit("alice", "hotfix"))
	if message := audit.tells(t, 0, "-check"); !strings.Contains(message, "1 new finding") ||
		!strings.Contains(message, "ConfigMap flux-system/hotfix in prod: alice ") {
		t.Errorf("the first check told %q", message)
	}
	if message := audit.tells(t, 0, "-check"); message != "" {
		t.Errorf("the second check told %q", message)
	}
	if now := must(filepath.Glob(audit.volumes["reports"] + "/[2l]*/*")); !slices.Equal(now, archived) {
		t.Errorf("the checks left %v", now)
	}
	applyConfigMap("hotfix")
	if message := audit.tells(t, 0, ""); message != "" {
		t.Errorf("the night told %q", message)
	}
	fluxaudit(t, nil, "verify", "--archive", audit.volumes["reports"], "--key", key)
	for suffix, hasKey := range map[string]bool{"": true, "-check": false} {
		job := fetch[batchv1.CronJob](release, release+suffix)
		job.Spec.JobTemplate.Spec.Template.Spec.ServiceAccountName = "fluxaudit" // Its namespace is the restricted one.
		acceptedJob(t, job)
		if strings.Contains(job.String(), "SecretName:key,") != hasKey {
			t.Errorf("whether %s has the key should be %t", job.Name, hasKey)
		}
	}
}
