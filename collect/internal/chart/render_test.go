package chart_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
)

const chartYAML = "apiVersion: v2\nname: app\nversion: 1.0.0\n"

func load(t *testing.T, files map[string]string) *chart.Chart {
	t.Helper()
	source := fstest.MapFS{"app/Chart.yaml": {Data: []byte(chartYAML)}}
	for name, text := range files {
		source["app/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	loaded, err := chart.Source{Files: source}.Load("./app")
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// request makes one from a HelmRelease's spec. The ConfigMap "known" is at hand, "absent" is not there, and nothing is known of any other.
func request(t *testing.T, spec string) chart.Request {
	t.Helper()
	release := &helmv2.HelmRelease{}
	release.Name, release.Namespace = "web", "shop"
	if err := yaml.UnmarshalStrict([]byte(spec), &release.Spec); err != nil {
		t.Fatal(err)
	}
	values, err := chart.ValuesOf(release, func(_, name string) (map[string]string, chart.Presence) {
		if name == "known" {
			return map[string]string{"values.yaml": "a: from\nb: from\n", "one": "target"}, chart.Present
		}
		return nil, map[string]chart.Presence{"absent": chart.Absent}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	return chart.Request{Release: release, Values: values, Validate: true}
}

func configMap(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\ndata:\n  " + strings.ReplaceAll(data, "\n", "\n  ") + "\n"
}

// summary writes each object's kind, name and data on a line.
func summary(rendering *chart.Rendering) string {
	var lines []string
	for _, object := range rendering.Objects {
		data, _ := yaml.Marshal(object.Content["data"])
		line := object.Kind() + " " + object.Name() + " " + strings.Join(strings.Fields(string(data)), " ")
		if object.Unsure {
			line += " unsure"
		}
		lines = append(lines, strings.ReplaceAll(line, "fluxaudit-unknown", "?"))
	}
	return strings.Join(lines, "\n")
}

func TestWhatIsNotKnownIsMasked(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\ndata:\n"
	for name, test := range map[string]struct{ template, spec, want string }{
		"values in order": {
			configMap("x: {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}"),
			"valuesFrom: [{kind: ConfigMap, name: known}, {kind: ConfigMap, name: known, valuesKey: one, targetPath: c}," +
				" {kind: Secret, name: absent, optional: true}]\nvalues: {b: own}",
			"ConfigMap c x: from own target",
		},
		"chance": {
			configMap("a: {{ randAlphaNum 8 | sha256sum }}\nb: {{ (genCA \"x\" 1).Cert | b64enc }}\nc: {{ uuidv4 }}\nd: fixed"), "",
			"ConfigMap c a: '?' b: '?' c: '?' d: fixed",
		},
		"clock": {configMap(`a: {{ now | date "2006" | quote }}`), "", "ConfigMap c a: '?'"},
		"order of keys": {configMap("a: {{ keys .Values | join \"-\" }}\nb: {{ keys .Values | sortAlpha | join \"-\" }}"), "values: {p: 1, q: 2}",
			"ConfigMap c a: '?' b: p-q"},
		"a name by chance": {strings.Replace(configMap("a: b"), "name: c", "name: c{{ randAlpha 4 }}", 1), "", "ConfigMap ? a: b unsure"},
		"a Secret's key": {
			configMap("a: {{ .Values.token | b64enc }}\nb: fixed"), "valuesFrom: [{kind: Secret, name: hidden, valuesKey: k, targetPath: token}]",
			"ConfigMap c a: '?' b: fixed",
		},
		"a required value in a Secret": {
			configMap(`a: {{ required "set it" .Values.token }}`), "valuesFrom: [{kind: Secret, name: hidden}]", "ConfigMap c a: '?'",
		},
		"another object": {configMap(`a: {{ dig "spec" "x" "none" (lookup "apps/v1" "Deployment" "shop" "web") }}`), "",
			"ConfigMap c a: none unsure"},
		"its own Secret, which an upgrade needs": {
			`{{ $old := lookup "v1" "Secret" "shop" "s" }}{{ if and .Release.IsUpgrade (not $old) }}{{ fail "no password" }}{{ end }}` + "\n" +
				secret + `  p: {{ dig "data" "p" "bmV3" $old }}`, "", "Secret s p: '?'",
		},
		"an API that may be served": {
			`{{ if .Capabilities.APIVersions.Has "example.com/v1" }}` + "\n" + configMap("a: b") + "{{ end }}", "", "ConfigMap c a: b unsure",
		},
		"built-in APIs": {
			configMap(`a: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}-{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}`),
			"", "ConfigMap c a: true-false",
		},
		"no DNS": {configMap(`a: x{{ getHostByName "localhost" }}`), "", "ConfigMap c a: x"},
	} {
		t.Run(name, func(t *testing.T) {
			wanted := request(t, test.spec)
			wanted.Revision = 2
			rendering, err := load(t, map[string]string{"templates/a.yaml": test.template}).Render(t.Context(), wanted)
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(rendering); got != strings.ReplaceAll(test.want, "'?'", "?") {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestFailuresAreTypedAndQuoteNoValue(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(outside, []byte(`{"const": "canary"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		template, schema, spec string
		cause                  chart.Cause
		says                   string
	}{
		"required": {template: "\n" + `{{ required "set the host" .Values.host }}`, cause: chart.TemplateFails,
			says: `templates/a.yaml:2: a template fails: the chart says "set the host"`},
		"fail":        {template: `{{ fail (printf "bad %s" .Values.token) }}`, cause: chart.TemplateFails, says: "refuses the values"},
		"tpl":         {template: `{{ tpl (print "{{" .Values.token) . }}`, cause: chart.TemplateFails, says: "templates/a.yaml:1"},
		"not YAML":    {template: "a: [{{ .Values.token }}", cause: chart.BadManifest, says: "templates/a.yaml"},
		"a key twice": {template: configMap("{{ .Values.token }}: a\n{{ .Values.token }}: b"), cause: chart.BadManifest, says: "twice"},
		"schema": {schema: `{"properties": {"token": {"enum": ["a"]}}, "required": ["host"]}`, cause: chart.SchemaRefuses,
			says: "at host, token"},
		"schema outside the chart": {
			schema: `{"properties": {"token": {"type": "integer"}, "other": {"$ref": "file://` + outside + `"}}}`, spec: "other: x,",
			cause: chart.SchemaRefuses, says: "at token",
		},
		"endless loop": {template: "{{ range 1000000000000 }}{{ end }}", cause: chart.TooSlow},
		"endless calls": {template: `{{ define "a" }}{{ if lt . 99 }}{{ template "a" add1 . }}{{ template "a" add1 . }}{{ end }}{{ end }}` +
			`{{ template "a" 0 }}`, cause: chart.TooSlow},
		"a huge list":    {template: "{{ until 100000000000 }}", cause: chart.TooMuchOutput},
		"a huge string":  {template: `{{ repeat 100000000000 "ab" }}`, cause: chart.TooMuchOutput},
		"endless output": {template: "{{ range 1000000000000 }}" + strings.Repeat("a", 1<<20) + "{{ end }}", cause: chart.TooMuchOutput},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"templates/a.yaml": test.template}
			if test.schema != "" {
				files["values.schema.json"] = test.schema
			}
			wanted := request(t, "values: {"+test.spec+" token: canary}")
			if test.cause == chart.TooSlow {
				wanted.Timeout = 50 * time.Millisecond
			}
			_, err := load(t, files).Render(t.Context(), wanted)
			failure, _ := errors.AsType[*chart.Failure](err)
			if failure == nil || failure.Cause != test.cause || !strings.Contains(err.Error(), test.says) || strings.Contains(err.Error(), "canary") {
				t.Errorf("got %v, want %q with %q", err, test.cause, test.says)
			}
		})
	}
}

func TestPostRenderersRunBeforeCommonMetadataAndOwnerLabels(t *testing.T) {
	loaded := load(t, map[string]string{
		"templates/a.yaml":    configMap("a: b"),
		"templates/hook.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: h\n  annotations: {helm.sh/hook: pre-install}\ndata: {a: b}",
		"crds/crd.yaml":       "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: d}\n---\n" + configMap("a: b"),
	})
	const spec = `
commonMetadata: {labels: {team: common, helm.toolkit.fluxcd.io/name: other}}
postRenderers:
- kustomize:
    patches:
    - target: {kind: ConfigMap}
      patch: '[{"op": "add", "path": "/data/a", "value": "patched"}, {"op": "add", "path": "/metadata/labels", "value": {"team": "patch"}}]'
`
	for strategy, hook := range map[string]string{"combined": "patched", "separate": "patched", "nohooks": "b"} {
		rendering, err := loaded.Render(t.Context(), request(t, spec+"postRenderStrategy: "+strategy))
		if err != nil {
			t.Fatal(err)
		}
		if got := summary(rendering); got != "ConfigMap c a: patched\nConfigMap h a: "+hook+"\nCustomResourceDefinition d null" {
			t.Fatalf("%s: got %s", strategy, got)
		}
		objects := rendering.Objects
		metadata, _ := yaml.Marshal(objects[0].Content["metadata"])
		const want = "labels:\n  helm.toolkit.fluxcd.io/name: web\n  helm.toolkit.fluxcd.io/namespace: shop\n  team: common\nname: c\n"
		if string(metadata) != want || objects[0].File != "templates/a.yaml" || objects[1].Role != chart.Hook || objects[2].Role != chart.CRD {
			t.Errorf("%s: got %+v", strategy, objects)
		}
	}
}

func TestAFolderLeadsThroughNoLink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	err := errors.Join(
		os.CopyFS(outside, fstest.MapFS{"Chart.yaml": {Data: []byte(chartYAML)}, "secret": {Data: []byte("a: canary")}}),
		os.CopyFS(dir, fstest.MapFS{
			"app/Chart.yaml":       {Data: []byte(chartYAML)},
			"app/templates/a.yaml": {Data: []byte(configMap(`a: x{{ .Files.Get "link" | b64enc }}`))},
		}),
		os.Symlink(filepath.Join(outside, "secret"), filepath.Join(dir, "app/link")), os.Symlink(outside, filepath.Join(dir, "linked")),
	)
	if err != nil {
		t.Fatal(err)
	}
	source := chart.Source{Files: os.DirFS(dir)}
	loaded, err := source.Load("app")
	if err != nil {
		t.Fatal(err)
	}
	if rendering, err := loaded.Render(t.Context(), request(t, "")); err != nil || summary(rendering) != "ConfigMap c a: x" {
		t.Errorf("got %v, %v", rendering, err)
	}
	for _, name := range []string{"linked", "../" + filepath.Base(outside)} {
		if _, err := source.Load(name); err == nil {
			t.Errorf("%s was loaded", name)
		}
		if _, err := loaded.WithValuesFiles(&source, []string{name + "/secret"}, false); err == nil {
			t.Errorf("%s/secret was read", name)
		}
	}
}
