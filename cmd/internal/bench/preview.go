package main

import (
	"fmt"
	"strings"
)

const (
	childKustomization = `---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: flux-system, name: app-%[1]d},
  spec: {interval: 10m, prune: true, path: ./apps/app-%[1]d, sourceRef: {kind: GitRepository, name: flux-system}}}
`
	appManifests = `{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {version: VERSION}}
---
{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}, ports: [{port: 80}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {selector: {matchLabels: {app: NAME}},
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: app, image: "app:VERSION"}]}}}}
`
)

// preview compares two checkouts in which every Kustomization has changed.
func (b bench) preview() {
	const kustomizations = 500
	for checkout, version := range map[string]string{"base": "v1", "change": "v2"} {
		writeFile(checkout+"/cluster/apps.yaml", joined(kustomizations, childKustomization))
		for i := range kustomizations {
			name := fmt.Sprint("app-", i)
			writeFile(checkout+"/apps/"+name+"/app.yaml", strings.NewReplacer("NAME", name, "VERSION", version).Replace(appManifests))
			writeFile(checkout+"/apps/"+name+"/kustomization.yaml", "{namespace: shop, resources: [app.yaml]}")
		}
	}
	peer, ours := inTurn(1, func() cost {
		return measure(1, "sh", "-ec", `for dir in base/apps/* change/apps/*; do kustomize build "$dir"; done`)
	}, func() cost {
		return measure(1, b.binary, "preview", "--source", "change", "--base", "base", "--root", "cluster", "-o", "json")
	})
	row("`kustomize build` of 500 Kustomizations, in each of two checkouts", peer, "")
	row("`preview` of the same, against the base", ours, times(ours, peer, "the time of kustomize"))
	b.previewOfOneRelease()
}

const release = `---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: flux-system, name: app-%d},
  spec: {interval: 10m, values: {version: %s}, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}
`

// previewOfOneRelease changes the values of one release among many, each with a Kustomization of its own.
func (b bench) previewOfOneRelease() {
	var fewer cost
	for _, count := range []int{20, 200} {
		dir := fmt.Sprint("releases-", count)
		for checkout, first := range map[string]string{dir + "/base": "v1", dir + "/change": "v2"} {
			writeFile(checkout+"/cluster/apps.yaml", joined(count, childKustomization))
			writeFile(checkout+"/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
			writeFile(checkout+"/chart/templates/app.yaml",
				strings.NewReplacer("NAME", "{{ .Release.Name }} ", "VERSION", "{{ .Values.version }} ").Replace(appManifests))
			for i := range count {
				writeFile(fmt.Sprintf("%s/apps/app-%d/release.yaml", checkout, i), fmt.Sprintf(release, i, first))
				first = "v1"
			}
		}
		helm, ours := inTurn(11, func() cost { return measure(1, "helm", "template", dir+"/change/chart", "--set", "version=v2") }, func() cost {
			return measure(1, b.binary, "preview", "--source", dir+"/change", "--base", dir+"/base", "--root", "cluster", "-o", "json")
		})
		row("`helm template` of one chart", helm, "")
		ratio := times(ours, helm, "the time of `helm template`")
		if count > 20 {
			ratio += ", and " + times(ours, fewer, "that of 20")
		}
		row(fmt.Sprintf("`preview` of a change to one of %d releases", count), ours, ratio)
		fewer = ours
	}
}
