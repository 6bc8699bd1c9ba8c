package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing/fstest"

	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

const appliedByReleases = `labels: {kustomize.toolkit.fluxcd.io/name: releases, kustomize.toolkit.fluxcd.io/namespace: apps},
managedFields: [{manager: kustomize-controller, operation: Apply, apiVersion: helm.toolkit.fluxcd.io/v2, time: "2026-01-02T00:00:00Z",
  fieldsType: FieldsV1, fieldsV1: {
    "f:metadata": {"f:labels": {"f:kustomize.toolkit.fluxcd.io/name": {}, "f:kustomize.toolkit.fluxcd.io/namespace": {}}},
    "f:spec": {"f:interval": {}, "f:values": {"f:image": {}}, "f:chart": {"f:spec": {"f:chart": {}, "f:sourceRef": {"f:kind": {}, "f:name": {}}}}}}}]`

// places measures what finding the line behind each change adds, against the same fleet with no change.
func (b bench) places() {
	for _, edits := range []int{0, 2} {
		cluster := must(testbed.StartCluster(testbed.FluxKinds()...))
		defer func() { check(cluster.Stop()) }()
		fleet := desiredFleet{
			cluster: cluster, artifacts: fstest.MapFS{}, releases: 50, editsOf: func(int) int { return edits }, releaseMetadata: appliedByReleases,
		}
		defer must(cluster.ServeArtifacts(context.Background(), http.FileServerFS(fleet.artifacts)))()
		fleet.addReleases()
		fleet.declareReleases()
		check(testbed.WriteKubeconfig(fmt.Sprint("edits-", edits), map[string]*rest.Config{"bench": withoutSecrets(cluster)}))
	}
	without, with := inTurn(11, b.toCSV("--kubeconfig", "edits-0"), b.toCSV("--kubeconfig", "edits-2"))
	b.report("--kubeconfig", "edits-2", "-o", "places.json")
	placed := strings.Count(string(must(os.ReadFile("places.json"))), `"declaredAt"`)
	row(fmt.Sprintf("100 changes on 50 releases, %d with their lines", placed), with, times(with, without, "the audit with no change"))
}

// declareReleases adds the Kustomization that applies the HelmReleases, and its artifact.
func (f desiredFleet) declareReleases() {
	const revision = "main@sha1:0123456789012345678901234567890123456789"
	const release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: %s, name: %s}
spec:
  interval: 10m
  chart: {spec: {chart: chart%d, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    image: "app:1"
`
	files, inventory := fstest.MapFS{}, ""
	for i := range f.releases {
		namespace, name := fmt.Sprint("team-", i/releasesANamespace), fmt.Sprint("app", i)
		files["releases/"+name+".yaml"] = &fstest.MapFile{Data: fmt.Appendf(nil, release, namespace, name, i%chartCount)}
		inventory += fmt.Sprintf("{id: %s_%s_%s_HelmRelease, v: v2},", namespace, name, snapshot.HelmRelease.Group)
	}
	f.load(fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: apps, name: releases},
spec: {interval: 10m, path: ./releases, sourceRef: {kind: GitRepository, name: fleet}},
status: {conditions: [{type: Ready, status: "True"}], inventory: {entries: [%s]}, lastAppliedRevision: %q}}`, inventory, revision),
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: apps, name: fleet},
status: {artifact: `+f.serve("fleet.tar.gz", revision, files)+"}}")
}
