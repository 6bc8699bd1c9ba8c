package rendered_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// recording is the cluster of hand-edits, without Helm's Secrets, which a test may change before it is read.
type recording struct {
	*testing.T
	dir       string
	objects   []unstructured.Unstructured
	options   collect.SourceOptions
	downloads atomic.Int32
}

var corpus string

func TestMain(m *testing.M) {
	corpus = Must(os.MkdirTemp("", "corpus-"))
	if err := testbed.UnpackCorpus(corpus); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(corpus) }()
	m.Run()
}

func record(t *testing.T) *recording {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(corpus, "hand-edits"))); err != nil {
		t.Fatal(err)
	}
	return &recording{T: t, dir: dir, objects: Must(testbed.ReadList(filepath.Join(dir, "dump.json")))}
}

func (r *recording) set(kind, name, field string, value any) {
	i := slices.IndexFunc(r.objects, func(o unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name })
	if err := unstructured.SetNestedField(r.objects[i].Object, value, strings.Split(field, ".")...); err != nil {
		r.Fatal(err)
	}
}

func (r *recording) write(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

const template = "source/charts/app/templates/deployment.yaml"

func (r *recording) editTemplate(old, with string) {
	r.write(template, strings.Replace(string(Must(os.ReadFile(filepath.Join(r.dir, template)))), old, with, 1))
}

// serve makes the chart in the source the artifact of a release.
func (r *recording) serve(release string) {
	files := fstest.MapFS{}
	for _, name := range Must(filepath.Glob(filepath.Join(r.dir, "source/charts/app/*/*"))) {
		files["app/templates/"+filepath.Base(name)] = &fstest.MapFile{Data: Must(os.ReadFile(name))}
	}
	for _, name := range []string{"app/Chart.yaml", "app/values.yaml"} {
		files[name] = &fstest.MapFile{Data: Must(os.ReadFile(filepath.Join(r.dir, "source/charts", name)))}
	}
	packed := Must(testbed.Tarball(files))
	r.write("artifacts/"+release, string(packed))
	r.set("HelmChart", "shop-"+release, "status.artifact.path", release)
	r.set("HelmChart", "shop-"+release, "status.artifact.digest", digest.FromBytes(packed).String())
}

// read takes the charts from the artifacts, unless there is a checkout.
func (r *recording) read() *snapshot.Snapshot {
	var items []string
	for _, item := range r.objects {
		items = append(items, string(Must(json.Marshal(item.Object))))
	}
	options := collect.FileOptions{WholeCluster: true, Values: collect.ValueOptions{ForSources: true}}
	snap := Must(collect.Files(r.Context(), []collect.File{FileOf("prod.json", ListOf(items...))}, options))
	if r.options.Checkouts == nil {
		snap.Contexts[0].OpenArtifact = func(_ context.Context, artifact *snapshot.Artifact) (io.ReadCloser, error) {
			if !strings.HasPrefix(artifact.Path, "gitrepository/") {
				r.downloads.Add(1)
			}
			return os.Open(filepath.Join(r.dir, "artifacts", artifact.Path))
		}
	}
	if err := collect.AddSources(r.Context(), snap, r.options); err != nil {
		r.Fatal(err)
	}
	return snap
}

// known words what a build tells of its Deployment: the values that differ, and the fields that are gone or uncertain.
func known(snap *snapshot.Snapshot, kind *snapshot.ApplierKind, name string) string {
	cluster := snap.Contexts[0]
	build := cluster.Find(snapshot.Ref{GroupKind: kind.GroupKind, Namespace: "shop", Name: name}).Detail.Applier.Build
	if build == nil || build.Failure != "" {
		return fmt.Sprint("failed: ", build)
	}
	i := slices.IndexFunc(build.Manifests, func(m snapshot.Manifest) bool { return m.Kind == "Deployment" })
	if i < 0 {
		return "left out"
	}
	manifest, facts := build.Manifests[i], []string{"agrees"}
	for _, value := range manifest.Values {
		if value.Is == snapshot.Different {
			facts = append(facts, value.Field.Name()+" was "+value.Declared)
		}
	}
	for field := range manifest.Fields.Leaves() {
		if slices.ContainsFunc(manifest.Uncertain, field.Within) {
			facts = append(facts, field.Name()+" uncertain")
		} else if !values.IsOwned(cluster.Find(manifest.Ref), field) && !field.Within(snapshot.PathOf("spec", "selector")) &&
			!slices.Contains(manifest.Empty, field) {
			facts = append(facts, field.Name()+" removed")
		}
	}
	return strings.Join(facts, ", ")
}

func (r *recording) expect(snap *snapshot.Snapshot, want map[string]string) {
	r.Helper()
	for release, facts := range want {
		got := known(snap, snapshot.HelmRelease, release)
		if cause, fails := strings.CutPrefix(facts, "failed: "); got != facts && (!fails || !strings.Contains(got, cause)) {
			r.Errorf("%s: got %q, want %q", release, got, facts)
		}
	}
}

var asRecorded = map[string]string{
	"by-value": "agrees, replicas was 2", "client-side": "agrees, image was registry.example.com/app:1.0.0", "label-removed": "agrees, team removed",
	"quiet-random": "agrees, rollout uncertain", "quiet-patched": "agrees", "quiet-capable": "agrees", "quiet-secret": "agrees",
}

func TestChartsAndTemplatesTellWhatWasDeclared(t *testing.T) {
	r := record(t)
	snap := r.read()
	r.expect(snap, asRecorded)
	if got := known(snap, snapshot.ResourceSet, "tenants"); got != "agrees, replicas was 2" {
		t.Errorf("the ResourceSet: got %q", got)
	}
	r.options.Checkouts = []collect.Checkout{{Dir: filepath.Join(r.dir, "source")}}
	r.expect(r.read(), asRecorded)
}

func TestARenderingIsEvidenceOnlyAsFarAsItIsConfirmed(t *testing.T) {
	addField := func(condition string) func(*recording) {
		return func(r *recording) {
			r.editTemplate("spec:\n", "spec:\n  {{ if "+condition+" }}minReadySeconds: 5{{ end }}\n")
			r.serve("by-value")
		}
	}
	fromSecret := func(r *recording, release string, targetPath string) {
		r.set("HelmRelease", release, "spec.values", map[string]any{"podLabels": map[string]any{"team": "a"}})
		r.set("HelmRelease", release, "spec.valuesFrom", []any{map[string]any{"kind": "Secret", "name": "s", "targetPath": targetPath}})
	}
	for name, test := range map[string]struct {
		change        func(*recording)
		release, want string
	}{
		"newer values": {func(r *recording) { r.set("HelmRelease", "by-value", "spec.values.replicaCount", int64(9)) }, "by-value",
			"failed: its values"},
		"newer chart": {
			func(r *recording) { r.set("HelmChart", "shop-by-value", "status.artifact.revision", "1.1.0") }, "by-value", "failed: app 1.0.0",
		},
		"newer post-renderers": {
			func(r *recording) { r.set("HelmRelease", "quiet-patched", "spec.postRenderers", []any{}) }, "quiet-patched", "failed: post-renderers",
		},
		"packed again": {
			func(r *recording) {
				r.set("HelmChart", "shop-label-removed", "status.artifact.lastUpdateTime", "2026-12-31T00:25:59Z")
			},
			"label-removed", "agrees, team uncertain",
		},
		"another value than Helm applied": {
			func(r *recording) { r.editTemplate("{{ .Values.image.tag }}", "other"); r.serve("by-value") }, "by-value", "left out",
		},
		"fewer fields than Helm applied": {
			func(r *recording) { r.editTemplate("replicas:", "# replicas:"); r.serve("quiet-patched") }, "quiet-patched", "left out",
		},
		"an API that may be new": {addField(`.Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1"`), "by-value",
			"agrees, replicas was 2, minReadySeconds uncertain"},
		"a version that may be new": {addField(`semverCompare ">=1.33" .Capabilities.KubeVersion.Version`), "by-value",
			"agrees, replicas was 2, minReadySeconds uncertain"},
		"a Secret of values": {func(r *recording) { fromSecret(r, "label-removed", "") }, "label-removed", "agrees, team uncertain"},
		"a Secret hides the declared value": {
			func(r *recording) {
				r.set("HelmRelease", "by-value", "spec.values", nil)
				r.set("HelmRelease", "by-value", "spec.valuesFrom", []any{map[string]any{"kind": "Secret", "name": "s"}})
			}, "by-value", "agrees",
		},
		"a Secret of one value": {
			func(r *recording) {
				r.set("HelmRelease", "by-value", "spec.valuesFrom", []any{map[string]any{"kind": "Secret", "name": "s", "targetPath": "image.tag"}})
			}, "by-value", "agrees, replicas was 2, image uncertain",
		},
		"values in a ConfigMap": {
			func(r *recording) {
				r.set("HelmRelease", "by-value", "spec.values", nil)
				r.set("HelmRelease", "by-value", "spec.valuesFrom", []any{map[string]any{"kind": "ConfigMap", "name": "c"}})
				r.objects = append(r.objects, unstructured.Unstructured{Object: map[string]any{
					"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "shop", "name": "c"},
					"data": map[string]any{"values.yaml": "replicaCount: 2"},
				}})
			}, "by-value", "agrees, replicas was 2",
		},
		"a damaged artifact": {
			func(r *recording) { r.serve("by-value"); r.write("artifacts/by-value", "cut") },
			"by-value", "failed: HelmChart flux-system/shop-by-value",
		},
		"endless output": {
			func(r *recording) { r.write(template, "{{ until 99999999999 }}"); r.serve("by-value") }, "by-value", "failed: limit of 64 MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := record(t)
			test.change(r)
			r.expect(r.read(), map[string]string{test.release: test.want, "client-side": asRecorded["client-side"]})
		})
	}
}

func TestAChartThatGitChangedAfterTheReleaseShowsNoRemoval(t *testing.T) {
	r := record(t)
	dir := filepath.Join(r.dir, "source")
	commit := func(year string) {
		for _, arguments := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com commit -m change"} {
			git := exec.CommandContext(t.Context(), "git", strings.Fields(arguments)...)
			git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE="+year+"-06-01T00:00:00Z")
			Must(git.Output())
		}
	}
	commit("2026")
	r.editTemplate("spec:\n", "spec:\n  minReadySeconds: 5\n")
	commit("2027")
	r.options.Checkouts = []collect.Checkout{{Dir: dir}}
	r.expect(r.read(), map[string]string{"quiet-patched": "agrees, minReadySeconds uncertain", "quiet-capable": "agrees"})
}

func TestALaterRunRendersOnlyWhatHasChanged(t *testing.T) {
	r := record(t)
	r.options.Earlier = &snapshot.Snapshot{}
	first := Stored(r.read())
	r.options.Earlier = Must(snapshot.Read(strings.NewReader(first), new(snapshot.Pool)))
	r.downloads.Store(0)
	if second := Stored(r.read()); second != first || r.downloads.Load() != 0 {
		t.Errorf("the second run downloaded %d charts, or gave another snapshot", r.downloads.Load())
	}
	r.set("Deployment", "by-value", "spec.replicas", int64(2))
	r.expect(r.read(), map[string]string{"by-value": "agrees"})
	if got := r.downloads.Load(); got != 1 {
		t.Errorf("after one edit, %d charts were downloaded", got)
	}
}
