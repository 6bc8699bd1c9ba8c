package proposal_test

import (
	"flag"
	"fmt"
	"hash/adler32"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

var seed = flag.Uint64("seed", 1, "the seed of the random repository")

// repository is made at random, and knows what the operator would make of its ResourceSets.
type repository struct {
	*rand.Rand
	changes []change
	files   Files
	layers  []string
	// number makes each name unique, in a cluster that other tests use too.
	number int
	sets   []randomSet
}

// randomSet makes a copy of the ConfigMap settings, and a Deployment, for each of its providers.
type randomSet struct {
	name      string
	providers []string
}

func (r *repository) next() int {
	r.number++
	return r.number
}

func (r *repository) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

const (
	operatorAPI = "fluxcd.controlplane.io/v1"
	copyOf      = "{apiVersion: v1, kind: ConfigMap, metadata: {name: 'copy-%s', namespace: same, " +
		"annotations: {fluxcd.controlplane.io/copyFrom: flux-system/settings}}%s}"
	workerOf = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '%s', namespace: same}, spec: {selector: {matchLabels: {a: b}}, " +
		"template: {spec: {containers: [{name: a, image: worker}]}, metadata: {labels: {a: b}, " +
		"annotations: {fluxcd.controlplane.io/checksumFrom: ConfigMap/flux-system/settings%s}}}}}"
)

// addSet returns a ResourceSet, and puts its providers in a folder that is built later or earlier.
func (r *repository) addSet(layers int) string {
	set := randomSet{name: fmt.Sprint("set-", r.next())}
	for range r.IntN(3) {
		name := fmt.Sprint("provider-", r.next())
		set.providers = append(set.providers, name)
		r.files = append(r.files, At(fmt.Sprintf("layer-%d/%s.yaml", r.IntN(layers), name), Object(operatorAPI, "ResourceSetInputProvider",
			name+", namespace: flux-system, labels: {set: "+set.name+"}", "spec: {type: Static, defaultValues: {team: "+name+"}}")))
	}
	r.sets = append(r.sets, set)
	objects := fmt.Sprintf(copyOf, "<< inputs.id >>", "") + ", " + fmt.Sprintf(workerOf, "<< inputs.team >>", "")
	return Object(operatorAPI, "ResourceSet", set.name+", namespace: flux-system", "spec: {inputsFrom: [{selector: {matchLabels: {set: "+set.name+
		"}}}], "+
		r.pick("resources: ["+objects+"]", `resourcesTemplate: "kind: List\napiVersion: v1\nitems: [`+objects+`]"`)+"}")
}

func (r *repository) addLayer(name string, layers int) {
	manifests := []string{r.addSet(layers)}
	for _, c := range r.changes {
		if c.Name == "" && r.IntN(layers) == 0 {
			manifests = append(manifests, c.manifest(r.next(), "same", c.with(c.before)))
		}
	}
	manifests = append(manifests, Object("v1", "ConfigMap", fmt.Sprint("text-", r.next(), ", namespace: same"),
		"data: {a: '"+r.pick("${region}", "${region^^}", "${other:=none}", "$${escaped}")+"'}"))
	r.files = append(r.files, At(name+"/objects.yaml", manifests...))
	r.layers = append(r.layers, Layer(name, name, r.pick("", "force: true, ")+
		r.pick("", "images: [{name: a, newTag: v2}], ",
			"patches: [{target: {kind: Deployment}, patch: '[{\"op\": \"add\", \"path\": \"/spec/paused\", \"value\": false}]'}], ")+
		r.pick("postBuild: {substitute: {region: eu}}",
			"postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: ConfigMap, name: absent, optional: true}]}")))
}

// kustomize builds and applies as kustomize-controller does, and returns what it applied.
func (f flux) kustomize(checkout string, applier *unstructured.Unstructured) []*unstructured.Unstructured {
	path, _, _ := unstructured.NestedString(applier.Object, "spec", "path")
	_, err := kustomize.NewGenerator(checkout, *applier).WriteFile(filepath.Join(checkout, path))
	Check(f, err)
	resources, err := kustomize.SecureBuild(checkout, filepath.Join(checkout, path), false)
	Check(f, err)
	for _, resource := range resources.Resources() {
		_, err := kustomize.SubstituteVariables(f.Context(), f.Client, *applier, resource, kustomize.SubstituteWithStrict(true))
		Check(f, err)
	}
	text, err := resources.AsYaml()
	Check(f, err)
	objects := f.parse(string(text))
	f.reconcile(applier, objects)
	return objects
}

// operate stands in for the operator.
func (f flux) operate(set randomSet) {
	get := func(kind, name string) *unstructured.Unstructured {
		object := f.parse(Object(operatorAPI, kind, name+", namespace: flux-system", ""))[0]
		Check(f, f.Client.Get(f.Context(), client.ObjectKeyFromObject(object), object))
		return object
	}
	var manifests []string
	for _, name := range set.providers {
		provider := get("ResourceSetInputProvider", name)
		id := fmt.Sprint(adler32.Checksum([]byte(provider.GetUID())))
		f.setStatus(provider, fmt.Sprintf("{exportedInputs: [{id: %q, team: %s}]}", id, name))
		manifests = append(manifests, fmt.Sprintf(copyOf, id, ", data: {region: eu}"), fmt.Sprintf(workerOf, name,
			", fluxcd.controlplane.io/checksum: a"))
	}
	f.reconcile(get("ResourceSet", set.name), f.parse(strings.Join(manifests, "\n---\n")))
}

func TestACheckoutComparedWithTheClusterThatAppliedItHasNoEffect(t *testing.T) {
	const layers = 8
	f := fluxIn(t, "same", "flux-system")
	r := &repository{Rand: rand.New(rand.NewPCG(*seed, 1)), changes: changesIn(allRevisions(t)), number: 1000}
	for i := range layers {
		r.addLayer(fmt.Sprint("layer-", i), layers)
	}
	settings := Object("v1", "ConfigMap", "settings, namespace: flux-system", "data: {region: eu}")
	r.files = append(r.files, Root(append(r.layers, settings)...))
	scratch := Checkout(t, r.files...) // Flux's generator writes into it.
	for _, child := range f.kustomize(scratch, f.applyAs("setup", Layer("same", "root", ""))) {
		if child.GetKind() == "Kustomization" {
			f.kustomize(scratch, child)
		}
	}
	for _, set := range r.sets {
		f.operate(set)
	}
	got := f.preview("same", Checkout(t, r.files...))
	if coverage := got.Coverage[0]; len(slices.Collect(got.Findings)) > 0 || !coverage.Complete || coverage.Builds.Built != 1+2*layers {
		t.Errorf("%+v gave:\n%s", coverage.Builds, Text(got))
	}
}
