package chart_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
)

func helm(t *testing.T, stdin string, arguments ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "helm", arguments...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	command.Env = append(os.Environ(), "HOME="+t.TempDir(), "KUBECONFIG="+os.DevNull)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("helm: %v: %s", err, &stderr)
	}
	return string(output)
}

// asLines writes objects as sorted lines of JSON, without the owner labels, which only Flux adds.
func asLines(objects []map[string]any) string {
	var lines []string
	for _, object := range objects {
		metadata, _ := object["metadata"].(map[string]any)
		labels, _ := metadata["labels"].(map[string]any)
		maps.DeleteFunc(labels, func(key string, _ any) bool { return strings.HasPrefix(key, "helm.toolkit.fluxcd.io/") })
		if len(labels) == 0 {
			delete(metadata, "labels")
		}
		if text, _ := json.Marshal(object); object != nil {
			lines = append(lines, string(text))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func helmTemplate(t *testing.T, values string, flags ...string) string {
	t.Helper()
	arguments := strings.Fields("template web testdata/shop -n shop -f - --include-crds --kube-version v1.31.2 -a example.com/v1")
	var objects []map[string]any
	for document := range strings.SplitSeq(helm(t, values, append(arguments, flags...)...), "---\n") {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	return asLines(objects)
}

func rendered(t *testing.T, loaded *chart.Chart, values string, revision int) string {
	t.Helper()
	wanted := request(t, "values: "+values)
	wanted.Revision, wanted.Cluster = revision, chart.Cluster{Version: "v1.31.2", APIs: []string{"example.com/v1"}, AllAPIs: true}
	rendering, err := loaded.Render(t.Context(), wanted)
	if err != nil {
		t.Fatal(err)
	}
	var objects []map[string]any
	for _, object := range rendering.Objects {
		objects = append(objects, object.Content)
	}
	return asLines(objects)
}

func TestAChartRendersAsWithHelmTemplate(t *testing.T) {
	dir := t.TempDir()
	helm(t, "", "package", "testdata/shop", "-d", dir)
	folder, err := chart.Source{Files: os.DirFS("testdata")}.Load("shop")
	if err != nil {
		t.Fatal(err)
	}
	packed, err := chart.Source{Files: os.DirFS(dir)}.Load("shop-1.2.3.tgz")
	if err != nil {
		t.Fatal(err)
	}
	for i, values := range []string{
		"{sessions: {enabled: false}, tags: {pages: true}, global: {tier: db}}", "{}", "{replicas: 3, limits: {cpu: null}, ports: [8080]}",
	} {
		flags := []string{"--is-upgrade=false"}
		if i > 0 {
			flags[0] = "--is-upgrade"
		}
		want := helmTemplate(t, values, flags...)
		for _, loaded := range []*chart.Chart{folder, packed} {
			if got := rendered(t, loaded, values, i+1); got != want {
				t.Errorf("with %s got\n%s\nwant\n%s", values, got, want)
			}
		}
	}
}

func TestASourceGivesDependenciesAndValuesFiles(t *testing.T) {
	source := chart.Source{Files: fstest.MapFS{
		"app/Chart.yaml":             {Data: []byte(chartYAML + "dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]")},
		"app/values.yaml":            {Data: []byte("a: default\nb: default")},
		"app/templates/a.yaml":       {Data: []byte(configMap(`x: {{ include "lib" . }} {{ .Values.a }} {{ .Values.b }} {{ .Chart.Version }}`))},
		"lib/Chart.yaml":             {Data: []byte("apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library")},
		"lib/templates/_helpers.tpl": {Data: []byte(`{{ define "lib" }}shared{{ end }}`)},
		"prod.yaml":                  {Data: []byte("a: prod")},
	}}
	loaded, err := source.Load("app")
	if err == nil {
		loaded, err = loaded.WithValuesFiles(&source, []string{"./prod.yaml", "missing.yaml"}, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	rendering, err := loaded.WithBuildMetadata("7").Render(t.Context(), request(t, ""))
	if err != nil || summary(rendering) != "ConfigMap c x: shared prod 1.0.0+7" {
		t.Errorf("got %+v, %v", rendering, err)
	}
}
