package decode_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestAStatusOfTheWrongShapeCostsOnlyItsApplier(t *testing.T) {
	for _, status := range []string{`[]`, `{"conditions":{}}`, `{"conditions":[7]}`, `{"inventory":{"entries":[{"id":[]}]}}`, `{"history":"x"}`} {
		applier := `{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"name":"apps"},"status":` + status + `}`
		got := Must(Load(ListOf(ConfigMap("a"), applier))).Contexts[0]
		if len(got.Objects) != 1 || len(got.Unread) != 1 || got.Unread[0].Name != "apps" || !strings.Contains(got.Unread[0].Reason, "was expected") {
			t.Errorf("%s gave %+v", status, got)
		}
	}
}

func TestOneMalformedEntryCostsNoOther(t *testing.T) {
	a, z := ConfigMap("a"), ConfigMap("z")
	badEntry := func(Entry string) string {
		return strings.Replace(ConfigMap("m"), `"managedFields":[`, `"managedFields":[`+Entry+",", 1)
	}
	for text, objects := range map[string]int{
		ListOf(a, "null", z): 2, ListOf(a, `{"kind":"Pod","apiVersion":"v1"}`, z): 2, ListOf(a, `{"kind": tru}`, z): 2,
		AsYAML(ListOf(a, ListOf(ConfigMap("m")), z)): 2, ListOf(a, ListOf(ListOf(ConfigMap("m"))), z): 2,
		a + "\n" + ConfigMap("m")[:70] + "\n" + z + "\n":                                     2,
		AsYAML(a) + "---\nkind: [unclosed\n---\n" + AsYAML(z):                                2,
		"Error from server (Forbidden): alerts is forbidden\n" + ListOf(a, z):                2,
		ListOf(a, badEntry(`"text"`), z):                                                     3,
		ListOf(a, badEntry(`{"manager":"x","operation":"Update","time":7}`), z):              3,
		ListOf(a, badEntry(`{"manager":"x","operation":"Update","fieldsV1":{"k:{":{}}}`), z): 3,
	} {
		snap, err := Load(text)
		if err != nil {
			t.Errorf("%v from %s", err, text)
			continue
		}
		got := snap.Contexts[0]
		if len(got.Objects) != objects || len(got.Unread) != 1 ||
			slices.ContainsFunc(got.Objects, func(o *snapshot.Object) bool { return len(o.Entries) != 1 }) {
			t.Errorf("%d objects and %v from %s", len(got.Objects), got.Unread, text)
		}
	}
}

func TestNoContentReachesASnapshot(t *testing.T) {
	const secret = "hunter2"
	snap := Must(Load(strings.NewReplacer("SECRET", secret, "ENTRY", Entry).Replace(`
apiVersion: v1
kind: Secret
metadata:
  name: s
  managedFields: [ENTRY]
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"SECRET"}}'
    kapp.k14s.io/original: '{"data":"SECRET"}'
    influxdb.io/token: SECRET
data: {password: SECRET}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: h, annotations: {example.com/key: SECRET}}
spec: {values: {password: SECRET}}
status: {conditions: [{type: Ready, status: "False", message: SECRET}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: k}
spec:
  postBuild: {substitute: {password: SECRET}}
  patches:
    - patch: '{kind: Secret, metadata: {name: s}, stringData: {name: SECRET}} # SECRET'
    - patch: '[{op: add, path: /spec/values/db/name, value: SECRET}, {op: add, path: /spec/env/-, value: {name: A, value: SECRET}},
        {op: test, path: /a, value: SECRET}]'
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: r}
spec:
  inputs: [{password: SECRET}]
  resourcesTemplate: "fluxcd.controlplane.io/reconcile: << fail inputs.password >>"
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSetInputProvider
metadata: {name: p}
status: {exportedInputs: [{password: SECRET}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: g}
spec: {url: "https://me:SECRET@example.com", suspend: SECRET}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kustomize-controller}
spec: {template: {spec: {containers: [{image: "x/kustomize-controller:v1.9.4", args: [--token=SECRET, --override-manager, k9s]}]}}}
---
kind: Secret
data: *SECRET
`)))
	if text := Stored(snap); strings.Contains(text, secret) || !strings.Contains(text, `"overrideManagers":["k9s"]`) ||
		len(snap.Contexts[0].Objects) != 6 {
		t.Errorf("the snapshot holds:\n%s", text)
	}
}
