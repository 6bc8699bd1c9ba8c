package cli

import (
	"archive/zip"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/internal/previewtest"
)

// canary is planted wherever a secret may be. No output may hold it.
const canary = "ZQcanary"

// breakages returns the text, and copies of it that are broken at or around each canary, and at seeded places.
func breakages(text string, random *rand.Rand) []string {
	broken := []string{text}
	ways := []string{"*%s", "{%s}", "{{%s}}", "[%s", `"%s\q"`, "%s: %[1]s: x", "!!int %s", "!!binary %s!", "${%s", "${%s}", "\t%s", "%%zz%s",
		"%s\x01"}
	for i := range strings.Count(text, canary) {
		parts := strings.SplitN(text, canary, i+2)
		for range 3 {
			broken = append(broken, strings.Join(parts[:i+1], canary)+fmt.Sprintf(ways[random.IntN(len(ways))], canary)+parts[i+1])
		}
	}
	lines := strings.SplitAfter(text, "\n")
	for range 4 {
		i := random.IntN(len(lines))
		broken = append(broken, text[:random.IntN(len(text))], strings.Join(slices.Insert(slices.Clone(lines), i, lines[i]), ""))
	}
	return broken
}

// everyOutput runs an archived audit, and returns all that it printed and stored.
func everyOutput(t *testing.T, env map[string]string, args ...string) string {
	dir := t.TempDir()
	got := invocation{env: env}.run(t.Context(), append([]string{"run", "--archive", dir, "--metrics-file", dir + "/metrics.prom"}, args...)...)
	all := got.stdout + got.stderr
	for _, pattern := range []string{"/*.prom", "/2*/*"} {
		for _, name := range must(filepath.Glob(dir + pattern)) {
			all += unpacked(name)
		}
	}
	return all
}

func unpacked(name string) (text string) {
	content := strings.NewReader(readFile(name))
	switch filepath.Ext(name) {
	case ".gz":
		return string(must(io.ReadAll(must(gzip.NewReader(content)))))
	case ".snapshot":
		reader := must(zstd.NewReader(content))
		defer reader.Close()
		return string(must(io.ReadAll(reader)))
	case ".xlsx":
		for _, part := range must(zip.NewReader(content, content.Size())).File {
			text += string(must(io.ReadAll(must(part.Open()))))
		}
		return text
	}
	return readFile(name)
}

func noCanary(t *testing.T, input, output string) {
	t.Helper()
	for _, form := range []string{canary, base64.StdEncoding.EncodeToString([]byte(canary))[:10]} {
		if at := strings.Index(output, form); at >= 0 {
			t.Errorf("from\n%s\nleaked: %s", input, output[max(0, at-200):min(len(output), at+50)])
		}
	}
}

func TestNoKubeconfigLeaksItsCredentials(t *testing.T) {
	random, dead := rand.New(rand.NewPCG(9, 0)), strings.TrimPrefix(deadServer().Host, "https://")
	pem := `"-----BEGIN PRIVATE KEY-----\n` + canary + `\n-----END PRIVATE KEY-----"`
	for _, c := range []struct{ cluster, user string }{
		{"", "token: " + canary}, {"", "tokenFile: " + canary}, {"", "{username: a, password: " + canary + ", token: " + canary + "}"},
		{"", "{client-certificate: " + pem + ", client-key: " + pem + "}"}, {"", "{client-certificate-data: AAAA, client-key-data: " + canary + "}"},
		{"proxy-url: http://user:" + canary + "@" + dead, "{}"}, {"proxy-url: ftp://user:" + canary + "@" + dead, "{}"},
		{"certificate-authority: " + pem, "{}"}, {"", `token: "` + canary + `\n"`},
		{"", "auth-provider: {name: oidc, config: {client-secret: " + canary + "}}"},
		{"", "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: false --token=" + canary + "}"},
	} {
		text := "apiVersion: v1\nkind: Config\ncontexts:\n- {name: a, context: {cluster: a, user: a}}\n" +
			"- {name: b, context: {cluster: b, user: b}}\n" +
			"clusters:\n- {name: b, cluster: {server: '" + served(t) + "'}}\n- name: a\n  cluster:\n    server: https://user:" + canary + "@" + dead +
			"\n    " + c.cluster + "\nusers:\n- {name: b, user: {token: " + canary + "}}\n- name: a\n  user:\n    " + c.user + "\n"
		for _, broken := range breakages(text, random) {
			// A break must not send a request anywhere else.
			if strings.Count(broken, dead+"\n") == strings.Count(text, dead+"\n") {
				noCanary(t, broken, everyOutput(t, nil, "--all-contexts", "--timeout=150ms", "--kubeconfig", writeFile(t, "kubeconfig", broken)))
			}
		}
	}
}

// served returns the address of a server that has no kinds and repeats a request's credentials in each error.
func served(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != "/api" && r.URL.Path != "/apis" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"message":%q}`, canary+r.URL.String()+password)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAKubeconfigsFaultNamesItsFileLineAndCause(t *testing.T) {
	const start = "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]\nclusters:\n- name: a\n  cluster:\n" +
		"    server: https://127.0.0.1:1\n"
	for rest, want := range map[string]string{
		"users:\n- {name: a}\n- {name: a}":                                "line 9: a name is given twice in users",
		"users:\n- {name: a, user: {token: 123}}":                         "line 8: token must be text",
		"users:\n- {name: a, user: {client-key-data: '!'}}":               "line 8: client-key-data is not base64",
		"users:\n- {name: a, user: {tokenFile: /no/such/file}}":           `line 8: user "a": its tokenFile cannot be read`,
		"    proxy-url: ftp://127.0.0.1:1\nusers:\n- {name: a, user: {}}": `line 4: cluster "a": its proxy-url is not`,
	} {
		path := writeFile(t, "kubeconfig", start+rest)
		contains(t, expect(t, 1, "report", "--kubeconfig", path).stderr, path+": "+want)
	}
}

func TestNoURLLeaksItsSecret(t *testing.T) {
	host := strings.TrimPrefix(served(t), "http://")
	env := map[string]string{"AWS_ENDPOINT_URL": "http://" + host, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": canary,
		"AWS_REGION": "us-east-1"}
	for _, url := range []string{
		"http://user:%s@%s", "user:%s@%s", "ftp://user:%s@%s", "http://user:%%zz%s@%s", "http://user:a/%s@%s", "http://%[2]s/?token=%[1]s",
		"s3://key:%s@%s/runs", "s3://key:a/%s@%s/runs", "s3://bucket/runs?X-Amz-Signature=%s&%s",
	} {
		url = fmt.Sprintf(url, canary, host)
		for _, flag := range []string{"--pushgateway", "--archive", "--s3-endpoint", "--source", "--audit-log", "--config", "--metrics-file"} {
			if strings.Contains(url, "://") || flag == "--pushgateway" {
				noCanary(t, flag+" "+url, everyOutput(t, env, "-f", recorded("incidents/spoke.json"), flag, url))
			}
		}
	}
	noCanary(t, "a path", everyOutput(t, env, "-f", recorded("incidents/spoke.json"), "--pushgateway", host+"/"+canary))
	noCanary(t, "a bucket's answer", everyOutput(t, env, "--demo", "--archive", "s3://bucket/runs"))
}

const canaryManifests = `apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop}
stringData:
  password: ` + canary + `
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop}
spec:
  values:
    password: x` + canary + `
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: app
          args:
            - ` + canary + `
          env:
            - name: PASSWORD
              value: ` + canary + `
`

const canaryKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: shop
  managedFields: [{manager: flux, operation: Apply}]
spec:
  sourceRef: {kind: GitRepository, name: fleet}
  postBuild:
    substitute:
      password: ` + canary + `
  patches:
    - target: {kind: Secret}
      patch: |
        - op: add
          path: /stringData/token
          value: ` + canary + `
`

func TestNoSourceOrDumpLeaksItsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 0))
	inputs := map[string]string{
		"dump.yaml":           canaryKustomization + "---\n" + canaryManifests + "error: invalid proxy http://user:" + canary + "@host\n",
		"source/objects.yaml": canaryManifests,
		"source/kustomization.yaml": "resources: [objects.yaml]\nsecretGenerator:\n- name: made\n  literals:\n  - a=" + canary + "\n  - " +
			canary + "\n",
	}
	sound := maps.Clone(inputs)
	sound["source/kustomization.yaml"] = "resources: [objects.yaml]\n"
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, broken := range breakages(inputs[name], random) {
			files, dir := fstest.MapFS{name: {Data: []byte(broken)}}, t.TempDir()
			for other, text := range sound {
				files[other] = cmp.Or(files[other], &fstest.MapFile{Data: []byte(text)})
			}
			check(os.CopyFS(dir, files))
			noCanary(t, broken, everyOutput(t, nil, "-f", dir+"/dump.yaml", "--source", dir+"/source"))
			// People pass the wrong file too.
			noCanary(t, broken, everyOutput(t, nil, "--demo", "--config", dir+"/"+name))
			noCanary(t, broken, invocation{}.run(t.Context(), "preview", "--demo", "--file", dir+"/"+name, "--source", dir+"/source").stderr)
		}
	}
}

func TestNoPreviewLeaksASecret(t *testing.T) {
	t.Parallel()
	files := func(secret string) previewtest.Files {
		return append(previewtest.Start(),
			previewtest.Root(previewtest.Layer("apps", "apps", "postBuild: {substituteFrom: [{kind: Secret, name: more}]}"),
				previewtest.Object("v1", "Secret", "more, namespace: flux-system", "stringData:\n  tag: "+secret)),
			previewtest.Apps(previewtest.Object("v1", "Secret", "login, namespace: shop", "immutable: true\nstringData:\n  token: "+secret),
				strings.Replace(previewtest.Deployment("web, namespace: shop", "web", ""), `"app:1"`,
					`"app:${tag}", args: [`+secret+`], env: [{name: A, value: `+secret+`}]`, 1),
				previewtest.Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db, namespace: shop", "spec:\n  values:\n    password: "+secret+
					"\n  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}")),
			previewtest.File{Path: "chart/Chart.yaml", Text: "{apiVersion: v2, name: db, version: 1.0.0}"},
			previewtest.At("chart/templates/all.yaml", previewtest.Object("v1", "Secret", "db", "stringData:\n  a: {{ .Values.password }}"),
				previewtest.Object("v1", "ConfigMap", "db", "data:\n  url: db://{{ .Values.password }}")))
	}
	base, changed := previewtest.Checkout(t, files("old"+canary)...), files(canary)
	preview := func(head previewtest.Files, formats ...string) string {
		dir := t.TempDir()
		args := []string{"preview", "--offline", "--root=root", "--source", previewtest.Checkout(t, head...), "--base", base, "-o=json"}
		for _, extension := range formats {
			args = append(args, "-o", dir+"/out"+extension)
		}
		got := invocation{}.run(t.Context(), args...)
		for _, extension := range formats {
			got.stdout += readFile(dir + "/out" + extension)
		}
		return got.stdout + got.stderr
	}
	whole := preview(changed, ".txt", ".csv", ".md", ".html", ".jira")
	contains(t, whole, "object-changed", "release-upgraded", "data.url")
	noCanary(t, "the change", whole)
	random := rand.New(rand.NewPCG(9, 0))
	for _, file := range changed {
		for _, broken := range breakages(file.Text, random)[1:] {
			noCanary(t, broken, preview(append(slices.Clip(changed), previewtest.File{Path: file.Path, Text: broken})))
		}
	}
}
