package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const releaseCount, objectsARelease = 1000, 30

func (b bench) releases() {
	chart := recordedChart()
	without, with := inTurn(7, b.toCSV("--whole-cluster", "-f", writeDump("objects.json", chart.installs(false))),
		b.toCSV("--whole-cluster", "-f", writeDump("releases.json", chart.installs(true))))
	row("30,000 objects in 1,000 Helm releases, with the releases' Secrets", with, times(with, without, "the time without them"))
}

// chart is objects that helm-controller applied in the recording. NS stands for their namespace.
type chart struct {
	live, ids []string
	manifest  string
}

// recordedChart has one edited object in ten.
func recordedChart() (c chart) {
	var sound, edited []unstructured.Unstructured
	for path, into := range map[string]*[]unstructured.Unstructured{"verdicts/before.json": &sound, "verdicts/after.json": &edited} {
		for _, object := range must(testbed.ReadList(path)) {
			if object.GetLabels()[snapshot.HelmRelease.NameLabel] != "" && object.GetKind() == "Deployment" {
				*into = append(*into, object)
			}
		}
	}
	for i := range objectsARelease {
		declared, live := sound[i%len(sound)].DeepCopy(), sound[i%len(sound)].DeepCopy()
		if i%10 == 0 {
			live = edited[i%len(edited)].DeepCopy()
		}
		delete(declared.Object, "metadata")
		delete(declared.Object, "status")
		for _, object := range []*unstructured.Unstructured{live, declared} {
			object.SetName(fmt.Sprint("app-", i))
			object.SetNamespace("NS")
			object.SetLabels(map[string]string{snapshot.HelmRelease.NameLabel: "app", snapshot.HelmRelease.NamespaceLabel: "NS"})
		}
		c.live, c.ids = append(c.live, string(must(live.MarshalJSON()))), append(c.ids, fmt.Sprintf(`{"id":"NS_app-%d_apps_Deployment"}`, i))
		c.manifest += "---\n" + string(must(yaml.Marshal(declared.Object)))
	}
	return c
}

// installs yields the chart's objects in namespace after namespace, each with its HelmRelease.
func (c chart) installs(withSecrets bool) iter.Seq[string] {
	release := `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","metadata":{"namespace":"NS","name":"app"},"spec":{"interval":"10m"},` +
		`"status":{"history":[{"name":"app","version":1,"status":"deployed"}],"inventory":{"entries":[` + strings.Join(c.ids, ",") + `]}}}`
	return func(yield func(string) bool) {
		for i := range releaseCount {
			namespace := fmt.Sprint("team-", i)
			objects := append([]string{release}, c.live...)
			if withSecrets {
				objects = append(objects, c.secret(namespace))
			}
			for _, object := range objects {
				if !yield(strings.NewReplacer(`"NS"`, `"`+namespace+`"`, `"NS_`, `"`+namespace+`_`).Replace(object)) {
					return
				}
			}
		}
	}
}

// secret holds the manifest and, as a real one does, the chart's templates.
func (c chart) secret(namespace string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	check(json.MarshalWrite(writer, struct {
		Namespace string `json:"namespace"`
		Chart     []byte `json:"chart"`
		Manifest  string `json:"manifest"`
	}{namespace, []byte(c.manifest), strings.ReplaceAll(c.manifest, ": NS\n", ": "+namespace+"\n")}))
	check(writer.Close())
	return `{"apiVersion":"v1","kind":"Secret","metadata":{"namespace":"NS","name":"sh.helm.release.v1.app.v1"},"data":{"release":"` +
		base64.StdEncoding.EncodeToString(base64.StdEncoding.AppendEncode(nil, packed.Bytes())) + `"}}`
}
