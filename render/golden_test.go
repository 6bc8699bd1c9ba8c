package render

import (
	"bytes"
	"flag"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	night  = time.Date(2026, 12, 25, 2, 0, 0, 0, time.UTC)
	apps   = &report.Applier{Context: "prod", Kind: "Kustomization", Namespace: "flux-system", Name: "apps", Path: "./apps", Revision: "sha1:0a1b"}
	chart  = &report.Applier{Context: "edge", Kind: "HelmRelease", Namespace: "shop", Name: "cache"}
	waiver = &report.Waiver{Name: "flags", Reason: "Sale week", Approver: "carol", Ticket: "OPS-7", Expires: night.AddDate(0, 0, 7)}

	web      = report.Object{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	cache    = report.Object{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "cache"}
	flags    = report.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "flags"}
	service  = report.Object{APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "web"}
	claim    = report.Object{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "uploads"}
	billing  = report.Object{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization", Namespace: "flux-system", Name: "billing"}
	webInGit = report.Place{Field: "spec.replicas", File: "apps/web.yaml", Line: 21, URL: "https://example.com/fleet/blob/0a1b/apps/web.yaml#L21"}
	replicas = []report.Value{{Field: "spec.replicas", Declared: "2", Live: "0"}}
)

// extensions name the golden files.
var extensions = map[Format]string{Table: ".txt", JSON: ".json", CSV: ".csv", Markdown: ".md", XLSX: ".xlsx", HTML: ".html", Jira: ".jira"}

func allFormats() []Format { return slices.Sorted(maps.Keys(extensions)) }

// advised words each finding's steps.
func advised(findings []report.Finding) iter.Seq[report.Finding] {
	for i := range findings {
		findings[i].Advice, findings[i].Command = findings[i].Steps.Text()
	}
	return slices.Values(findings)
}

// smallAudit has one item in each section, a resolved finding, a trend, and a cluster that was not read.
func smallAudit() *report.Report {
	scaled := report.Finding{
		ID: "fa01", Rule: "out-of-band-change", Severity: report.Error, Category: report.Outage, Context: "prod", Team: "store", Object: web,
		Fields: []string{"spec.replicas"}, Managers: []string{"kubectl"}, Users: []string{"alice"}, Values: replicas, Time: night.Add(-time.Hour),
		Applier: apps, Verdict: report.Reverted, Within: "30m", Evidence: []string{"The source declares it."}, Change: report.New, FirstSeen: night,
		Summary: "alice scaled it to zero", Message: "alice scaled it to zero. Flux will undo this within 30m.", Contested: true,
		Headline: report.Headline{Verb: "scaled", After: " to zero"}, Detail: "Flux will undo this within 30m.", DeclaredAt: []report.Place{webInGit},
		Undo:  "kubectl scale deployment.apps/web --replicas=2 -n shop",
		Steps: report.Advice{First: report.Step{Before: "To keep the change, make it in the source ", Applier: apps.String(), After: "."}},
	}
	inChart := scaled
	inChart.ID, inChart.Context, inChart.Object, inChart.Applier = "fa02", "edge", cache, chart
	inChart.Severity, inChart.Verdict, inChart.Within = report.Warning, report.Deferred, ""
	inChart.Detail, inChart.DeclaredAt, inChart.Undo = "It stays until the next upgrade.", nil, ""
	inChart.Message = "alice scaled it to zero. " + inChart.Detail
	inChart.Steps.First.Applier, scaled.Steps.First.Place = chart.String(), ", path ./apps"
	findings := []report.Finding{scaled, {
		ID: "fa03", Rule: "suspended", Severity: report.Info, Category: report.Stopped, Context: "prod", Team: "money", Object: billing,
		Users: []string{"bob"}, Verdict: report.Sticks, Change: report.Unchanged, Summary: "bob suspended it", Message: "Flux applies nothing.",
		Headline: report.Headline{Verb: "suspended"},
		Steps:    report.Advice{Prose: "Resume it.", Command: "flux resume kustomization billing -n flux-system"},
	}, {
		ID: "fa04", Rule: "exemption-ineffective", Severity: report.Warning, Category: report.Hazard, Context: "prod", Object: claim,
		Change: report.Unchanged, Summary: "not protected from deletion", Message: "prune must be disabled, not false.",
		Steps: report.Advice{Prose: "Correct it."},
	}, {
		ID: "fa05", Rule: "out-of-band-change", Severity: report.Warning, Category: report.Changed, Context: "prod", Object: flags,
		Users: []string{"bob"}, Verdict: report.Sticks, Waiver: waiver, Summary: "bob changed data.sale", Message: "Flux will not undo this.",
	}, inChart, {
		ID: "fa06", Rule: "out-of-band-change", Severity: report.Warning, Category: report.Changed, Context: "edge", Object: service,
		Verdict: report.Unknown, Change: report.Unchanged, Summary: "someone changed spec.type", Message: "Cannot tell whether Flux will undo it.",
		Headline: report.Headline{FieldVerb: "changed"}, Fields: []string{"spec.type"}, Contested: true,
	}}
	counts := report.Counts{Errors: 1, Warnings: 3, Info: 1, Waived: 1, New: 2, Undone: 1, Deferred: 1, CannotTell: 1, DeadOptOuts: 1, Outages: 2}
	return &report.Report{
		Title: "Audit", TakenAt: night, Version: "1.2.3", Checksum: "c0ffee", HasTeams: true, Compared: true, Explain: "fluxaudit explain deploy/web",
		Counts: counts, Findings: advised(findings),
		Coverage: []report.Coverage{
			{
				Context: "prod", Read: true, Complete: true, Objects: 4, DesiredState: report.DesiredState{Known: 1, Unknown: 1},
				Counts: report.Counts{Errors: 1, Warnings: 1, Info: 1, Waived: 1, Undone: 1, DeadOptOuts: 1, Outages: 1},
			},
			{
				Context: "edge", Read: true, Objects: 2, Gaps: []report.Gap{{Resource: "configmaps", Reason: "forbidden"}},
				Counts: report.Counts{Warnings: 2, Deferred: 1, CannotTell: 1, Outages: 1},
			},
			{Context: "lab", Gaps: []report.Gap{{Reason: "connection refused"}}},
		},
		Resolved: []*report.Finding{{
			ID: "fa07", Rule: "object-missing", Severity: report.Error, Context: "prod", Object: service, Users: []string{"bob"},
			Change: report.Resolved, Summary: "bob deleted it", Message: "The audit of 2026-12-24 02:00 UTC found: bob deleted it.",
		}},
		Waivers:  []report.WaiverUse{{Waiver: waiver, Status: report.WaiverActive, Findings: 1}},
		Managers: []report.ManagerUse{{Name: "kubectl", Class: "human", Objects: 2, Writes: []report.UserWrites{{User: "alice", Count: 2}}}},
		Examined: slices.Values([]report.Examined{{Context: "prod", Team: "store", Object: web, Applier: apps, Managers: []string{"kubectl"}}}),
		History: &report.History{Trend: []report.TrendPoint{
			{TakenAt: night.AddDate(0, 0, -1), Counts: report.Counts{Errors: 1, Warnings: 2}, Contexts: 3, ContextsRead: 3},
			{TakenAt: night, Counts: counts, Contexts: 3, ContextsRead: 2, Partial: true},
		}},
	}
}

func smallPreview() *report.Report {
	effect := func(id, rule string, severity report.Severity, object report.Object, summary, advice string) report.Finding {
		return report.Finding{
			ID: id, Rule: rule, Severity: severity, Context: "prod", Object: object, Applier: apps,
			Summary: summary, Message: "It is " + summary + ".", Steps: report.Advice{Prose: advice},
		}
	}
	return &report.Report{
		Title: "Preview", Preview: true, TakenAt: night, Version: "1.2.3", Counts: report.Counts{Errors: 2, Warnings: 1, Info: 1},
		Coverage: []report.Coverage{
			{Context: "prod", Read: true, Complete: true, Objects: 4, Builds: &report.Builds{Appliers: 1, Built: 1, Manifests: 3}},
		},
		Findings: advised([]report.Finding{
			effect("fa11", "object-pruned", report.Error, claim, "deleted", "To keep it, disable pruning first."),
			effect("fa12", "change-wiped", report.Error, web, "scaled back to 2", "Make the change in the source first."),
			effect("fa13", "object-pruned", report.Warning, service, "deleted", "To keep it, disable pruning first."),
			effect("fa14", "object-created", report.Info, flags, "created", ""),
		}),
	}
}

func smallRegister() *report.Register {
	before := night.AddDate(0, 0, -1)
	r := &report.Register{
		Since: before, Until: night, Version: "1.2.3",
		Coverage: []report.RegisterCoverage{
			{Context: "prod", Complete: true, AuditLogs: []report.Period{{From: before, To: night}}},
			{Context: "lab", Gaps: []report.Gap{{Reason: "connection refused"}}},
		},
		Changes: []*report.Row{{
			ID: "c1", Time: before.Add(time.Hour), Context: "prod", Object: web, Action: "update", Fields: []string{"spec.replicas"},
			Values: replicas, ClosedAt: night,
			Managers: []string{"kubectl"}, Users: []string{"alice"}, Writes: 1, Applier: apps, Outage: true, Status: report.StatusReverted,
		}, {
			ID: "c2", Time: before.Add(2 * time.Hour), Context: "prod", Object: flags, Action: "update", Fields: []string{"data.sale"},
			Users: []string{"bob"}, Finding: "fa05", Rule: "out-of-band-change", Verdict: report.Sticks, Waiver: waiver, Status: report.StatusOpen,
			Writes: 1,
		}, {
			ID: "c3", Time: night, After: before, Context: "prod", Object: service, Action: "delete", Outage: true, Status: report.StatusOpen,
		}},
	}
	r.Coverage[0].Writes.Logged, r.Coverage[0].Writes.InRows = 2, 2
	return r
}

func renderedRegister(format Format, r *report.Register) string {
	var out bytes.Buffer
	must(0, Register(&out, format, r, Options{Width: 80}))
	return out.String()
}

// cellsOf lists the cells of a workbook, a row to a line, and what each sheet prints.
func cellsOf(file string) string {
	book := must(excelize.OpenReader(strings.NewReader(file)))
	var text strings.Builder
	for _, sheet := range book.GetSheetList() {
		fmt.Fprintf(&text, "== %s\n", sheet)
		for _, row := range must(book.GetRows(sheet)) {
			fmt.Fprintln(&text, strings.ReplaceAll(strings.Join(row, "¦"), "\n", "¶"))
		}
	}
	for _, name := range book.GetDefinedName() {
		fmt.Fprintln(&text, name.Name, name.RefersTo)
	}
	return text.String()
}

// ownFiles matches a page's style and script, and their digests. They are the same in every page, and the browser tests run them.
var ownFiles = regexp.MustCompile(`(?s)(<style>|<script>|sha256-).*?(</style>|</script>|&#39;)`)

func golden(t *testing.T, name string, formats []Format, write func(Format) string) {
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) {
			got, path := write(format), filepath.Join("testdata", name+extensions[format])
			switch format {
			case XLSX:
				got, path = cellsOf(got), path+".txt"
			case HTML:
				got = ownFiles.ReplaceAllString(got, "$1…$2")
			default:
			}
			if *update {
				must(0, os.WriteFile(path, []byte(got), 0o644))
			}
			if got != string(must(os.ReadFile(path))) {
				t.Errorf("%s differs. If this is right, run go test ./render -run TestGolden -update:\n%s", path, got)
			}
		})
	}
}

func TestGoldenReport(t *testing.T) {
	golden(t, "report", allFormats(), func(format Format) string { return rendered(format, smallAudit(), Options{Width: 80}) })
}

func TestGoldenRegister(t *testing.T) {
	golden(t, "register", allFormats(), func(format Format) string { return renderedRegister(format, smallRegister()) })
}

func TestGoldenPreview(t *testing.T) {
	formats := slices.DeleteFunc(allFormats(), func(format Format) bool { return format == XLSX })
	golden(t, "preview", formats, func(format Format) string { return rendered(format, smallPreview(), Options{Width: 80}) })
}
