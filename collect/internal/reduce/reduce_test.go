package reduce_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers:
        - {name: app, image: app}
`

func applier(kind *snapshot.ApplierKind) *snapshot.Object {
	return &snapshot.Object{
		Type: &snapshot.Type{GroupKind: kind.GroupKind}, Namespace: "flux-system", Name: "apps",
		Detail: &snapshot.Detail{Applier: &snapshot.Applier{Helm: new(snapshot.Helm)}},
	}
}

func build(kind *snapshot.ApplierKind, manifests ...string) *snapshot.Build {
	var texts []reduce.Text
	for i, manifest := range manifests {
		texts = append(texts, reduce.Text{JSON: Must(yaml.YAMLToJSON([]byte(manifest))), File: fmt.Sprintf("%d.yaml", i)})
	}
	return reduce.Reducer{Applier: applier(kind), Live: new(snapshot.Context).Find}.Build(texts)
}

func TestEachKindOfApplierAddsItsOwnLabels(t *testing.T) {
	for _, kind := range snapshot.ApplierKinds {
		got := build(kind, deployment).Manifests[0]
		label := snapshot.PathOf("metadata", "labels", kind.NameLabel)
		if got.Labels.Get(kind.NameLabel) != "apps" || len(got.Labels) != 2 || !got.Fields.Has(label) {
			t.Errorf("%s: %v", kind.Kind, got.Labels)
		}
	}
}

func TestFluxAndHelmAgreeOnSuspendAndOneReplica(t *testing.T) {
	const cronJob = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: job, namespace: shop}, spec: {suspend: %s}}"
	for manifest, want := range map[string]string{
		deployment:                     "false false",
		deployment + "  replicas: 1\n": "false true",
		deployment + "  replicas: 2\n": "false false",
		fmt.Sprintf(cronJob, "true"):   "true false",
		fmt.Sprintf(cronJob, "false"):  "false false",
	} {
		var object map[string]any
		Must(0, utiljson.Unmarshal(Must(yaml.YAMLToJSON([]byte(manifest))), &object))
		byHelm := new(reduce.Releases).ManifestOf(object, applier(snapshot.HelmRelease), "shop", new(snapshot.Context))
		for _, got := range []snapshot.Manifest{byHelm, build(snapshot.Kustomization, manifest).Manifests[0]} {
			if fmt.Sprint(got.Suspend, got.OneReplica) != want {
				t.Errorf("%s: got %t and %t, want %s", manifest, got.Suspend, got.OneReplica, want)
			}
		}
	}
}

func TestASuspendThatAVariableHidesIsUncertain(t *testing.T) {
	got := build(snapshot.Kustomization, "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: b}, "+
		"spec: {suspend: "+snapshot.UnknownValue+"}}").Manifests[0]
	if got.Suspend || fmt.Sprint(got.Uncertain) != "[spec.suspend]" {
		t.Errorf("suspend is %t, and %v is uncertain", got.Suspend, got.Uncertain)
	}
}

func TestABadManifestFailsTheBuildAndIsNamedByItsFile(t *testing.T) {
	for manifest, want := range map[string]string{
		"{kind: Secret, stringData: {password: hunter2}}": "1.yaml: a manifest lacks its apiVersion, kind or name",
		"{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, stringData: {password: {hunter2: }}}": "1.yaml: Secret shop/s " +
			"has a value of the wrong type",
	} {
		if got := build(snapshot.Kustomization, deployment, manifest); got.Failure != want || got.Manifests != nil {
			t.Errorf("got %q and %d manifests, want %q", got.Failure, len(got.Manifests), want)
		}
	}
}

func TestDroppedFieldsComeWithTheLikelyOne(t *testing.T) {
	misspelt := strings.Replace(deployment, "image: app}", "image: app, imagePullPolcy: Always, volumes: []}", 1)
	got := build(snapshot.Kustomization, misspelt+"  serviceAccountName: web\n  colour: red\n",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r, namespace: shop}, rulez: []}")
	const pod = "spec.template.spec."
	want := []snapshot.Dropped{
		{Field: "spec.colour"}, {Field: "spec.serviceAccountName", Likely: pod + "serviceAccountName"},
		{Field: pod + "containers[name=app].imagePullPolcy", Likely: pod + "containers[name=app].imagePullPolicy"},
		{Field: pod + "containers[name=app].volumes", Likely: pod + "volumes"},
	}
	if !slices.Equal(got.Manifests[0].Dropped, want) || got.Manifests[1].Dropped != nil {
		t.Errorf("%v and %v", got.Manifests[0].Dropped, got.Manifests[1].Dropped)
	}
}
