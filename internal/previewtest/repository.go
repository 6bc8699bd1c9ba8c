// Package previewtest makes small repositories for the tests of previews, and previews changes to them.
package previewtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// File is a file of a repository. A later one replaces an earlier one with the same path.
type File struct{ Path, Text string }

// Files are a repository, or a change to one.
type Files = []File

// Checkout writes files into a new folder.
func Checkout(t testing.TB, files ...File) string {
	dir := t.TempDir()
	for _, file := range files {
		Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file.Path)), 0o755))
		Check(t, os.WriteFile(filepath.Join(dir, file.Path), []byte(file.Text), 0o644))
	}
	return dir
}

// At returns a file of manifests.
func At(path string, manifests ...string) File {
	return File{path, "---\n" + strings.Join(manifests, "\n---\n") + "\n"}
}

// Object takes the object's name with what else its metadata holds.
func Object(apiVersion, kind, name, body string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s", apiVersion, kind, name, body)
}

// LayerFrom returns a Kustomization with that source.
func LayerFrom(source, name, path, more string) string {
	return Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name+", namespace: flux-system",
		fmt.Sprintf("spec: {interval: 10m, prune: true, path: './%s', sourceRef: {%s}, %s}", path, source, more))
}

// Layer returns a Kustomization of the checkout.
func Layer(name, path, more string) string {
	return LayerFrom("kind: GitRepository, name: flux-system", name, path, more)
}

// Git returns a GitRepository.
func Git(name, more string) string {
	return Object("source.toolkit.fluxcd.io/v1", "GitRepository", name+", namespace: flux-system",
		fmt.Sprintf("spec: {interval: 1m, url: 'https://git.example.com/%s', ref: {branch: main}, %s}", name, more))
}

// Root returns the file that the root Kustomization applies.
func Root(manifests ...string) File {
	return At("root/layers.yaml", manifests...)
}

// Apps returns the file that the Kustomization apps applies.
func Apps(manifests ...string) File {
	return At("apps/objects.yaml", manifests...)
}

// Claim returns a PersistentVolumeClaim.
func Claim(name, more string) string {
	return Object("v1", "PersistentVolumeClaim", name,
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, "+more+"}")
}

// Deployment returns one whose pods have that label.
func Deployment(name, label, more string) string {
	return Object("apps/v1", "Deployment", name, fmt.Sprintf(`spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:1"}]}}, %s}`, label, more))
}

// Release returns the HelmRelease shop/db.
func Release(more string) string {
	return Object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db, namespace: shop",
		"spec: {interval: 10m, chart: {spec: {chart: db, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}, "+more+"}")
}
