package cli

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

var (
	update = flag.Bool("update", false, "rewrite the generated parts of the docs")
	// scratch lasts as long as the tests, and holds the recordings.
	scratch  string
	cleanups []func()
	cleaning sync.Mutex
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	scratch = must(os.MkdirTemp("", "fluxaudit-test-"))
	check(testbed.UnpackCorpus(scratch))
	code := m.Run()
	cleanUp()
	os.Exit(code)
}

func cleanUp() {
	cleaning.Lock()
	defer cleaning.Unlock()
	for _, cleanup := range cleanups {
		cleanup()
	}
	cleanups = nil
	_ = os.RemoveAll(scratch)
}

func atExit(cleanup func()) {
	cleaning.Lock()
	defer cleaning.Unlock()
	cleanups = append(cleanups, cleanup)
}

// check ends the tests if their own set-up fails. A panic would leave the servers running, so they are stopped first.
func check(err error) {
	if err != nil {
		cleanUp()
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func recorded(name string) string { return filepath.Join(scratch, name) }

// withIncidents adds the recorded hub and spoke to the arguments.
func withIncidents(args ...string) []string {
	return append(args, incidents()...)
}

// shared starts something when a test first needs it. Every test that needs it fails if it cannot start.
func shared[T any](start func() (T, error)) func(*testing.T) T {
	once := sync.OnceValues(start)
	return func(t *testing.T) T {
		t.Helper()
		value, err := once()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// clusterServing starts an API server that serves a recording, or with no name an empty one with Flux's kinds.
func clusterServing(recording string, withFlux bool) func(*testing.T) *testbed.Cluster {
	return shared(func() (*testbed.Cluster, error) {
		kinds := testbed.FluxKinds()
		if !withFlux {
			kinds = nil
		}
		cluster, err := testbed.StartCluster(kinds...)
		if err != nil {
			return nil, err
		}
		atExit(func() { _ = cluster.Stop() })
		if recording == "" {
			return cluster, nil
		}
		objects := must(testbed.ReadList(recorded(recording)))
		err = cluster.Load(context.Background(), objects)
		// The server notices a definition, and its caches fill, a moment later.
		for deadline := time.Now().Add(time.Minute); err == nil; time.Sleep(200 * time.Millisecond) {
			if slices.IndexFunc(objects, func(o unstructured.Unstructured) bool {
				return cluster.Client.Get(context.Background(), client.ObjectKeyFromObject(&o), o.DeepCopy()) != nil
			}) < 0 {
				break
			} else if time.Now().After(deadline) {
				err = fmt.Errorf("%s is not served", recording)
			}
		}
		return cluster, err
	})
}

var (
	hub   = clusterServing("incidents/hub.json", true)
	spoke = clusterServing("incidents/spoke.json", false)
	// playground is for the tests that write, each in namespaces of its own.
	playground = clusterServing("", true)

	buckets = map[string]func(*testing.T) *testbed.Bucket{"s3": bucketOf("s3"), "gs": bucketOf("gs"), "azblob": bucketOf("azblob")}

	binary = shared(func() (string, error) {
		install := exec.Command("go", "install", "../../fluxaudit")
		install.Env = append(os.Environ(), "GOBIN="+scratch)
		if output, err := install.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return recorded("fluxaudit"), nil
	})
)

func bucketOf(cloud string) func(*testing.T) *testbed.Bucket {
	return shared(func() (*testbed.Bucket, error) {
		server, err := testbed.StartBucket(context.Background(), cloud, must(os.MkdirTemp(scratch, cloud+"-")))
		if err == nil {
			atExit(server.Stop)
		}
		return server, err
	})
}

func deadServer() *rest.Config {
	return &rest.Config{Host: "https://127.0.0.1:" + must(testbed.FreePorts(1))[0], BearerToken: "token-never-shown"}
}

type contexts = map[string]*rest.Config

func kubeconfigOf(t *testing.T, all contexts) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(testbed.WriteKubeconfig(path, all))
	return "--kubeconfig=" + path
}

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o755))
	return path
}

func readFile(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// invocation is one run of the program, in this process.
type invocation struct {
	stdin string
	env   map[string]string
	now   time.Time
}

type result struct {
	code           int
	stdout, stderr string
}

func (i invocation) run(ctx context.Context, args ...string) result {
	var stdout, stderr bytes.Buffer
	env := Env{Args: append([]string{"fluxaudit"}, args...), Stdin: strings.NewReader(i.stdin), Stdout: &stdout, Stderr: &stderr, Now: time.Now}
	env.Getenv = func(name string) string { return i.env[name] }
	if !i.now.IsZero() {
		env.Now = func() time.Time { return i.now }
	}
	code := Run(ctx, env)
	return result{code, stdout.String(), stderr.String()}
}

func (i invocation) expect(t *testing.T, code int, args ...string) result {
	t.Helper()
	got := i.run(t.Context(), args...)
	if got.code != code {
		t.Fatalf("fluxaudit %s exited %d, want %d: %s", strings.Join(args, " "), got.code, code, got.stderr)
	}
	return got
}

func expect(t *testing.T, code int, args ...string) result {
	t.Helper()
	return invocation{}.expect(t, code, args...)
}

// document is the JSON of a report, a preview or an explanation.
type document struct {
	Checksum string              `json:"snapshotChecksum"`
	Notice   string              `json:"notice"`
	Coverage []report.Coverage   `json:"coverage"`
	Findings []report.Finding    `json:"findings"`
	Resolved []report.Finding    `json:"resolved"`
	Answers  []report.Answer     `json:"answers"`
	Trend    []report.TrendPoint `json:"trend"`
}

func parsed(text string) (d document) {
	check(json.Unmarshal([]byte(text), &d))
	return d
}

func jsonOf(t *testing.T, code int, args ...string) document {
	t.Helper()
	return parsed(expect(t, code, append(args, "-o", "json")...).stdout)
}

// gist is what findings say, less the words that depend on where they were read.
func gist(findings []report.Finding) (lines []string) {
	for _, f := range findings {
		if f.Rule == "suspended" {
			f.Severity = "" // It goes by the day on which a recording is served.
		}
		lines = append(lines, fmt.Sprintln(f.ID, f.Rule, f.Severity, f.Object, f.Verdict, f.Within, f.Fields, f.Managers, f.Applier.String()))
	}
	return lines
}

func sameFindings(t *testing.T, got, want []report.Finding) {
	t.Helper()
	for _, line := range gist(want) {
		if !slices.Contains(gist(got), line) {
			t.Errorf("missing: %s", line)
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("%d findings, want %d", len(got), len(want))
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.2000s", part, text)
		}
	}
}
