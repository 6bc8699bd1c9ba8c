package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestExitCodesAndTheirMessages(t *testing.T) {
	dump := writeFile(t, "prod.json", readFile(recorded("incidents/spoke.json")))
	for _, c := range []struct {
		line, says string
		code       int
	}{
		{"report --demo", "", 0}, {"report --demo --fail-on error", "at or above error", 3},
		{"report --demo --fail-on error --rule suspended", "", 0},
		{"report -f missing.json", "missing.json", 1}, {"report --demo -o missing/a.csv", "no folder missing", 1},
		{"report --demo --config missing.yaml", "missing.yaml", 1},
		{"explain --demo ks/missing", "not found", 1}, {"preview missing --demo --source .", "not found", 1},
		{"report --demo --audit-log " + dump, "CONTEXT=PATH", 1},
		{"audit", "unknown command", 2}, {"report extra", "unknown command", 2}, {"report --colour", "unknown flag", 2},
		{"report -o a.pdf", "one of", 2},
		{"report --demo -o json -o csv", "only one", 2}, {"report --rule suspend", "suspend-declared", 2},
		{"report --demo --only-new", "--baseline", 2},
		{
			"report --demo --context staging", "no context matches", 2}, {"report -f - --baseline -", "only once", 2},
		{"report -l a=b=c", "selector", 2},
		{"report -f " + dump + " -o " + dump, "overwrite", 2}, {"report --demo --split-by team -o a.csv", "teamLabel", 2},
		{"snapshot --shard 4/4", "INDEX/COUNT", 2},
		{"explain", "KIND/NAME", 2}, {"explain --demo --field a..b", "spec.suspend", 2}, {"preview apps --demo", "--source", 2},
		{"rules nothing", "no rule", 2},
		{"run --demo", "--archive", 2}, {"report --demo --source-artifacts", "--source-controller", 2},
	} {
		contains(t, expect(t, c.code, strings.Fields(c.line)...).stderr, c.says)
	}
}

func TestADumpItsSnapshotAndStandardInputGiveOneReport(t *testing.T) {
	stored := filepath.Join(t.TempDir(), "a=b.snapshot")
	expect(t, 0, append([]string{"snapshot", "-o", stored}, incidents()...)...)
	want := expect(t, 0, append([]string{"report", "-o", "json"}, incidents()...)...).stdout
	piped := invocation{stdin: readFile(recorded("incidents/hub.json"))}.expect(t, 0, "report", "-o", "json", "-f", recorded("incidents/spoke.json"),
		"-f", "hub=-", "--whole-cluster")
	if expect(t, 0, "report", "-o", "json", "-f", filepath.Dir(stored)).stdout != want || piped.stdout != want || len(parsed(want).Checksum) != 64 {
		t.Error("the reports differ")
	}
}

func TestExplainTakesASinglePipedObject(t *testing.T) {
	object := regexp.MustCompile(`(?m)^.*"name":"edge-cache".*\}`).FindString(readFile(recorded("incidents/spoke.json")))
	got := invocation{stdin: object}.expect(t, 0, "explain", "-f", "-").stdout
	contains(t, got, "Deployment shop/edge-cache", "kubectl-edit (Update)", "assumed to exist and to run", "any other manager")
}

func TestChangesAreMarkedInEveryFormat(t *testing.T) {
	for _, format := range []string{"table", "markdown", "csv", "json"} {
		got := expect(t, 0, "report", "-f", recorded("verdicts/settled.json"), "--baseline", recorded("verdicts/after.json"), "-o", format).stdout
		contains(t, strings.ToLower(got), "unchanged", "resolved")
	}
	fresh := jsonOf(t, 0, "report", "-f", recorded("verdicts/after.json"), "--baseline", recorded("verdicts/before.json"), "--only-new").Findings
	if len(fresh) == 0 || slices.ContainsFunc(fresh, func(f report.Finding) bool { return f.Change != report.New }) {
		t.Errorf("--only-new gave %d findings, not all new", len(fresh))
	}
}

func TestABaselineIsReadWithTheSameDesiredStateAsTheInput(t *testing.T) {
	resolvedWithValues := func(flags ...string) int {
		args := append([]string{"report", "-f", recorded("verdicts/settled.json"), "--baseline", recorded("verdicts/after.json")}, flags...)
		return len(slices.DeleteFunc(jsonOf(t, 0, args...).Resolved, func(f report.Finding) bool { return f.Values == nil }))
	}
	off, byDefault := resolvedWithValues("--source-artifacts=false", "--helm-releases=false"), resolvedWithValues()
	if shown := resolvedWithValues("--show-values"); off != 0 || byDefault == 0 || shown <= byDefault {
		t.Errorf("%d have values with no desired state, %d by default, and %d with --show-values", off, byDefault, shown)
	}
}

func namesIn(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestSplitReportsHaveSafeNamesOfTheirOwn(t *testing.T) {
	dir, dump := t.TempDir(), recorded("incidents/spoke.json")
	expect(t, 0, "report", "-f", "arn:aws:eks:eu:1:cluster/prod="+dump, "-f", "../../Prod="+dump, "-f", "prod="+dump, "--split-by", "context", "-o",
		dir+"/audit.csv")
	want := regexp.MustCompile(`^audit-arn-aws-eks-eu-1-cluster-prod_\w{8}.csv audit-prod.csv audit-prod_\w{8}.csv$`)
	if got := strings.Join(namesIn(dir), " "); !want.MatchString(got) {
		t.Error(got)
	}
}

func TestAConfigWaivesAliasesAndSplitsByTeam(t *testing.T) {
	config := writeFile(t, "fluxaudit.yaml", `
teamLabel: kubernetes.io/metadata.name
aliases: {hub: central}
waivers:
  - {cluster: central, rule: "*", reason: Known., expires: 31 Dec 2026}
  - {cluster: spoke, reason: Over., expires: 2026-01-01}
  - {name: nothing, reason: Spare.}
`)
	dir := t.TempDir()
	got := expect(t, 3, withIncidents("report", "--config", config, "--fail-on", "error", "--split-by", "team", "-o", dir+"/a.csv", "-o", "table")...)
	contains(t, got.stderr, "cluster=spoke expired on 2026-01-01", "name=nothing is unused")
	contains(t, got.stdout, "1 error, 0 warnings", "waived")
	contains(t, readFile(dir, "a-shop.csv"), ",team,", ",central,shop,", "Known. | until 2026-12-31")
	if strings.Contains(readFile(dir, "a-flux-system.csv"), ",shop,") {
		t.Error("one team's report holds another's findings")
	}
	expect(t, 0, withIncidents("report", "--context", "hub", "--config", config, "--fail-on", "info")...)
}

func effectsOf(d document) (effects []string) {
	for _, f := range d.Findings {
		effects = append(effects, f.Rule+" "+f.Object.Name)
	}
	return effects
}

func TestPreviewOfNewAppliersFromTheirFiles(t *testing.T) {
	manifests := writeFile(t, "new/objects.yaml", `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-undeclared, namespace: shop}, spec: {replicas: 2, replica: 2}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: catalog, namespace: shop},
  spec: {suspend: false, sourceRef: {kind: GitRepository, name: other}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: reports, namespace: shop, labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, stringData: {password: hunter2}}
`)
	definition := writeFile(t, "new.yaml", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: new}, "+
		"spec: {interval: 5m, path: ./new, sourceRef: {kind: GitRepository, name: fleet}}}")
	args := []string{
		"preview", "--file", definition, "--source", filepath.Dir(filepath.Dir(manifests)), "-f", recorded("incidents/hub.json"),
		"--fail-on", "error",
	}
	// The new Kustomization catalog has another source, so the preview is not complete.
	contains(t, strings.Join(effectsOf(jsonOf(t, exitIncomplete, args...)), ","), "multiple-appliers web-undeclared",
		"autoscaler-conflict web-undeclared",
		"dropped-field web-undeclared",
		"suspend-declared catalog", "object-skipped reports", "object-created db")
	for _, format := range []string{"table", "markdown", "json"} {
		if got := expect(t, exitIncomplete, append(args, "-o", format)...); strings.Contains(got.stdout+got.stderr, "hunter2") ||
			!strings.Contains(got.stdout, "shop") {
			t.Errorf("%s reads:\n%s", format, got.stdout)
		}
	}
	set := writeFile(t, "set.yaml", `{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: tenant-plain, namespace: shop},
  spec: {inputs: [{tenant: team1}],
  resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "<< inputs.tenant >>-plain", namespace: shop,
    annotations: {fluxcd.controlplane.io/reconcile: disabled}}}]}}`)
	if got := effectsOf(jsonOf(t, 0, withIncidents("preview", set)...)); !slices.Equal(got, []string{"object-pruned team1-plain"}) {
		t.Error(got)
	}
}

func TestAPreviewOfAHubsApplierLooksAtItsSpoke(t *testing.T) {
	got := jsonOf(t, 0, withIncidents("preview", "applied-from-a-hub", "--source", recorded("incidents/source"))...)
	if !slices.Equal(effectsOf(got), []string{"field-taken edge-cache"}) || got.Findings[0].Context != "spoke" {
		t.Errorf("%+v", got.Findings)
	}
}

func TestAnExportsNestedFoldersAreSearchedForAuditEvents(t *testing.T) {
	dir := t.TempDir()
	check(os.CopyFS(dir, fstest.MapFS{
		"write-test": {Data: []byte("Permission Check Successful")}, "task/authenticator/0": {Data: []byte("level=info msg=granted\n")},
		"task/audit/0": {Data: []byte(readFile(recorded("incidents/hub-audit.jsonl")))},
	}))
	hub := []string{"report", "-f", recorded("incidents/hub.json"), "--audit-log"}
	if !slices.ContainsFunc(jsonOf(t, 0, append(hub, dir)...).Findings, func(f report.Finding) bool { return len(f.Users) > 0 }) {
		t.Error("no one is named")
	}
	contains(t, expect(t, 1, append(hub, dir+"/task/authenticator")...).stderr, "authenticator/0: it holds no Kubernetes audit events")
}
