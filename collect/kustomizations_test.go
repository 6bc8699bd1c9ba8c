package collect_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const substitutingCluster = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: shop, uid: one}
spec: {path: ., sourceRef: {kind: GitRepository, name: fleet}, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}
status: {inventory: {entries: [{id: shop_settings__ConfigMap}]}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: shop}
status: {artifact: {revision: r1, digest: "sha256:DIGEST"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: shop}, data: {mode: calm}}
---
apiVersion: v1
kind: ConfigMap
data: {mode: loud}
metadata: {name: settings, namespace: shop, labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop},
  managedFields: [{manager: kubectl-edit, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:mode": {}}}}]}
`

// audited reads the clusters, each of which serves the source, after a change to its text and theirs. It counts the downloads.
func audited(t *testing.T, clusters int, change *strings.Replacer, earlier *snapshot.Snapshot) (_ *snapshot.Snapshot, downloads int) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {mode: '${mode}'}}"
	packed := Must(testbed.Tarball(fstest.MapFS{"settings.yaml": {Data: []byte(change.Replace(settings))}}))
	dump := strings.Replace(change.Replace(substitutingCluster), "DIGEST", fmt.Sprintf("%x", sha256.Sum256(packed)), 1)
	var files []collect.File
	for i := range clusters {
		files = append(files, FileOf(fmt.Sprint(i), dump))
	}
	snap := Must(collect.Files(t.Context(), files, collect.FileOptions{Values: collect.ValueOptions{ForSources: true}}))
	for _, cluster := range snap.Contexts {
		cluster.OpenArtifact = func(context.Context, *snapshot.Artifact) (io.ReadCloser, error) {
			downloads++
			return io.NopCloser(bytes.NewReader(packed)), nil
		}
	}
	Must(0, collect.AddSources(t.Context(), snap, collect.SourceOptions{ShowValues: true, Earlier: earlier}))
	return snap, downloads
}

func buildIn(cluster *snapshot.Context) *snapshot.Build {
	return cluster.Find(snapshot.Ref{GroupKind: snapshot.Kustomization.GroupKind, Namespace: "shop", Name: "apps"}).Detail.Applier.Build
}

func TestAFleetDownloadsOneArtifactOnce(t *testing.T) {
	snap, downloads := audited(t, 5, strings.NewReplacer(), nil)
	for _, cluster := range snap.Contexts {
		if got := fmt.Sprint(buildIn(cluster).Manifests[0].Values); downloads != 1 || !strings.Contains(got, "data.mode different calm loud") {
			t.Errorf("after %d downloads, %s has %s", downloads, cluster.Name, got)
		}
	}
}

func TestAKustomizationIsBuiltAgainOnlyIfSomethingChanged(t *testing.T) {
	first, _ := audited(t, 1, strings.NewReplacer(), &snapshot.Snapshot{})
	last := Must(snapshot.Read(strings.NewReader(Stored(first)), new(snapshot.Pool)))
	for name, change := range map[string][]string{
		"nothing": nil, "the source": {"'${mode}'", "'${mode}-x'"}, "a variable": {"mode: calm", "mode: quiet"}, "the live value": {"loud", "louder"},
		"a suspension": {"path: .,", "path: ., suspend: true,"}, "the spec": {"path: .,", "path: ., commonMetadata: {labels: {a: b}},"},
	} {
		next, _ := audited(t, 1, strings.NewReplacer(change...), last)
		if isReused := buildIn(next.Contexts[0]) == buildIn(last.Contexts[0]); isReused != (change == nil) {
			t.Errorf("after a change of %s, whether the last build was used is %v", name, isReused)
		}
	}
}
