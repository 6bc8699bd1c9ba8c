package source_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/internal/reduce"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func configMap(name, value string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {a: '" + value + "'}}"
}

// contents has what each file of a random checkout may hold. The empty text stands for no file.
var contents = map[string][]string{
	"app/a.yaml":                  {configMap("a", "1"), configMap("a", "${tag}"), "", "{"},
	"app/kustomization.yaml":      {"", "", "resources: [a.yaml, ../base]", "resources: [a.yaml]\npatches: [{path: ../patch.yaml}]"},
	"app/kustomization.yml":       {"", "", "", "", "resources: [a.yaml]"},
	"app/deep/er/b.yaml":          {"", configMap("b", "1"), configMap("b", "2")},
	"app/deep/kustomization.yaml": {"", "", "resources: [../../base]"},
	"base/kustomization.yaml":     {"resources: [c.yaml]", "configMapGenerator: [{name: g, envs: [../g.env]}]", "resources: [https://example.com/a]"},
	"base/c.yaml":                 {configMap("c", "1"), configMap("c", "2")},
	"part/kustomization.yaml":     {"", "{kind: Component, namePrefix: x-}", "{kind: Component, namePrefix: y-}"},
	"patch.yaml":                  {configMap("a", "3"), configMap("a", "4")},
	"g.env":                       {"A=1", "A=2"},
	"README":                      {"one", "two"},
}

func treeOf(t *testing.T, files map[string]string) *source.Tree {
	var pairs []string
	for name, text := range files {
		if text != "" {
			pairs = append(pairs, name, text)
		}
	}
	tree := Must(source.CopyCheckout(checkout(t, pairs...), nil))
	t.Cleanup(func() { Must(0, tree.Remove()) })
	return tree
}

// previewed returns all that a build gave, and the texts themselves.
func previewed(t *testing.T, cache *source.BuildCache, tree *source.Tree, spec, tag string) (all string, texts [][]byte) {
	job := source.Job{Tree: tree, Options: source.Options{Cache: cache, Given: map[string]string{"tag": tag}}, Reducer: reduce.Reducer{
		Applier:   Must(Load(kustomization("a", spec))).Contexts[0].Objects[0],
		Variables: map[snapshot.Ref]map[string]string{}, Live: func(snapshot.Ref) *snapshot.Object { return nil },
		Built: func(_ *snapshot.Manifest, text []byte, _ *unstructured.Unstructured) { texts = append(texts, text) },
	}}
	if cache != nil {
		<-cache.Start(t.Context(), []source.Job{job})
	}
	build := source.Build(t.Context(), job)
	return fmt.Sprintf("%s %s %s %s %q %v", texts, declared(build), build.Digest, build.Inputs, build.Lacks, build.Unresolved), texts
}

func TestACachedBuildIsTheOneThatItsOwnFilesGive(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 2)), slices.Sorted(maps.Keys(contents))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 40 {
		cache, files := source.NewBuildCache(), map[string]string{}
		for _, name := range names {
			files[name] = pick(contents[name]...)
		}
		spec := pick("{path: app}", "{path: app, postBuild: {}}", "{path: app, components: [../part], ignoreMissingComponents: true}")
		for range 8 {
			tree, tag := treeOf(t, files), pick("v1", "v1", "v1", "v2")
			got, _ := previewed(t, cache, tree, spec, tag)
			if want, _ := previewed(t, nil, tree, spec, tag); got != want {
				t.Fatalf("%s on %q gave\n%s\nwant\n%s", spec, files, got, want)
			}
			name := pick(names...)
			files[name] = pick(contents[name]...)
		}
	}
}

func TestAChangeToFilesThatABuildDoesNotReadRunsNoKustomize(t *testing.T) {
	files := map[string]string{"app/kustomization.yaml": "{namespace: shop, resources: [a.yaml]}", "app/a.yaml": configMap("a", "1")}
	cache := source.NewBuildCache()
	_, before := previewed(t, cache, treeOf(t, files), "{path: app}", "")
	files["app/unlisted.yaml"], files["other/b.yaml"] = configMap("b", "1"), configMap("b", "1")
	if all, after := previewed(t, cache, treeOf(t, files), "{path: app}", ""); &after[0][0] != &before[0][0] || !strings.Contains(all, "shop/a") {
		t.Errorf("it was built again, as %s", all)
	}
}
