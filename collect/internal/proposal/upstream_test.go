package proposal_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

func run(t *testing.T, dir, line string) string {
	t.Helper()
	words := strings.Fields(line)
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

// published serves two versions of an application in every way that Flux takes. 1.0.0 has the claim shop/data, and 2.0.0 does not.
type published struct {
	url, registry, firstCommit string
	requests                   atomic.Int32
}

func filesOf(version string) Files {
	objects := []string{Object("v1", "ConfigMap", "settings, namespace: shop", ""), Claim(Data, "")}
	if version != "1.0.0" {
		objects = objects[:1]
	}
	return Files{
		At("app/objects.yaml", objects...), At("app/kustomization.yaml", "resources: [objects.yaml]"),
		At("db/Chart.yaml", "{apiVersion: v2, name: db, version: "+version+"}"), At("db/templates/objects.yaml", objects...),
	}
}

func publish(t *testing.T) *published {
	home, www, p := t.TempDir(), t.TempDir(), new(published)
	for _, name := range []string{"HOME", "HELM_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
	host, stop, err := testbed.StartRegistry(t.TempDir())
	Check(t, err)
	t.Cleanup(stop)
	login := base64.StdEncoding.EncodeToString([]byte(testbed.RegistryUser + ":" + testbed.RegistryPassword))
	Check(t, os.WriteFile(filepath.Join(home, "config.json"), fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, login), 0o600))
	run(t, www, "git init --bare --initial-branch=main org/app.git")
	for _, version := range []string{"1.0.0", "2.0.0"} {
		dir := Checkout(t, filesOf(version)...)
		git := "git -c user.name=a -c user.email=a@example.com --work-tree=. --git-dir=" + www + "/org/app.git "
		for _, line := range []string{"add --all", "commit -m " + version, "tag -m annotated v" + version} {
			run(t, dir, git+line)
		}
		p.firstCommit = run(t, dir, git+"rev-list --max-parents=0 HEAD")
		run(t, www, "helm package "+dir+"/db")
		run(t, www, "helm push --plain-http db-"+version+".tgz oci://"+host+"/charts")
		pushArtifact(t, host+"/app", version, Tarball(t, "", filesOf(version)...).Text)
		Check(t, os.WriteFile(filepath.Join(www, version+".yaml"), []byte(filesOf(version)[0].Text), 0o644))
	}
	run(t, www, "helm repo index .")
	backend := &cgi.Handler{
		Path: run(t, www, "git --exec-path") + "/git-http-backend", Env: []string{"GIT_PROJECT_ROOT=" + www, "GIT_HTTP_EXPORT_ALL=1"},
		Stderr: new(bytes.Buffer),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		if strings.HasPrefix(r.URL.Path, "/org/") {
			backend.ServeHTTP(w, r)
		} else {
			http.FileServer(http.Dir(www)).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.url, p.registry = server.URL, host
	return p
}

// pushArtifact does what `flux push artifact` does.
func pushArtifact(t *testing.T, name, tag, tarball string) {
	repository, err := remote.NewRepository(name)
	Check(t, err)
	login := auth.Credential{Username: testbed.RegistryUser, Password: testbed.RegistryPassword}
	repository.PlainHTTP, repository.Client = true, &auth.Client{Credential: auth.StaticCredential(repository.Reference.Registry, login)}
	layer := content.NewDescriptorFromBytes("application/vnd.cncf.flux.content.v1.tar+gzip", []byte(tarball))
	Check(t, repository.Push(t.Context(), layer, strings.NewReader(tarball)))
	manifest, err := oras.PackManifest(t.Context(), repository, oras.PackManifestVersion1_0, "application/vnd.cncf.flux.config.v1+json",
		oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}})
	Check(t, err)
	Check(t, repository.Tag(t.Context(), manifest, tag))
}

func previewOf(t *testing.T, options collect.ProposalOptions, before, after Files) *report.Report {
	t.Helper()
	start := append(Start(), Apps())
	options.Bases = []collect.Checkout{{Dir: Checkout(t, slices.Concat(start, before)...)}}
	options.Checkouts = []collect.Checkout{{Dir: Checkout(t, slices.Concat(start, before, after)...)}}
	snap, proposal, err := collect.ProposeFrom(t.Context(), "root", options)
	Check(t, err)
	r, err := report.PreviewChange(snap, proposal, report.Options{})
	Check(t, err)
	return r
}

func sourceOf(kind, spec string) File {
	return At("root/other.yaml", Object("source.toolkit.fluxcd.io/v1", kind, "other, namespace: flux-system", "spec: {interval: 1m, "+spec+"}"))
}

// ways returns, for each way to take the application, the files that take a version of it.
func (p *published) ways() map[string]func(version string) Files {
	git := func(ref string) File {
		return sourceOf("GitRepository", "url: '"+p.url+"/org/app.git', ref: {"+ref+"}")
	}
	layer := func(kind string) File { return Root(LayerFrom("kind: "+kind+", name: other", "apps", "app", "")) }
	base := func(address string) Files { return Files{At("apps/kustomization.yaml", "resources: ['"+address+"']")} }
	release := func(kind, version string) File {
		return Apps(Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db, namespace: shop",
			"spec: {interval: 10m, chart: {spec: {chart: db, version: '"+version+"', "+
				"sourceRef: {kind: "+kind+", name: other, namespace: flux-system}}}}"))
	}
	oci := "insecure: true, url: 'oci://" + p.registry
	return map[string]func(string) Files{
		"a Git tag":   func(v string) Files { return Files{layer("GitRepository"), git("tag: v" + v)} },
		"a Git range": func(v string) Files { return Files{layer("GitRepository"), git("semver: ^" + v)} },
		"a commit, then a branch": func(v string) Files {
			return Files{layer("GitRepository"), git(map[string]string{"1.0.0": "commit: '" + p.firstCommit + "'", "2.0.0": "branch: main"}[v])}
		},
		"an OCI artifact": func(v string) Files {
			return Files{layer("OCIRepository"), sourceOf("OCIRepository", oci+"/app', ref: {semver: ^"+v+"}")}
		},
		"a remote base":  func(v string) Files { return base(p.url + "/org/app.git//app?ref=v" + v) },
		"a remote file":  func(v string) Files { return base(p.url + "/" + v + ".yaml") },
		"a chart in Git": func(v string) Files { return Files{release("GitRepository", "*"), git("tag: v" + v)} },
		"a chart repository": func(v string) Files {
			return Files{release("HelmRepository", v), sourceOf("HelmRepository", "url: '"+p.url+"'")}
		},
		"a chart in a registry": func(v string) Files {
			return Files{release("HelmRepository", "^"+v), sourceOf("HelmRepository", "type: oci, "+oci+"/charts'")}
		},
	}
}

func TestAPreviewFetchesWhatTheChangeReachesFromRealServers(t *testing.T) {
	p := publish(t)
	for name, takes := range p.ways() {
		t.Run(name, func(t *testing.T) {
			online := collect.ProposalOptions{Online: true, CacheDir: t.TempDir()}
			offline, before := collect.ProposalOptions{CacheDir: online.CacheDir}, p.requests.Load()
			unrelated := previewOf(t, online, takes("1.0.0"), Files{At("root/new.yaml", Object("v1", "Namespace", "new", ""))})
			uncached := previewOf(t, offline, takes("1.0.0"), takes("2.0.0"))
			ExpectEffects(t, uncached)
			if !unrelated.Complete() || uncached.Complete() || p.requests.Load() != before {
				t.Errorf("%d requests, and\n%s%s", p.requests.Load()-before, Text(unrelated), Text(uncached))
			}
			for _, options := range []collect.ProposalOptions{online, offline} {
				got := previewOf(t, options, takes("1.0.0"), takes("2.0.0"))
				ExpectEffects(t, got, LosesData)
				if !got.Complete() {
					t.Error(Text(got))
				}
			}
		})
	}
	for _, name := range []string{"a Git tag", "a remote base", "a remote file", "an OCI artifact"} {
		got := previewOf(t, collect.ProposalOptions{Online: true}, p.ways()[name]("1.0.0"), p.ways()[name]("3.0.0"))
		ExpectEffects(t, got)
		if got.Complete() || !strings.Contains(Text(got), "no such") && !strings.Contains(Text(got), "404") {
			t.Errorf("%s that is not there: %s", name, Text(got))
		}
	}
}
