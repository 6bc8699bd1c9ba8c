package preview_test

import (
	"strings"
	"testing"

	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

func chartFile(name, text string) File { return File{Path: "chart/" + name, Text: text} }

func TestAChartsObjectsHaveEveryEffect(t *testing.T) {
	t.Parallel()
	release := func(more string) File {
		return Apps(Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db, namespace: shop",
			"spec: {chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}, "+more+"}"))
	}
	named := func(name, version string) File {
		return chartFile("Chart.yaml", "{apiVersion: v2, name: "+name+", version: "+version+"}")
	}
	claim := func(metadata string) File {
		return chartFile("templates/claim.yaml", "{{ if .Values.storage }}\n"+Claim("data"+metadata, "")+"\n{{ end }}")
	}
	with := func(more ...File) Files {
		return append(Files{
			release(""), named("db", "1.0.0"), chartFile("values.yaml", "{storage: true, tag: v1, label: a, extra: {}}"), claim(""),
			chartFile("templates/web.yaml", strings.Replace(Deployment("web", "'{{ .Values.label }}'", ""), "app:1", "app:{{ .Values.tag }}", 1)),
			chartFile("templates/secret.yaml", Object("v1", "Secret", "login", "stringData: {a: '{{ randAlphaNum 9 }}'}")),
		}, more...)
	}
	const off, fails = "values: {storage: false}", "error apply-fails HelmRelease shop/db"
	all := []string{LosesData, "warning object-pruned Deployment shop/web", "warning object-pruned Secret shop/login",
		"warning object-pruned HelmRelease shop/db"}
	loses, noClaim := []string{LosesData}, chartFile("templates/claim.yaml", "")
	fromValues := func(values string) File {
		return At("apps/values.yaml", Object("v1", "ConfigMap", "values, namespace: shop", "data: {values.yaml: '"+values+"'}"))
	}
	Run(t, []Case{
		{Name: "an image", Before: with(), After: Files{release("values: {tag: v2}")}, Says: []string{"from app:v1 to app:v2"}},
		{Name: "a switch", Before: with(), After: Files{release(off)}, Want: loses, Says: []string{"leaves the chart"}},
		{Name: "a kept claim", Before: with(claim(", annotations: {helm.sh/resource-policy: keep}")), After: Files{release(off)}},
		{Name: "valuesFrom", Before: with(release("valuesFrom: [{kind: ConfigMap, name: values}]"), fromValues("tag: v1")),
			After: Files{fromValues("storage: false")}, Want: loses},
		{Name: "values that are not at hand", Before: with(release("valuesFrom: [{kind: Secret, name: more}]")),
			After: Files{release("valuesFrom: [{kind: Secret, name: more}], " + off)}, Want: loses},
		{Name: "a suspended release", Before: with(), After: Files{release("suspend: true, " + off)},
			Want: []string{"warning suspend-declared HelmRelease shop/db"}},
		{Name: "a template", Before: with(), After: Files{noClaim}},
		{Name: "a template and the version", Before: with(), After: Files{noClaim, named("db", "1.1.0")}, Want: loses},
		{Name: "the release", Before: with(), After: Files{Apps()}, Want: all},
		{Name: "the chart's name", Before: with(), After: Files{named("fork", "1.0.0")}, Want: all[:3]},
		{Name: "a selector", Before: with(), After: Files{release("values: {label: b}")}, Want: []string{"error apply-fails Deployment shop/web"}},
		{Name: "a broken template", Before: with(), After: Files{named("db", "1.1.0"), chartFile("templates/claim.yaml", "{{ fail \"no\" }}")},
			Want: []string{fails}},
		{Name: "a misspelt key", Before: with(release("values: {old: 1}")), After: Files{release("values: {old: 1, tagg: v2, extra: {a: b}}")},
			Want: []string{"warning value-ignored HelmRelease shop/db"}, Says: []string{"ignores tagg "}},
		{Name: "a chart that is not at hand", Before: Files{Apps(Release(""))}, After: Files{Apps(Release(off))},
			Gap:  []string{"HelmRepository shop/charts"},
			Says: []string{"release-upgraded HelmRelease shop/db", "may wipe manual changes"}},
	})
}

func TestReferencesThatAChangeBreaks(t *testing.T) {
	t.Parallel()
	layers := func(apps, infra string) File {
		return Root(Layer("apps", "apps", apps), Layer("infra", "infra", infra))
	}
	const needsInfra, broken = "dependsOn: [{name: infra}]", " broken-reference Kustomization flux-system/"
	infra, fromSecret := At("infra/a.yaml"), "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
	Run(t, []Case{
		{Name: "a circle", Before: Files{infra, layers(needsInfra, "")}, After: Files{layers(needsInfra, "dependsOn: [{name: apps}]")},
			Want: []string{"error" + broken + "infra"}},
		{Name: "a deleted dependency", Before: Files{infra, layers(needsInfra, "")}, After: Files{Root(Layer("apps", "apps", needsInfra))},
			Want: []string{"error" + broken + "apps", "warning object-pruned Kustomization flux-system/infra"}},
		{Name: "a misspelt one", After: Files{Root(Layer("apps", "apps", needsInfra))}, Want: []string{"warning" + broken + "apps"}},
		{Name: "a Secret that something else provides", Before: Files{infra, layers(fromSecret, "")},
			After: Files{layers(fromSecret, fromSecret), Apps(Claim(Data+", labels: {a: '${a}'}", ""))}},
	})
}
