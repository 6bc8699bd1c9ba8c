package report_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// dump is a Kustomization and a Deployment that it applies, whose replicas someone has changed with kubectl.
const dump = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
  managedFields: [{manager: flux, operation: Apply, fieldsV1: {"f:spec": {"f:interval": {}}}}]
spec: {interval: 30m, path: ./apps}
status: {inventory: {entries: [{id: shop_web_apps_Deployment}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  managedFields:
    - {manager: kustomize-controller, operation: Apply, fieldsV1: {"f:spec": {"f:paused": {}}}}
    - {manager: kubectl-edit, operation: Update, fieldsV1: {"f:spec": {"f:replicas": {}}}}
`

func read(ctx context.Context) *snapshot.Snapshot {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(dump)), nil }
	snap, err := collect.Files(ctx, []collect.File{{Path: "prod.yaml", Open: open}}, collect.FileOptions{})
	if err != nil {
		panic(err)
	}
	return snap
}

// Audit with a team's configuration, and render the result.
func ExampleBuildContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	policy, err := report.ReadPolicy(strings.NewReader("aliases: {prod: Production}"))
	if err != nil {
		panic(err)
	}
	r, err := report.BuildContext(ctx, read(ctx), report.Options{Policy: policy})
	if err != nil {
		panic(err)
	}
	for finding := range r.Findings {
		fmt.Println(finding.Context, finding.Object, finding.Verdict, finding.Within)
	}
	var ticket strings.Builder
	if err := render.Report(&ticket, render.Markdown, r, render.Options{}); err != nil {
		panic(err)
	}
	fmt.Println(strings.Split(ticket.String(), "\n")[0])
	// Output:
	// Production Deployment shop/web reverted 30m
	// # Flux field ownership audit
}

// Ask whether an edit would survive, before making it.
func ExampleExplain() {
	question := report.Question{Kind: "deploy", Name: "web", Field: snapshot.PathOf("spec", "paused"), As: "my-portal"}
	for _, answer := range report.Explain(read(context.Background()), question, report.Options{}).Answers {
		fmt.Println(answer.Message)
	}
	// Output: Flux will undo a change to spec.paused by my-portal within 30m.
}
