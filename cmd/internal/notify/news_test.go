package notify

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestTextFromAClusterStaysTextAndFitsAnEvent(t *testing.T) {
	finding := report.Finding{
		Severity: report.Error, Change: report.New, Users: []string{"<!channel>"},
		Message: "@here [a](https://example.com)\n\xff`" + strings.Repeat("é", 50_000),
	}
	run := Run{Report: &report.Report{Findings: slices.Values(slices.Repeat([]report.Finding{finding}, mostListed))}}
	all := newsOf(run, report.Warning, &state.Told{})
	for _, body := range append(Notifier{}.webhookBodies(all), Notifier{}.fluxBodies(all)...) {
		var got struct {
			Text    string `json:"text"`
			Message string `json:"message"`
		}
		if err := json.Unmarshal(body, &got); err != nil {
			t.Fatal(err)
		}
		text := got.Text + got.Message
		live := slices.ContainsFunc([]string{"<", "@here", "](", "://", "`"}, func(markup string) bool { return strings.Contains(text, markup) })
		if live || strings.Count(text, "[error]") != mostListed || strings.Count(text, "\n") > mostListed || utf8.RuneCountInString(text) > 39_000 {
			t.Errorf("%.500s", text)
		}
	}
}

func TestAnEventIsAboutTheFluxObjectThatAnAlertWouldName(t *testing.T) {
	n, web := Notifier{Root: report.Object{Kind: "Kustomization", Name: "root"}}, report.Object{Kind: "Deployment", Name: "web"}
	for want, f := range map[string]report.Finding{
		"helm.toolkit.fluxcd.io/v2 shop": {Object: web, Applier: &report.Applier{Kind: "HelmRelease", Name: "shop"}},
		"helm.toolkit.fluxcd.io/v2 own": {Object: report.Object{Kind: "HelmRelease", Name: "own"},
			Applier: &report.Applier{Kind: "Kustomization"}},
		"kustomize.toolkit.fluxcd.io/v1 root": {Object: web, Applier: &report.Applier{Kind: "ResourceSet", Name: "tenants"}},
	} {
		if got := n.subjectOf(f); got.APIVersion+" "+got.Name != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestALineNamesItsObjectOnce(t *testing.T) {
	apps := report.Object{Kind: "Kustomization", Namespace: "flux-system", Name: "apps"}
	got := lineOf(report.Finding{Severity: report.Warning, Context: "prod", Object: apps, Message: apps.String() + " fails to apply."})
	if want := "[warning] Kustomization flux-system/apps in prod: It fails to apply."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
