package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	appsconfig "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const releaseCount, objectsARelease, releasesANamespace = 1000, 30, 10

func (b bench) releases() {
	chart := recordedChart()
	without, with := inTurn(11, b.toCSV("--whole-cluster", "-f", writeDump("objects.json", chart.installs(false))),
		b.toCSV("--whole-cluster", "-f", writeDump("releases.json", chart.installs(true))))
	row("A dump of 30,000 objects with their 1,000 Helm releases", with, times(with, without, "the time without the releases"))

	cluster := must(testbed.StartCluster(testbed.FluxKinds()...))
	defer func() { check(cluster.Stop()) }()
	// The objects go in by the few, because a child's peak counts this process's own.
	var some []unstructured.Unstructured
	for text := range chart.installs(true) {
		var object unstructured.Unstructured
		check(object.UnmarshalJSON([]byte(text)))
		some = append(some, object)
		if object.GetKind() == "Secret" {
			check(cluster.Load(context.Background(), some))
			some = nil
		}
	}
	check(testbed.WriteKubeconfig("kubeconfig", map[string]*rest.Config{"bench": cluster.Config}))
	without, with = inTurn(5, b.toCSV(withoutDesiredState("--kubeconfig", "kubeconfig")...),
		b.toCSV("--kubeconfig", "kubeconfig"))
	row("The same live", with, times(with, without, "the time without the releases"))
}

// chart is objects that helm-controller applied in the recording. SPACE stands for their namespace, and APP for their release.
type chart struct {
	live, ids []string
	manifest  string
}

// recordedChart has one edited object in ten: two images, and one count of replicas.
// Its manifest is what helm-controller owned before the edits.
func recordedChart() (c chart) {
	after := must(testbed.ReadList("verdicts/after.json"))
	sound := slices.DeleteFunc(must(testbed.ReadList("verdicts/before.json")), func(o unstructured.Unstructured) bool {
		return o.GetKind() != "Deployment" || slices.ContainsFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
			return e.Subresource != "status" && (e.Manager != snapshot.HelmRelease.Manager || e.Operation != metav1.ManagedFieldsOperationApply)
		})
	})
	edited := func(before *unstructured.Unstructured) *unstructured.Unstructured {
		return &after[slices.IndexFunc(after, func(o unstructured.Unstructured) bool {
			return o.GetKind() == before.GetKind() && o.GetNamespace() == before.GetNamespace() && o.GetName() == before.GetName()
		})]
	}
	edits := map[int]string{0: "f:image", 10: "f:replicas", 20: "f:image"}
	for i := range objectsARelease {
		before := &sound[i%len(sound)]
		live := before.DeepCopy()
		if field := edits[i]; field != "" {
			before = &sound[slices.IndexFunc(sound, func(o unstructured.Unstructured) bool {
				return slices.ContainsFunc(edited(&o).GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
					return e.Manager != snapshot.HelmRelease.Manager && bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(field))
				})
			})]
			live = edited(before).DeepCopy()
		}
		name, labels := fmt.Sprint("APP-", i), map[string]string{snapshot.HelmRelease.NameLabel: "APP", snapshot.HelmRelease.NamespaceLabel: "SPACE"}
		var typed appsv1.Deployment
		check(runtime.DefaultUnstructuredConverter.FromUnstructured(before.Object, &typed))
		declared := must(appsconfig.ExtractDeployment(&typed, snapshot.HelmRelease.Manager)).WithName(name).WithNamespace("SPACE").WithLabels(labels)
		live.SetName(name)
		live.SetNamespace("SPACE")
		live.SetLabels(declared.Labels)
		c.live, c.ids = append(c.live, string(must(live.MarshalJSON()))), append(c.ids, `{"id":"SPACE_`+name+`_apps_Deployment"}`)
		c.manifest += "---\n" + string(must(yaml.Marshal(declared)))
	}
	return c
}

// installs yields the chart's objects in release after release, each with its HelmRelease.
func (c chart) installs(withSecrets bool) iter.Seq[string] {
	release := `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","metadata":{"namespace":"SPACE","name":"APP"},` +
		`"spec":{"interval":"10m"},` +
		`"status":{"history":[{"name":"APP","version":1,"status":"deployed"}],"inventory":{"entries":[` + strings.Join(c.ids, ",") + `]}}}`
	return func(yield func(string) bool) {
		for i := range releaseCount {
			names := strings.NewReplacer("SPACE", fmt.Sprint("team-", i/releasesANamespace), "APP", fmt.Sprint("app", i))

			for _, object := range append([]string{release}, c.live...) {
				if !yield(names.Replace(object)) {
					return
				}
			}
			if withSecrets && !yield(c.secret(names)) {
				return
			}
		}
	}
}

// secret holds the manifest and, as a real one does, the chart's templates.
func (c chart) secret(names *strings.Replacer) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	check(json.MarshalWrite(writer, struct {
		Namespace string `json:"namespace"`
		Chart     []byte `json:"chart"`
		Manifest  string `json:"manifest"`
	}{names.Replace("SPACE"), []byte(c.manifest), names.Replace(c.manifest)}))
	check(writer.Close())
	return names.Replace(`{"apiVersion":"v1","kind":"Secret","metadata":{"namespace":"SPACE","name":"sh.helm.release.v1.APP.v1",`+
		`"labels":{"owner":"helm","name":"APP","status":"deployed","version":"1"}},"data":{"release":"`) +
		base64.StdEncoding.EncodeToString(base64.StdEncoding.AppendEncode(nil, packed.Bytes())) + `"}}`
}
