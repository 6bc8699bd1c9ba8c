package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

// The releases and Kustomizations apply 30,000 Deployments together.
const (
	renderedCount, chartCount, objectsAChart = 500, 20, 40
	kustomizationCount, objectsAFolder       = 200, 50
)

func oneInEveryTenth(applier int) int {
	if applier%10 == 9 {
		return 1
	}
	return 0
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: SPACE
spec:
  replicas: 2
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      containers:
        - name: app
          image: IMAGE
`

// desired audits a cluster whose credentials may not read Secrets, so that every chart is rendered.
func (b bench) desired() {
	cluster := must(testbed.StartCluster(testbed.FluxKinds()...))
	defer func() { check(cluster.Stop()) }()
	fleet := desiredFleet{cluster: cluster, artifacts: fstest.MapFS{}, releases: renderedCount, editsOf: oneInEveryTenth}
	var downloads atomic.Int64
	defer must(cluster.ServeArtifacts(context.Background(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		http.FileServerFS(fleet.artifacts).ServeHTTP(w, r)
	})))()
	fleet.addReleases()
	fleet.addKustomizations()
	check(testbed.WriteKubeconfig("no-secrets", map[string]*rest.Config{"bench": withoutSecrets(cluster)}))
	on := []string{"--kubeconfig", "no-secrets"}
	off := withoutDesiredState(on...)

	b.report(append([]string{"-o", "desired.json"}, on...)...)
	var first struct {
		Coverage []report.Coverage `json:"coverage"`
	}
	check(json.Unmarshal(must(os.ReadFile("desired.json")), &first))
	state, fetched := first.Coverage[0].DesiredState, downloads.Load()
	without, with := inTurn(3, b.toCSV(off...), b.toCSV(on...))
	row(fmt.Sprintf("%d live objects of %d releases and %d Kustomizations (%d known, %d downloads)",
		renderedCount*objectsAChart+kustomizationCount*objectsAFolder, renderedCount, kustomizationCount, state.Known, fetched),
		with, times(with, without, "the audit with neither artifacts nor releases"))
	run := func(archive string, args []string) func() cost {
		b.archived(archive, args...)
		return func() cost { return b.archived(archive, args...) }
	}
	without, with = inTurn(3, run("off", off), run("on", on))
	row("A second `run` on them", with, times(with, without, "a `run` with neither"))
	downloads.Store(0)
	one := measure(3, b.binary, append([]string{"explain", "deploy/app0-0", "-n", "team-0"}, on...)...)
	row("`explain` for one of them", one, fmt.Sprintf("%d download", downloads.Load()/3))
}

func withoutSecrets(cluster *testbed.Cluster) *rest.Config {
	const name = "no-secrets"
	read, meta := []string{"get", "list"}, metav1.ObjectMeta{Name: name}
	groups := []string{"apps", "source.toolkit.fluxcd.io", snapshot.HelmRelease.Group, snapshot.Kustomization.Group, snapshot.ResourceSet.Group,
		"image.toolkit.fluxcd.io", "notification.toolkit.fluxcd.io"}
	check(cluster.Client.Create(context.Background(), &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		{APIGroups: groups, Resources: []string{"*"}, Verbs: read},
		{APIGroups: []string{""}, Resources: []string{"namespaces", "configmaps", "services", "pods", "pods/portforward"}, Verbs: read},
	}}))
	check(cluster.Client.Create(context.Background(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name}},
	}))
	return must(cluster.AddUser(envtest.User{Name: name}, nil)).Config()
}

type desiredFleet struct {
	cluster   *testbed.Cluster
	artifacts fstest.MapFS
	releases  int
	// editsOf says how many of an applier's objects have an edited image.
	editsOf func(applier int) int
	// releaseMetadata has more members of each HelmRelease's metadata.
	releaseMetadata string
}

// serve returns the status.artifact of some files.
func (f desiredFleet) serve(path, revision string, files fstest.MapFS) string {
	packed := must(testbed.Tarball(files))
	f.artifacts[path] = &fstest.MapFile{Data: packed}
	return fmt.Sprintf(`{path: %s, url: "http://source-controller.flux-system.svc/%[1]s", revision: %q, digest: "sha256:%x", `+
		`lastUpdateTime: "2026-01-01T00:00:00Z"}`, path, revision, sha256.Sum256(packed))
}

// load stores few objects at a time, because a child's peak counts this process's own.
func (f desiredFleet) load(texts ...string) {
	objects := make([]unstructured.Unstructured, len(texts))
	for i, text := range texts {
		check(yaml.Unmarshal([]byte(text), &objects[i]))
	}
	check(f.cluster.Load(context.Background(), objects))
}

// applied returns an applier's live Deployments, and its inventory.
func applied(kind *snapshot.ApplierKind, namespace, name string, count, edits int) (objects []string, inventory string) {
	const entry = `{manager: %s, operation: %s, apiVersion: apps/v1, time: "2026-01-0%dT00:00:00Z", fieldsType: FieldsV1, fieldsV1: {%s}}`
	const container = `"f:spec": {"f:containers": {'k:{"name":"app"}': {%s}}}`
	labels := fmt.Sprintf(`%s: %s, %s: %s`, kind.NameLabel, name, kind.NamespaceLabel, namespace)
	var annotations, helmLabel, helmAnnotations string
	if kind == snapshot.HelmRelease { // Helm adds these to every object.
		labels += ", app.kubernetes.io/managed-by: Helm"
		annotations = fmt.Sprintf("meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: %s", name, namespace)
		helmLabel = `"f:app.kubernetes.io/managed-by": {}, `
		helmAnnotations = `"f:annotations": {"f:meta.helm.sh/release-name": {}, "f:meta.helm.sh/release-namespace": {}}, `
	}
	for i := range count {
		image, owned, edit := "app:1", `".": {}, "f:name": {}, "f:image": {}`, ""
		if i < edits {
			image, owned = "app:hotfix", `".": {}, "f:name": {}`
			edit = fmt.Sprintf(entry, "kubectl-set", "Update", 3, `"f:spec": {"f:template": {`+fmt.Sprintf(container, `"f:image": {}`)+"}}")
		}
		apply := fmt.Sprintf(entry, kind.Manager, "Apply", 2, fmt.Sprintf(`"f:metadata": {%s"f:labels": {%s"f:%s": {}, "f:%s": {}}}, `+
			`"f:spec": {"f:replicas": {}, "f:selector": {}, "f:template": {"f:metadata": {"f:labels": {"f:app": {}}}, `+container+"}}",
			helmAnnotations, helmLabel, kind.NameLabel, kind.NamespaceLabel, owned))
		object := fmt.Sprint(name, "-", i)
		objects = append(objects, strings.NewReplacer("NAME", object, "IMAGE", image,
			"SPACE", namespace+"\n  labels: {"+labels+"}\n  annotations: {"+annotations+"}\n  managedFields: ["+apply+", "+edit+"]",
		).Replace(deployment))
		inventory += fmt.Sprintf("{id: %s_%s_apps_Deployment, v: v1},", namespace, object)
	}
	return objects, `conditions: [{type: Ready, status: "True"}], inventory: {entries: [` + inventory + "]}"
}

func (f desiredFleet) addReleases() {
	template := fmt.Sprintf("{{- range $i := until %d }}\n---\n%s{{- end }}\n", objectsAChart, strings.NewReplacer(
		"NAME", `"{{ $.Release.Name }}-{{ $i }}"`, "SPACE", "{{ $.Release.Namespace }}", "IMAGE", "{{ $.Values.image | quote }}").Replace(deployment))
	var charts []string
	for i := range chartCount {
		chart := fmt.Sprint("chart", i)
		charts = append(charts, f.serve(chart+".tgz", "1.0.0", fstest.MapFS{
			chart + "/Chart.yaml":            {Data: []byte("{apiVersion: v2, name: " + chart + ", version: 1.0.0}")},
			chart + "/templates/deploy.yaml": {Data: []byte(template)},
		}))
	}
	for i := range f.releases {
		namespace, name := fmt.Sprint("team-", i/releasesANamespace), fmt.Sprint("app", i)
		objects, status := applied(snapshot.HelmRelease, namespace, name, objectsAChart, f.editsOf(i))
		f.load(append(objects, fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, name: %s, %[6]s},
spec: {interval: 10m, values: {image: "app:1"}, chart: {spec: {chart: chart%[3]d, sourceRef: {kind: HelmRepository, name: charts}}}},
status: {%s, helmChart: %[1]s/%[1]s-%[2]s, history: [{name: %[2]s, namespace: %[1]s, version: 1, status: deployed, chartName: chart%[3]d,
  digest: "sha256:%[5]x", chartVersion: 1.0.0, configDigest: "sha256:%[5]x", lastDeployed: "2026-01-02T00:00:00Z"}]}}`,
			namespace, name, i%chartCount, status, sha256.Sum256([]byte("image: app:1\n")), f.releaseMetadata),
			fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {namespace: %s, name: %[1]s-%s},
spec: {chart: chart%d, sourceRef: {kind: HelmRepository, name: charts}}, status: {artifact: %s}}`,
				namespace, name, i%chartCount, charts[i%chartCount]))...)
	}
}

func (f desiredFleet) addKustomizations() {
	const revision = "main@sha1:0123456789012345678901234567890123456789"
	files := fstest.MapFS{}
	for i := range kustomizationCount {
		name, manifests := fmt.Sprint("folder", i), ""
		for n := range objectsAFolder {
			manifests += "---\n" + strings.NewReplacer("NAME", fmt.Sprint(name, "-", n), "SPACE", "apps", "IMAGE", "app:1").Replace(deployment)
		}
		files[name+"/objects.yaml"] = &fstest.MapFile{Data: []byte(manifests)}
		objects, status := applied(snapshot.Kustomization, "apps", name, objectsAFolder, f.editsOf(i))
		f.load(append(objects, fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
metadata: {namespace: apps, name: %s, uid: %[1]s},
spec: {interval: 10m, path: ./%[1]s, sourceRef: {kind: GitRepository, name: fleet}}, status: {%s, lastAppliedRevision: %q}}`,
			name, status, revision))...)
	}
	f.load(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: apps, name: fleet},
status: {artifact: ` + f.serve("fleet.tar.gz", revision, files) + "}}")
}
