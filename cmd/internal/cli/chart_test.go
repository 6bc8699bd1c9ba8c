package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// chart is one that the real helm releases, under helm-controller's name. The test keeps the HelmRelease's status.
type chart struct {
	t *testing.T
	// The HelmRelease is in home, and its objects and its release in target.
	home, target    *testbed.Cluster
	namespace, name string
	objects         []*unstructured.Unstructured
	// spec has more members of the HelmRelease's, in YAML's flow style.
	spec    string
	version int
}

func newChart(t *testing.T, space, name string, objects ...*unstructured.Unstructured) *chart {
	applyAs(t, playground(t), "setup", namespace(space))
	return &chart{t: t, home: playground(t), target: playground(t), namespace: space, name: name, objects: objects}
}

// asHelmController returns a way to the cluster on which helm's writes get the controller's manager name.
func asHelmController(t *testing.T, cluster *testbed.Cluster) *rest.Config {
	return inFrontOf(t, cluster, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if query := r.URL.Query(); query.Has("fieldManager") {
			query.Set("fieldManager", snapshot.HelmRelease.Manager)
			r.URL.RawQuery = query.Encode()
		}
		r.Header.Set("User-Agent", snapshot.HelmRelease.Manager) // Helm names no manager when it stores a release.
		forward.ServeHTTP(w, r)
	})
}

// helm installs or upgrades the chart, and returns what a failure printed.
func (c *chart) helm(as *rest.Config, flags ...string) (failure string) {
	dir := filepath.Dir(writeFile(c.t, "Chart.yaml", "{apiVersion: v2, name: ours, version: 1.0.0}"))
	check(os.Mkdir(filepath.Join(dir, "templates"), 0o755))
	for i, object := range c.objects {
		object.SetNamespace(c.namespace)
		labels := at(object.Object, snapshot.PathOf("metadata", "labels", "any"))
		labels[snapshot.HelmRelease.NameLabel], labels[snapshot.HelmRelease.NamespaceLabel] = c.name, c.namespace
		check(os.WriteFile(filepath.Join(dir, "templates", fmt.Sprintf("%03d.yaml", i)), must(kubeyaml.Marshal(object.Object)), 0o644))
	}
	c.version++
	return c.runHelm(as, append([]string{"upgrade", "--install", c.name, dir}, flags...)...)
}

// runHelm runs the real one in the chart's namespace, and returns what a failure printed.
func (c *chart) runHelm(as *rest.Config, args ...string) (failure string) {
	command := exec.CommandContext(c.t.Context(), "helm",
		append(args, "-n", c.namespace, "--qps=1000", "--burst-limit=1000", kubeconfigOf(c.t, contexts{"a": as}))...)
	command.Env = []string{"HOME=" + c.t.TempDir()}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Sprint(err, ": ", string(output))
	}
	return ""
}

// release does what helm-controller does when it installs or upgrades.
func (c *chart) release(flags ...string) {
	c.t.Helper()
	if failure := c.helm(asHelmController(c.t, c.target), flags...); failure != "" {
		c.t.Fatal(failure)
	}
	c.record("deployed", `{type: Ready, status: "True"}`)
}

func (c *chart) record(status, conditions string) {
	var ids []string
	for _, o := range c.objects {
		ids = append(ids, fmt.Sprintf("{id: %s_%s_%s_%s}", c.namespace, o.GetName(), o.GroupVersionKind().Group, o.GetKind()))
	}
	release := manifest(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, name: %s}, spec: {interval: 10m, %s}}`,
		c.namespace, c.name, c.spec)
	applyAs(c.t, c.home, "Terraform", release)
	// A release of this very second could have objects that a reading has missed.
	patchStatus(c.t, c.home, release, `{conditions: [%s], storageNamespace: %s, inventory: {entries: [%s]},
  history: [{name: %s, namespace: %[2]s, version: %[5]d, status: %s, lastDeployed: %q}]}`, conditions, c.namespace, strings.Join(ids, ","),
		c.name, c.version, status, time.Now().Add(-2*time.Second).UTC().Format(time.RFC3339))
}

func (c *chart) input() []string {
	return []string{kubeconfigOf(c.t, contexts{"prod": c.home.Config}), "-n", c.namespace}
}

// kubectl runs the real one in the chart's namespace.
func (c *chart) kubectl(args ...string) string {
	c.t.Helper()
	return kubectl(c.t, c.target, append([]string{"-n", c.namespace}, args...)...)
}

func kubectl(t *testing.T, cluster *testbed.Cluster, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "kubectl", append([]string{kubeconfigOf(t, contexts{"prod": cluster.Config})}, args...)...)
	command.Env = []string{"HOME=" + scratch}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %q: %v: %s", args, err, output)
	}
	return string(output)
}
