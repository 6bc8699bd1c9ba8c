package preview_test

import (
	"strings"
	"testing"

	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

func TestAPreviewForeseesAnApplyThatFails(t *testing.T) {
	t.Parallel()
	root, apps, layer, at := Root, Apps, Layer, At
	web := func(label, more string) Files {
		return Files{apps(Deployment("web, namespace: shop", label, more))}
	}
	claim := func(more string) Files { return Files{apps(Claim(Data, more))} }
	const recreate, file = "strategy: {type: Recreate}", "apps/objects.yaml"
	build := []string{"error apply-fails Kustomization flux-system/apps"}
	ofWeb, ofClaim := []string{"error apply-fails Deployment shop/web"}, []string{"error apply-fails PersistentVolumeClaim shop/data"}
	Run(t, []Case{
		{Name: "broken YAML", After: Files{apps("kind: [")}, Want: build, Says: []string{file}},
		{Name: "a missing file", After: Files{at("apps/kustomization.yaml", "resources: [gone.yaml]")}, Want: build, Says: []string{"gone.yaml"}},
		{Name: "a missing path", After: Files{root(layer("apps", "gone", ""))}, Want: build, Says: []string{"gone"}},
		{Name: "an unset variable", Before: Files{root(layer("apps", "apps", "postBuild: {substitute: {other: value}}"))},
			After: Files{at("apps/new.yaml", Object("v1", "ConfigMap", Data, `data: {mode: "${mode}", size: "${size:=big}"}`))},
			Want:  build, Says: []string{"no value: mode in apps/new.yaml."}},
		{Name: "a misspelt field", Before: Files{apps(Release(""))},
			After: Files{apps(Release("driftDetecton: {mode: enabled}"))},
			Want:  []string{"error apply-fails HelmRelease shop/db"}, Says: []string{file, "spec.driftDetecton", "driftDetection"}},
		{Name: "a new selector", Before: web("a", ""), After: web("b", ""), Want: ofWeb, Says: []string{file, "spec.selector"}},
		{Name: "a new storage class", Before: claim("storageClassName: slow"), After: claim("storageClassName: fast"), Want: ofClaim},
		{Name: "a dropped volumeName", Before: claim("volumeName: disk"), After: claim(""), Want: ofClaim,
			Says: []string{"spec.volumeName is dropped"}},
		{Name: "Recreate over the default", Before: web("a", ""), After: web("a", recreate), Want: ofWeb, Says: []string{"rollingUpdate"}},
		{Name: "Recreate over a declared rollingUpdate", After: web("a", recreate),
			Before: web("a", "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")},
		{Name: "Recreate in a new object", Before: Files{apps()}, After: web("a", recreate)},
		{Name: "a forced change", Before: append(claim("storageClassName: slow"), root(layer("apps", "apps", "force: true"))),
			After: claim("storageClassName: fast"), Want: []string{LosesData}, Says: []string{"made anew"}},
	})
}

func TestForceDeletesWhateverTheAPIServerCallsInvalid(t *testing.T) {
	t.Parallel()
	forcing := Root(Layer("apps", "apps", "force: true"))
	web := func(more string) File { return Apps(Deployment("web, namespace: shop", "a", more)) }
	const deleted, refused = " object-pruned Deployment shop/web", "error apply-fails Deployment shop/web"
	set := func(annotations, class string) File {
		return At("root/set.yaml", Object("fluxcd.controlplane.io/v1", "ResourceSet", "set, namespace: flux-system"+annotations,
			"spec: {resources: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: logs, namespace: shop}, spec: {storageClassName: "+
				class+"}}]}"))
	}
	definition := func(version string) File {
		return Apps(Object("example.com/v1", "Widget", Data, ""), Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com",
			"spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: "+version+", storage: true}]}"))
	}
	Run(t, []Case{
		{Name: "Recreate", Before: Files{forcing, web("")}, After: Files{web("strategy: {type: Recreate}")}, Want: []string{"warning" + deleted}},
		{Name: "an invalid manifest", Before: Files{forcing, web("")}, After: Files{web("replicas: -1")}, Want: []string{"error" + deleted, refused},
			Says: []string{"cannot make it again"}},
		{Name: "an invalid new object", Before: Files{forcing, Apps()}, After: Files{web("replicas: -1")}, Want: []string{refused}},
		{Name: "a manifest that cannot be read", Before: Files{forcing, web("")}, After: Files{web("replicas: two")}, Want: []string{refused}},
		{Name: "a ResourceSet's annotation", Before: Files{set("", "a")},
			After: Files{set(", annotations: {fluxcd.controlplane.io/force: Enabled}", "b")},
			Want:  []string{"error object-pruned PersistentVolumeClaim shop/logs"}},
		{Name: "the other controller's annotation", Before: Files{Apps(Claim(Data, "storageClassName: a"))},
			After: Files{Apps(Claim(Data+", annotations: {fluxcd.controlplane.io/force: enabled}", "storageClassName: b"))},
			Want:  []string{"error apply-fails PersistentVolumeClaim shop/data"}},
		{Name: "a CRD and its objects", Before: Files{forcing, definition("v1beta1")}, After: Files{definition("v1")},
			Want: []string{"error object-pruned CustomResourceDefinition widgets.example.com", "warning object-pruned Widget shop/data"}},
	})
}

func TestVariablesAreSubstitutedAsFluxDoes(t *testing.T) {
	t.Parallel()
	with := func(post string) File { return Root(Layer("apps", "apps", "postBuild: {"+post+"}")) }
	values := func(data string) Files {
		return Files{At("apps/new.yaml", Object("v1", "ConfigMap", Data, "data:\n  "+data))}
	}
	older := At("root/flux.yaml", strings.Replace(Deployment("kustomize-controller, namespace: flux-system", "a", ""), "app:1",
		"kustomize-controller:v1.8.0", 1))
	some, fails := with(`substitute: {port: "80", quote: '"'}`), []string{"error apply-fails Kustomization flux-system/apps"}
	script := func(image string) Files {
		return Files{At("apps/job.yaml", Object("batch/v1", "CronJob", Data,
			"spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a, image: "+image+
				", args: ['curl ${API_URL}/a -u pa${ss}word']}]}}}}}"))}
	}
	cases := []Case{
		{Name: "text that becomes a number", Before: Files{some}, After: values("a: '${port}'"),
			Want: []string{"error apply-fails ConfigMap shop/data"}, Says: []string{"data.a must be text"}},
		{Name: "an annotation that becomes a number", Before: Files{some}, Want: []string{"error apply-fails Widget shop/data"},
			After: Files{At("apps/new.yaml", Object("example.com/v1", "Widget", Data+", annotations: {a: '${port}'}", ""))}},
		{Name: "the advice for that", Before: Files{some}, After: values("a: ${quote}${port}${quote}")},
		{Name: "defaults", Before: Files{some}, After: values("a: ${a:=x}${b:-y}${c=z}$${d}")},
		{Name: "an optional ConfigMap", Before: Files{with("substituteFrom: [{kind: ConfigMap, name: absent, optional: true}]")},
			After: values("a: ${a:=x}")},
		{Name: "a deleted ConfigMap", After: Files{At("root/vars.yaml")},
			Want: append(fails, "warning object-pruned ConfigMap flux-system/vars", "error broken-reference Kustomization flux-system/apps"),
			Before: Files{with("substituteFrom: [{kind: ConfigMap, name: vars}]"),
				At("root/vars.yaml", Object("v1", "ConfigMap", "vars, namespace: flux-system", ""))}},
		{Name: "an emptied variable that breaks the YAML", Before: Files{some, older}, After: values("a: x:${NS}:${NS}"), Want: fails,
			Says: []string{"no value: NS in apps/new.yaml"}},
		{Name: "a script's own", Before: Files{some, older}, After: script("a"), Want: []string{"warning variable-emptied CronJob shop/data"},
			Says: []string{"containers.args of CronJob data and API_URL with nothing"}},
		{Name: "one that was emptied before", Before: append(script("a"), some, older), After: script("b")},
		{Name: "an encrypted Secret", After: Files{At("apps/new.yaml", Object("v1", "Secret", Data, "data: {a: 'ENC[x]'}\nsops: {mac: x}"))},
			Want: []string{"error apply-fails Secret shop/data"}, Says: []string{"spec.decryption"}},
		{Name: "an encrypted Secret that is decrypted", Before: Files{Root(Layer("apps", "apps", "decryption: {provider: sops}"))},
			After: Files{At("apps/new.yaml", Object("v1", "Secret", Data, "data: {a: 'ENC[x]'}\nsops: {mac: x}"))}},
	}
	for _, form := range []string{"${x^^}", "${x,}", "${#x}", "${x:0:2}", "${x/a/b}", "${x%.git}", "${x##a}", "${port:=${x}}"} {
		cases = append(cases, Case{Name: form, Before: Files{some}, After: values("a: v" + form), Want: fails, Says: []string{"no value: x in"}})
	}
	Run(t, cases)
}
