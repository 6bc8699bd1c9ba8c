package source_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func kustomization(name, spec string) string {
	return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name +
		", namespace: flux-system, managedFields: [" + Entry + "]}\n" +
		"spec: " + strings.Replace(spec, "{", "{sourceRef: {kind: GitRepository, name: fleet}, ", 1) + "\n"
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  paused: false
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers:
        - {name: app, image: app}
`

// checkout writes files, given as a name and then a content.
func checkout(t *testing.T, files ...string) string {
	tree, dir := fstest.MapFS{}, t.TempDir()
	for file := range slices.Chunk(files, 2) {
		tree[file[0]] = &fstest.MapFile{Data: []byte(file[1])}
	}
	Must(0, os.CopyFS(dir, tree))
	return dir
}

func buildsOf(t *testing.T, snap *snapshot.Snapshot, options collect.SourceOptions) (builds []*snapshot.Build) {
	t.Helper()
	if err := collect.AddSources(t.Context(), snap, options); err != nil {
		t.Fatal(err)
	}
	for _, object := range snap.Contexts[0].Objects {
		if applier := object.Details().Applier; applier != nil {
			builds = append(builds, applier.Build)
		}
	}
	return builds
}

func build(t *testing.T, dump, dir string) *snapshot.Build {
	return buildsOf(t, Must(Load(dump)), collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: dir}}})[0]
}

func declared(b *snapshot.Build) (text string) {
	for _, manifest := range b.Manifests {
		text += fmt.Sprintln(manifest.Ref, manifest.File, slices.Collect(manifest.Fields.Leaves()))
	}
	return text + b.Failure
}

func listing(dir string) (names []string) {
	Must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, Entry fs.DirEntry, _ error) error {
		names = append(names, fmt.Sprint(name, Must(Entry.Info()).ModTime()))
		return nil
	}))
	return names
}

func TestABuildFollowsTheKustomizationsSpecLiveAndFromASnapshot(t *testing.T) {
	dir := checkout(t,
		"apps/web.yaml", deployment+"  replicas: ${count}\n", "apps/.sops.yaml", "not: a manifest", "apps/notes.yaml", "not: a manifest",
		".sourceignore", "notes.yaml\n.sops.yaml",
		"part/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{target: {kind: Deployment}, "+
			"patch: '- {op: add, path: /spec/minReadySeconds, value: 5}'}]",
	)
	dump := kustomization("apps", `{path: ./apps, targetNamespace: prod, namePrefix: eu-, components: [../part], images: [{name: app, newTag: v2}],
    commonMetadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}, postBuild: {substitute: {count: "250"}},
    patches: [{target: {kind: Deployment}, patch: '{kind: Deployment, metadata: {name: x},
        spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 500m}}}]}}}}'},
      {target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/template/spec/hostname", "value": "web"}]'}]}`)
	before := listing(dir)
	got := build(t, dump, dir)
	for _, want := range []string{
		"Deployment prod/eu-web apps/web.yaml", "spec.replicas", "spec.minReadySeconds", "[name=app].resources.limits.cpu", "fluxcd.io/prune",
		"fluxcd.io/name", "spec.strategy", "hostname",
	} {
		if !strings.Contains(declared(got), want) {
			t.Errorf("no %s in %s", want, declared(got))
		}
	}
	if strings.Contains(declared(got), "paused") || strings.Contains(declared(got), "origin") || !slices.Equal(listing(dir), before) {
		t.Errorf("it declares %s, and the checkout holds %v", declared(got), listing(dir))
	}
	if later := build(t, Stored(Must(Load(dump))), dir); declared(later) != declared(got) || fmt.Sprint(later.Unresolved) != "[count]" {
		t.Errorf("from a snapshot it declares %s, with %v unresolved", declared(later), later.Unresolved)
	}
}

func TestVariablesThatCannotBeReadAreStatedAndCostOnlyWhatTheyDecide(t *testing.T) {
	dir := checkout(t,
		"app/web.yaml", strings.NewReplacer("false", "${paused}", "namespace: shop", "namespace: '${namespace}'", "image: app",
			"image: 'app:${tag}'").Replace(deployment),
		"app/other.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${other}\n  namespace: shop\n",
		"vars/vars.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {tag: v1}}",
	)
	dump := kustomization("app", `{path: app, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: more}]}}`) +
		"status: {inventory: {entries: [{id: shop_web_apps_Deployment}]}}\n" + kustomization("vars", "{path: vars}")
	got := build(t, dump, dir)
	if fmt.Sprint(got.Unresolved, got.Unnamed, got.Manifests[0].Ref,
		got.Manifests[0].Uncertain) != "[namespace other paused] 1 Deployment shop/web [spec.paused]" {
		t.Errorf("%+v", got)
	}
}

func TestSecretsAreReadForTheirKeysAlone(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: shop}\n%s\n"
	dir := checkout(t, "ok/a.yaml", fmt.Sprintf(secret, "a", "data: {token: 'ENC[AES256_GCM,data:hunter2]'}\nsops: {mac: x}"), "ok/b.yaml",
		fmt.Sprintf(secret, "b", "stringData: {password: hunter2}"),
		"broken/a.yaml", fmt.Sprintf(secret, "a", "stringData: {password: hunter2"), "nameless/a.yaml",
		"kind: Secret\nstringData: {password: hunter2}")
	snap := Must(Load(kustomization("a", "{path: ok}") + kustomization("b", "{path: broken}") + kustomization("c", "{path: nameless}")))
	builds := buildsOf(t, snap, collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: dir}}})
	if got := declared(builds[0]); !strings.Contains(got, "data.token") || !strings.Contains(got, "data.password") ||
		strings.Contains(got, "sops") || builds[0].Manifests[0].Dropped != nil {
		t.Errorf("it declares %s", got)
	}
	if !strings.Contains(builds[1].Failure, "broken/a.yaml") || builds[2].Failure == "" || strings.Contains(Stored(snap), "hunter2") {
		t.Errorf("the snapshot holds %s", Stored(snap))
	}
}

func TestABuildReadsNothingOutsideItsCheckout(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	outside := filepath.Join(checkout(t, "web.yaml", deployment), "web.yaml")
	patcher := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: '" + server.URL + "/p.yaml'}"
	for file, want := range map[string]string{
		"resources: [" + server.URL + "/web.yaml]": "remote", "resources: ['git::" + server.URL + "/repo.git']": "remote",
		"patches: [{path: " + server.URL + "/p.yaml}]": "remote", "configMapGenerator: [{name: a, files: [k=" + server.URL + "/f]}]": "remote",
		"transformers: [patcher.txt]": "remote", `transformers: ["` + patcher + `"]`: "remote",
		"resources: [" + outside + "]": "outside", "resources: [link.yaml]": "not in the source",
	} {
		dir := checkout(t, "kustomization.yaml", "resources: [base]", "base/kustomization.yaml", file, "base/patcher.txt", patcher)
		Must(0, os.Symlink(outside, filepath.Join(dir, "base/link.yaml")))
		if got := build(t, kustomization("apps", "{path: ../..}"), dir); !strings.Contains(got.Failure, want) || requests.Load() > 0 {
			t.Errorf("%s gave %q after %d requests", file, declared(got), requests.Load())
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	return strings.TrimSpace(string(Must(command.Output())))
}

func TestAReportBuildsTheCommitAndAPreviewTheFilesAsTheyAre(t *testing.T) {
	dir, dump := checkout(t, "apps/web.yaml", deployment+"  replicas: 2\n"), kustomization("apps", "{path: apps}")
	git(t, dir, "init")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "First")
	git(t, dir, "gc")
	commit, want := git(t, dir, "rev-parse", "HEAD"), declared(build(t, dump, dir))
	write := func(name, text string) { Must(0, os.WriteFile(name, []byte(text), 0o600)) }
	for changed, change := range map[string]func(tree string){
		"[]": func(tree string) {
			write(tree+"/web.yaml", strings.ReplaceAll(deployment+"  replicas: 2\n", "\n", "\r\n"))
		},
		"[apps/web.yaml]": func(tree string) { write(tree+"/web.yaml", deployment) },
		"[apps/new.yaml apps/web.yaml]": func(tree string) {
			write(tree+"/new.yaml", deployment)
			git(t, tree, "rm", "web.yaml")
		},
	} {
		tree := t.TempDir()
		git(t, dir, "worktree", "add", "--detach", tree)
		change(tree + "/apps")
		if got := build(t, dump, tree); got.Revision != commit || declared(got) != want || fmt.Sprint(got.Uncommitted) != changed {
			t.Errorf("with %s changed: %+v", changed, got)
		}
		snap := Must(Load(dump))
		previewed := buildsOf(t, snap, collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: tree}}, Only: snap.Contexts[0].Objects[0]})[0]
		if (declared(previewed) == want) != (changed == "[]") {
			t.Errorf("with %s changed, a preview has %s", changed, declared(previewed))
		}
	}
	if got := build(t, dump, checkout(t, ".git/HEAD", commit, "apps/web.yaml", deployment)); got.Revision != "" || got.Failure != "" {
		t.Errorf("a checkout whose commit cannot be read gave %+v", got)
	}
}

func TestArtifactsAreFetchedOnceCheckedAndConfined(t *testing.T) {
	pack := func(header tar.Header, content string) string {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		header.Size = max(header.Size, int64(len(content)))
		Must(0, writer.WriteHeader(&header))
		Must(writer.Write([]byte(content)))
		_ = writer.Close() // It complains of the entry that only claims to be huge.
		return Gzipped(archive.String())
	}
	good := pack(tar.Header{Name: "web.yaml"}, deployment)
	for _, c := range []struct{ served, digestOf, want string }{
		{served: good, want: "Deployment shop/web"}, {served: good, digestOf: "another", want: "digest"},
		{served: pack(tar.Header{Name: "../web.yaml"}, deployment), want: "leads out"},
		{served: pack(tar.Header{Name: "big", Size: 2 << 30}, ""), want: "limit"},
		{served: "redirect", want: "302"},
	} {
		var paths []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			paths = append(paths, r.URL.Path)
			if c.served == "redirect" {
				http.Redirect(w, r, "/elsewhere", http.StatusFound)
			}
			_, _ = w.Write([]byte(c.served))
		}))
		if c.digestOf == "" {
			c.digestOf = c.served
		}
		source := fmt.Sprintf("---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: fleet, namespace: flux-system}\n"+
			"status: {artifact: {path: ../git/a.tar.gz, url: '%s/elsewhere', revision: r1, digest: 'sha256:%x'}}\n", server.URL,
			sha256.Sum256([]byte(c.digestOf)))
		snap := Must(Load(source + kustomization("a", "{path: .}") + kustomization("b", "{path: .}")))
		builds := buildsOf(t, snap, collect.SourceOptions{Controllers: []collect.SourceController{{Address: Must(url.Parse(server.URL))}}})
		server.Close()
		if !strings.Contains(declared(builds[1]), c.want) || !slices.Equal(paths, []string{"/git/a.tar.gz"}) {
			t.Errorf("got %q after requests for %v, want %q", declared(builds[1]), paths, c.want)
		}
	}
}

func TestWhatGitIgnoresIsNoPartOfASource(t *testing.T) {
	named := func(name string) string { return strings.Replace(deployment, "name: web", "name: "+name, 1) }
	dir := checkout(t, ".gitignore", "*.dec.yaml\n.terraform/\nvendor/", "sub/apps/.gitignore", "local-*\n!local-kept.yaml",
		"sub/apps/web.yaml", deployment, "sub/apps/web.dec.yaml", deployment, "sub/apps/local-a.yaml", deployment, "sub/apps/mine.yaml", deployment,
		"sub/apps/local-kept.yaml", named("kept"), "sub/apps/vendor/added.yaml", named("added"), "sub/apps/vendor/other.yaml", deployment,
		"sub/.terraform/provider", "")
	Must(0, os.Truncate(dir+"/sub/.terraform/provider", 2<<30))
	git(t, dir, "init")
	git(t, dir, "add", "-f", "sub/apps/vendor/added.yaml")
	Must(0, os.WriteFile(dir+"/.git/info/exclude", []byte("mine.yaml"), 0o600))
	for folder, path := range map[string]string{dir: "sub/apps", dir + "/sub": "apps"} {
		got := build(t, kustomization("apps", "{path: "+path+"}"), folder)
		if len(got.Manifests) != 3 || got.Manifests[0].Name != "added" || got.Manifests[1].Name != "kept" {
			t.Errorf("%s declares %s", path, declared(got))
		}
	}
}

func TestAPlainListOfFilesGivesWhatKustomizeDoes(t *testing.T) {
	other := func(metadata string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, " + metadata + "}}\n"
	}
	for _, text := range []string{
		other("annotations: {}"), other("annotations: {z: 1, a: true, m: null}, labels: {a: 1}"),
		other("annotations: {config.kubernetes.io/local-config: 'true'}"),
		other("annotations: {kustomize.config.k8s.io/needs-hash: 'true'}"), "# nothing\n---\n", "apiVersion: v1\nkind: List\nitems: [" +
			other("") + "]",
		other("labels: &a {a: b}, annotations: *a"), "---\n" + other("namespace: default") + "---\n" + other(""), deployment, "kind: ConfigMap",
	} {
		for _, files := range [][]string{
			{"apps/base/kustomization.yaml", "resources: [../../other.yaml]", "apps/base/unlisted.yaml", deployment, "other.yaml", text},
			{"apps/kustomization.yml", "resources: [web.yaml, other.txt]", "apps/other.txt", text},
			{"apps/kustomization.yaml", "{resources: [web.yaml, other.yaml], unknown: {path: 'https://example.com'}}", "apps/other.yaml", text},
			{"apps/a/b/other.yml", text, "apps/a.yaml", "", "apps/a/notes.txt", deployment, "apps/a/c.json", deployment},
			{"apps/a/Kustomization", "resources: [..]", "apps/x.yaml", text},
		} {
			dir := checkout(t, append(files, "apps/web.yaml", deployment)...)
			// An image that no manifest has makes kustomize run, and changes nothing.
			plain, full := build(t, kustomization("a", "{path: apps}"), dir),
				build(t, kustomization("a", "{path: apps, images: [{name: x, newTag: y1}]}"), dir)
			if plain.Digest != full.Digest || declared(plain) != declared(full) {
				t.Errorf("%q gave %s %s, and with kustomize %s", files, plain.Digest, declared(plain), declared(full))
			}
		}
	}
}
