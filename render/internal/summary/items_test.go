package summary

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestObjectsThatShareTheirAdviceEachKeepTheirCommand(t *testing.T) {
	finding := func(name, command string) report.Finding {
		return report.Finding{
			Object: report.Object{Kind: "Kustomization", Name: name}, Rule: "suspended", Severity: report.Warning, Summary: "bob suspended it",
			Steps: report.Advice{Prose: "Resume it.", Command: command}, Command: command,
		}
	}
	b := Of(&report.Report{Findings: slices.Values([]report.Finding{
		finding("a", "flux resume ks a"), finding("b", "flux resume ks b"), finding("c", "flux resume ks b"),
	})}, false)
	parts := b.Sections[0].Items[0].Parts
	if want := []string{"flux resume ks a", "flux resume ks b"}; len(parts) != 1 || !slices.Equal(parts[0].Commands(), want) {
		t.Errorf("%d parts, and the first has %q", len(parts), parts[0].Commands())
	}
}

func TestAppliersAreCountedOnlyIfAllOfThemAreKnown(t *testing.T) {
	for appliers, want := range map[int]string{
		4:             "Change it in the source (Kustomization a/0, Kustomization a/1, and 2 more).",
		mostParts + 1: "Change it in the source (Kustomization a/0, for example).",
	} {
		var findings []report.Finding
		for n := range appliers {
			findings = append(findings, report.Finding{
				Object: report.Object{Kind: "Service", Name: strconv.Itoa(n)}, Severity: report.Warning,
				Steps: report.Advice{
					First: report.Step{
						Before: "Change it in the source ", Applier: fmt.Sprint("Kustomization a/", n), Place: ", path ./apps", After: ".",
					},
					Caveat: "It is stalled.", Prose: "Or opt out.",
				},
			})
		}
		got := Of(&report.Report{Findings: slices.Values(findings)}, false).Sections[0].Items[0].FirstSteps
		if !slices.Equal(got, []string{want + " It is stalled."}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
