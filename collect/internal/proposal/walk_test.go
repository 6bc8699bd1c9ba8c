package proposal_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

func TestAPreviewBuildsEachChildAsItsParentWould(t *testing.T) {
	t.Parallel()
	root, apps, layer, at := Root, Apps, Layer, At
	child := at("team/apps.yaml", layer("apps", "apps", ""))
	patching := func(path, value string) File {
		patch := fmt.Sprintf("- {op: add, path: %s, value: %s}", path, value)
		return root(layer("team", "team", "patches: [{target: {kind: Kustomization}, patch: '"+patch+"'}]"))
	}
	variable := apps(Claim(`data, namespace: "${space}"`, ""))
	settings := func(space string) File {
		return at("root/settings.yaml", Object("v1", "ConfigMap", "settings, namespace: flux-system", "data: {space: "+space+"}"))
	}
	fromSettings := root(layer("apps", "apps", "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}"))
	generator := func(folder string) File {
		return root(LayerFrom("kind: ExternalArtifact, name: bundle", "apps", "", ""),
			Object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "bundles, namespace: flux-system", `spec:
  sources: [{alias: repo, kind: GitRepository, name: flux-system}]
  artifacts: [{name: bundle, copy: [{from: "@repo/`+folder+`/**", to: "@artifact/"}]}]`))
	}
	generated := func(steps string) File {
		return File{Path: generator("").Path, Text: strings.Replace(generator("x").Text, `{from: "@repo/x/**", to: "@artifact/"}`, steps, 1)}
	}
	merging := generated(`{from: "@repo/apps/**", to: "@artifact/"}, {from: "@repo/more/**", to: "@artifact/", strategy: Merge}`)
	extracting := generated(`{from: "@repo/packed/*", to: "@artifact/in/", strategy: Extract}`)
	loses, created := []string{LosesData}, []string{"object-created PersistentVolumeClaim blog/data"}
	Run(t, []Case{
		{Name: "a patch that sets the child's namespace", Before: Files{root(layer("team", "team", "")), child},
			After: Files{patching("/spec/targetNamespace", "blog")}, Want: loses, Says: created},
		{Name: "a patch that stops the child's pruning", Before: Files{patching("/spec/prune", "false"), child}, After: Files{apps()},
			Says: []string{"prune: false"}},
		{Name: "a new targetNamespace", After: Files{root(layer("apps", "apps", "targetNamespace: blog"))}, Want: loses, Says: created},
		{Name: "a variable from a ConfigMap", Before: Files{fromSettings, settings("shop"), variable}, After: Files{settings("blog")},
			Want: loses, Says: created},
		{Name: "variables that a patch hands down", Before: Files{patching("/spec/postBuild", "{substitute: {space: shop}}"), child, variable},
			After: Files{patching("/spec/postBuild", "{substitute: {space: blog}}")}, Want: loses, Says: created},
		{
			Name: "a variable in the child's path", Want: loses,
			Before: Files{root(layer("team", "team", "postBuild: {substitute: {dir: apps}}")), at("team/apps.yaml", layer("apps", "${dir}", ""))},
			After:  Files{apps()},
		},
		{Name: "an ArtifactGenerator's files", Before: Files{generator("apps")}, After: Files{apps()}, Want: loses},
		{Name: "an ArtifactGenerator's steps", Before: Files{generator("apps")}, Want: loses, Says: created,
			After: Files{generator("next"), at("next/a.yaml", Claim("data, namespace: blog", ""))}},
		{Name: "an ArtifactGenerator's Merge", Before: Files{merging, at("more/objects.yaml", "metadata: {labels: {a: b}}")},
			After: Files{at("more/objects.yaml", "metadata: {namespace: blog}")}, Want: loses, Says: created},
		{Name: "an ArtifactGenerator's Extract", Before: Files{extracting, at("packed/notes.txt"), Tarball(t, "packed/a.tgz", apps(Claim(Data, "")))},
			After: Files{Tarball(t, "packed/a.tgz", apps(Claim("data, namespace: blog", "")))}, Want: loses, Says: created},
		{Name: "a variable with no source", Before: Files{fromSettings}, After: Files{variable}, Gap: []string{"space", inputs.Variable}},
		{Name: "a given variable with the same value", Before: Files{fromSettings}, After: Files{variable},
			Given: collect.SourceOptions{Variables: map[string]string{"space": "shop"}}},
		{Name: "a given variable with another value", Before: Files{fromSettings}, After: Files{variable},
			Given: collect.SourceOptions{Variables: map[string]string{"space": "blog"}},
			Want:  loses, Says: created},
	})
}

func TestWhatAPreviewCannotBuildIsAGapAndNoDeletion(t *testing.T) {
	t.Parallel()
	apps, at, data := Apps, At, Claim(Data, "")
	// In each case the claim moves to this checkout of another repository.
	other := Checkout(t, at("apps/claim.yaml", data), at("apps/kustomization.yaml", "resources: [claim.yaml]"))
	named := collect.SourceOptions{Checkouts: []collect.Checkout{{Namespace: "flux-system", Name: "other", Dir: other}}}
	second := at("root/other.yaml", Git("other", ""))
	const address = "https://git.example.com/other"
	const include = "include: [{repository: {name: other}, fromPath: apps, toPath: apps/more}]"
	included := Files{apps(), at("root/git.yaml", Git("flux-system", include))}
	remote := Files{at("apps/kustomization.yaml", "resources: ['"+address+"//apps?ref=v1']")}
	repointed := Files{apps(), Root(LayerFrom("kind: GitRepository, name: other", "apps", "apps", ""))}
	Run(t, []Case{
		{Name: "spec.include", Before: Files{second}, After: included, Gap: []string{"spec.include", "flux-system/other", inputs.NamedSource}},
		{Name: "spec.include, with its checkout", Before: Files{second}, After: included, Given: named},
		{Name: "a remote base", After: remote, Gap: []string{address, inputs.RemoteBase}},
		{Name: "a remote base, with its copy", After: remote, Given: collect.SourceOptions{Remotes: []collect.Remote{{URL: address, Path: other}}}},
		{Name: "a remote base that leaves", Before: Files{at("apps/kustomization.yaml", "resources: [objects.yaml, '"+address+"//a']")},
			After: Files{at("apps/kustomization.yaml", "resources: [objects.yaml]")}, Gap: []string{"In the base", address}},
		{Name: "another source that leaves", Before: append(Files{second}, repointed...), After: Files{Root()}, Want: []string{LosesApps},
			Gap: []string{"In the base", "flux-system/other"}},
		{Name: "another source", Before: Files{second}, After: repointed, Gap: []string{"flux-system/other", inputs.NamedSource}},
		{Name: "another source, with its checkout", Before: Files{second}, After: repointed, Given: named},
	})
}

func TestAResourceSetIsRenderedWithTheProvidersThatWillBeThere(t *testing.T) {
	t.Parallel()
	set := func(spec string) File {
		return At("root/set.yaml", Object("fluxcd.controlplane.io/v1", "ResourceSet", "set, namespace: flux-system", "spec: {"+spec+"}"))
	}
	provider := func(name, more string) string {
		return Object("fluxcd.controlplane.io/v1", "ResourceSetInputProvider", name+", namespace: flux-system, labels: {a: b}"+more,
			"spec: {type: Static, defaultValues: {team: "+name+"}}")
	}
	const spaces = "resources: [{apiVersion: v1, kind: Namespace, metadata: {name: '<< inputs.team >>'}}]"
	const selected, gone = "inputsFrom: [{selector: {matchLabels: {a: b}}}], ", "warning object-pruned ResourceSetInputProvider flux-system/"
	red, blue, fails := provider("red", ""), provider("blue", ""), "error apply-fails ResourceSet flux-system/set"
	losesRed := []string{gone + "red", "error object-pruned Namespace red"}
	const listed = `{apiVersion: v1, kind: Namespace, metadata: {name: red}}`
	Run(t, []Case{
		{Name: "one goes", Before: Files{set(selected + spaces), Apps(red, blue)}, After: Files{Apps(blue)}, Want: losesRed},
		{Name: "the last one goes", Before: Files{set(selected + "resources: [" + listed + "]"), Apps(red)}, After: Files{Apps()}, Want: losesRed},
		{Name: "its Kustomization goes", Before: Files{set(selected + spaces), Apps(red)}, After: Files{Root()}, Want: append(losesRed, LosesApps)},
		{Name: "its labels change", Before: Files{set(selected + spaces), Apps(red)}, After: Files{Apps(strings.Replace(red, "a: b", "a: c", 1))},
			Want: losesRed[1:]},
		{Name: "a protected one leaves the source", Before: Files{set(selected + spaces), Apps(provider("red", Kept))}, After: Files{Apps()}},
		{Name: "a named one goes", Before: Files{set("inputsFrom: [{name: red}], " + spaces), Apps(red)}, After: Files{Apps()},
			Want: []string{gone + "red", fails}},
		{Name: "ids in names", Before: Files{set(selected + strings.Replace(spaces, "team", "id", 1)), Apps(red)}, After: Files{Apps(blue, red)}},
		{Name: "none gives inputs", After: Files{set(selected + spaces)}},
		{Name: "one fetches its inputs", After: Files{set(selected + spaces), At("root/a.yaml", strings.Replace(red, "Static", "GitHubBranch", 1))},
			Gap: []string{"ResourceSetInputProvider red"}},
		{Name: "a misspelt input", After: Files{set("inputs: [{teem: red}], " + spaces)}, Want: []string{fails}},
		{Name: "a List", Before: Files{set("resources: [" + listed + "]")},
			After: Files{set(`resourcesTemplate: "kind: List\napiVersion: v1\nitems: [` + listed + `]"`)}},
	})
}

func TestALongBuildEndsWithItsContext(t *testing.T) {
	t.Parallel()
	manifests := make([]string, 3000)
	for i := range manifests {
		manifests[i] = Object("v1", "ConfigMap", fmt.Sprint("c", i), "")
	}
	options := collect.ProposalOptions{Timeout: 50 * time.Millisecond}
	options.Checkouts = []collect.Checkout{{Dir: Checkout(t, Root(manifests...))}}
	if _, _, err := collect.ProposeFrom(t.Context(), "root", options); err == nil || !strings.Contains(err.Error(), "did not finish in 50ms") {
		t.Errorf("got %v", err)
	}
}
