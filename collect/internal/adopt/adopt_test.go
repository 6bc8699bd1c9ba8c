package adopt

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const image = "spec.template.spec.containers[name=app].image"

// cluster is what Flux would make of one cluster of a checkout.
type cluster struct {
	Inputs
	dir string
	// objects and appliers are by the name of an object.
	objects  map[string]map[string]any
	appliers map[string]*snapshot.Object
}

func checkoutOfFleet(t *testing.T) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata/fleet")))
	return dir
}

func decoded(content any) *snapshot.Object {
	decoder := decode.NewDecoder(new(snapshot.Pool))
	decoder.KeepsContent = func(*snapshot.Object) bool { return true }
	return must(decoder.DecodeIn(jsonOf(content), "")).Object
}

func clusterOf(t *testing.T, dir, name string) *cluster {
	tree, app := &source.Tree{Dir: dir}, must(chart.Source{Files: os.DirFS(dir)}.Load("charts/app"))
	c := &cluster{dir: dir, objects: map[string]map[string]any{}, appliers: map[string]*snapshot.Object{}, Inputs: Inputs{
		Home: new(snapshot.Context), Tree: func(snapshot.Ref) *source.Tree { return tree },
		Chart: func(*snapshot.Object) (*chart.Chart, chart.Cluster) { return app, chart.Cluster{} },
	}}
	root := decoded(map[string]any{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
		"metadata": map[string]any{"name": "root", "namespace": "flux-system"},
		"spec":     map[string]any{"path": "clusters/" + name},
	})
	c.Home.Put(root)
	outputs := map[fingerprint]output{}
	for pending := []*snapshot.Object{root}; len(pending) > 0; pending = pending[1:] {
		r, applier := newRepository(t.Context(), c.Inputs), pending[0]
		r.outputs = outputs
		v := r.view(nil)
		for ref, object := range v.run(v.jobOf(applier)) {
			applier.Detail.Applier.Inventory = append(applier.Detail.Applier.Inventory, ref.InventoryID())
			c.objects[ref.Kind+"/"+ref.Name], c.appliers[ref.Kind+"/"+ref.Name] = object.content, applier
			if child := decoded(object.content); child.Detail.Applier != nil && c.Home.Find(ref) == nil {
				c.Home.Put(child)
				pending = append(pending, child)
			}
		}
	}
	return c
}

// edit returns the adoption of a change by hand, and gives the object's applier the build that an audit would.
func (c *cluster) edit(name, path string, value any) snapshot.Adoption {
	field, declared := must(snapshot.ParsePath(path)), c.objects[name]
	live := decoded(with(runtime.DeepCopyJSON(declared), field.Steps(), value))
	live.Labels = slices.DeleteFunc(live.Labels, func(label snapshot.Pair) bool { return label.Value == "" })
	live.Entries = []snapshot.Entry{{Writer: &snapshot.Writer{Manager: "k9s"}, Fields: snapshot.NewFieldSet(field)}}
	manifest := snapshot.Manifest{Ref: live.Ref(), Fields: snapshot.NewFieldSet(field)}
	manifest.Values = values.Compare(declared, snapshot.NewFieldSet(), live, values.Options{All: true})
	c.appliers[name].Detail.Applier.Build = &snapshot.Build{Manifests: []snapshot.Manifest{manifest}}
	return snapshot.Adoption{Applier: c.appliers[name], Object: live, Field: field}
}

func (c *cluster) patch(t *testing.T, change snapshot.Adoption) (string, snapshot.Adoption) {
	checkout := Checkout{c.Tree(snapshot.Ref{}), func(name string, at time.Time, revision string) []string {
		return source.EarlierTexts(c.dir, name, at, revision)
	}}
	changes := []snapshot.Adoption{change}
	return must(Patch(t.Context(), c.Inputs, checkout, changes)), changes[0]
}

func git(t *testing.T, dir, input string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %s\n%s", args[0], output, input)
	}
}

func TestThePlaceIsTheLastThatSetsTheField(t *testing.T) {
	c := clusterOf(t, "testdata/fleet", "prod")
	for _, test := range []struct{ name, field, want string }{
		{"own", "spec.replicas", "apps/prod/own.yaml:10"},
		{"own", "spec.template.spec.containers[name=app].env[name=TOKEN].value", "apps/prod/own.yaml:17"},
		{"in-base", image, "apps/base/in-base.yaml:15"},
		{"retagged", image, "apps/prod/kustomization.yaml:8"},
		{"patched", "spec.replicas", "apps/prod/kustomization.yaml:14"},
		{"by-variable", "spec.replicas", "clusters/prod/flux.yaml:16 workers"},
		{"by-variable", image, "clusters/prod/flux.yaml:30 version"},
		{"defaulted", "spec.replicas", "apps/prod/own.yaml:28 unset"},
		{"by-value", image, "apps/prod/releases.yaml:11 image.tag"},
		{"by-default", "spec.replicas", "apps/prod/releases.yaml:18 replicaCount"},
		{"by-default", image, "apps/prod/releases.yaml:18 image.tag"},
		{"by-default", "metadata.labels.tier", ""},
		{"templated", "spec.replicas", "apps/prod/set.yaml:6 size"},
	} {
		var live any = int64(5)
		if test.field != "spec.replicas" {
			live = strings.Split(values.Text(values.At(c.objects["Deployment/"+test.name], must(snapshot.ParsePath(test.field)))), ":")[0] + ":9"
		}
		applier := c.edit("Deployment/"+test.name, test.field, live).Applier.Detail.Applier
		AddPlaces(t.Context(), c.Inputs)
		got := ""
		for _, place := range applier.Places {
			got += strings.TrimSpace(fmt.Sprintf("%s:%d %s", place.File, place.Line, place.Key))
		}
		applier.Build, applier.Places = nil, nil
		if got != test.want {
			t.Errorf("%s of %s is at %q, and not %q", test.field, test.name, test.want, got)
		}
	}
}

func TestAPatchGivesTheLiveValueAndChangesNothingElseInAnyCluster(t *testing.T) {
	random := rand.New(rand.NewPCG(must(strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)), 0))
	names := strings.Fields("own defaulted in-base retagged patched by-variable everywhere by-value by-default release-in-base")
	edits := []struct {
		field string
		value any
	}{
		{"spec.replicas", int64(5)}, {"spec.replicas", int64(0)}, {image, "example.com/app:1.10"}, {image, "example.com/other:2"},
		{"metadata.labels.tier", nil}, {"metadata.labels.tier", "true"}, {`metadata.annotations["kustomize.toolkit.fluxcd.io/prune"]`, "disabled"},
		{"spec.template.spec.containers[name=app].resources.limits.cpu", "2"}, {"spec.template.spec.containers[name=proxy].image", "proxy:1"},
		{"spec.suspend", true},
	}
	staging := clusterOf(t, "testdata/fleet", "staging")
	for range must(strconv.Atoi(cmp.Or(os.Getenv("CASES"), "12"))) {
		e, name := edits[random.IntN(len(edits))], "Deployment/"+names[random.IntN(len(names))]
		if e.field == "spec.suspend" {
			name = []string{"HelmRelease/release-in-base", "HelmRelease/by-default", "Kustomization/apps"}[random.IntN(3)]
		}
		before := clusterOf(t, checkoutOfFleet(t), "prod")
		patch, change := before.patch(t, before.edit(name, e.field, e.value))
		if change.Result != snapshot.Adopted || regexp.MustCompile(`canary|b/charts|\n-#`).MatchString(patch) {
			t.Errorf("%s %v: result %d %s\n%s", name, e, change.Result, change.Detail, patch)
			continue
		}
		git(t, before.dir, patch, "apply")
		before.objects[name], _ = with(before.objects[name], change.Field.Steps(), e.value).(map[string]any)
		for other, object := range clusterOf(t, before.dir, "prod").objects {
			if (other == name || strings.HasPrefix(other, "Deployment")) && !isSame(before.objects[other], object) {
				t.Errorf("%s %v: %s is %v after\n%s", name, e, other, object, patch)
			}
		}
		if !reflect.DeepEqual(staging.objects, clusterOf(t, before.dir, "staging").objects) {
			t.Errorf("%s %v changes staging:\n%s", name, e, patch)
		}
	}
}

func TestTheSmallestPatchComesFirst(t *testing.T) {
	c := clusterOf(t, "testdata/fleet", "prod")
	for name, want := range map[string]string{
		"own": "+  replicas: 5\n", "by-variable": "+      workers: '5'\n", "by-value": "+    replicaCount: 5\n", "templated": "+  - size: '5'\n",
		"by-default": "+  values:\n+    replicaCount: 5\n",
	} {
		patch, _ := c.patch(t, c.edit("Deployment/"+name, "spec.replicas", int64(5)))
		if !strings.Contains(patch, want) || strings.Count(patch, "\n+ ") != strings.Count(want, "\n") {
			t.Errorf("%s:\n%s", name, patch)
		}
	}
}

func TestALabelThatNoOneOwnsIsRemovedThoughNoValueWasRead(t *testing.T) {
	c := clusterOf(t, "testdata/fleet", "prod")
	change := c.edit("Deployment/own", "metadata.labels.tier", nil)
	change.Object.Detail, change.Object.Entries[0].Fields = nil, snapshot.NewFieldSet(snapshot.PathOf("spec", "replicas"))
	applier := change.Applier.Detail.Applier
	applier.Build.Manifests[0].Values = nil
	c.Home.Put(change.Object)
	AddPlaces(t.Context(), c.Inputs)
	if len(applier.Places) != 1 || applier.Places[0].File != "apps/prod/own.yaml" {
		t.Errorf("%+v", applier.Places)
	}
	if patch, got := c.patch(t, change); got.Result != snapshot.Adopted || !regexp.MustCompile(`\n-.*tier`).MatchString(patch) {
		t.Errorf("%+v\n%s", got, patch)
	}
}

func TestWhatMayBeSecretOrHasALaterCommitIsNotAdopted(t *testing.T) {
	dir := checkoutOfFleet(t)
	c := clusterOf(t, dir, "prod")
	patch, got := c.patch(t, c.edit("Deployment/own", "spec.template.spec.containers[name=app].env[name=TOKEN].value", "hunter2"))
	if patch != "" || got.Result != snapshot.MayBeSecret || got.Place.Line != 17 {
		t.Errorf("%+v\n%s", got, patch)
	}
	git(t, dir, "", "init", "-q")
	git(t, dir, "", "add", ".")
	git(t, dir, "", "commit", "-qm", "First")
	patch, _ = c.patch(t, c.edit("Deployment/own", "spec.replicas", int64(6)))
	git(t, dir, patch, "apply")
	git(t, dir, "", "commit", "-qam", "Scale up")
	c = clusterOf(t, dir, "prod")
	for applied, want := range map[time.Duration]snapshot.AdoptionResult{-time.Hour: snapshot.BehindCommit, time.Hour: snapshot.Adopted} {
		change := c.edit("Deployment/own", "spec.replicas", int64(3))
		change.Object.Entries = append(change.Object.Entries,
			snapshot.Entry{Writer: &snapshot.Writer{Manager: "kustomize-controller"}, Time: snapshot.Time(time.Now().Add(applied).Unix())})
		if _, got := c.patch(t, change); got.Result != want {
			t.Errorf("applied %s after the commit: %d", applied, got.Result)
		}
	}
}

func TestALinkIsToTheAppliedCommit(t *testing.T) {
	place := snapshot.Place{Source: snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: "GitRepository"}}, File: "a b.yaml", Line: 3}
	for address, want := range map[string]string{
		"github.com/acme/fleet": "https://github.com/acme/fleet/blob/abc/a%20b.yaml#L3", "git.example.com/fleet": "",
		"gitlab.example.com/22/acme/fleet": "https://gitlab.example.com/acme/fleet/-/blob/abc/a%20b.yaml#L3",
	} {
		home := &snapshot.Context{Objects: []*snapshot.Object{{
			Type: &snapshot.Type{GroupKind: place.Source.GroupKind}, Detail: &snapshot.Detail{Source: &snapshot.SourceSpec{Address: address}},
		}}}
		r := newRepository(t.Context(), Inputs{Home: home, Tree: func(snapshot.Ref) *source.Tree { return &source.Tree{Revision: "abc"} }})
		for revision, want := range map[string]string{"main@sha1:abc": want, "main@sha1:def": ""} {
			by := &snapshot.Object{Detail: &snapshot.Detail{Applier: &snapshot.Applier{Source: &place.Source, Revision: revision}}}
			if got := r.linkTo(by, place); got != want {
				t.Errorf("%s at %s: %s", address, revision, got)
			}
		}
	}
}
