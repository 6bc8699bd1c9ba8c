package summary

import (
	"slices"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestTheResultsOfAnActionReadAsOneItemUnderIt(t *testing.T) {
	result := func(kind, summary string, category report.Category) report.Finding {
		return report.Finding{
			ID: kind, PartOf: "rollback", Object: report.Object{Kind: kind, Name: "web"}, Severity: report.Error, Category: category,
			Summary: summary, Message: summary, Steps: report.Advice{Prose: "Opt out."}, Verdict: report.Reverted,
		}
	}
	results := []report.Finding{result("Deployment", "scaled to zero", report.Outage), result("Service", "changed a port", report.Changed)}
	action := report.Finding{
		ID: "rollback", Object: report.Object{Kind: "HelmRelease", Name: "web"}, Severity: report.Warning, Category: report.Changed,
		Headline: report.Headline{Verb: "rolled back"}, Users: []string{"bob"}, Verdict: report.Reverted,
		Steps: report.Advice{Prose: "Revert the commit."},
	}
	b := Of(&report.Report{Findings: slices.Values(append(results, action))}, false)
	item := b.Sections[0].Items[0]
	want := []string{"outage", "bob rolled back HelmRelease web, which changed Deployment web and Service web.", "Will be undone"}
	if len(b.First(5)) != 1 || b.Sections[0].Heading != "Outages" || !slices.Equal(item.Cells, want) {
		t.Errorf("%d items, and the first is %q", len(b.First(5)), item.Cells)
	}
	if item.Parts[0].Advice != action.Steps.Prose || item.Parts[1].Advice != "" || item.Parts[2].Places[0].ID != "Service" {
		t.Errorf("%+v %+v %+v", item.Parts[0], item.Parts[1], item.Parts[2])
	}
	waived, lasting := action, action
	waived.Waiver, lasting.Verdict, lasting.Category = new(report.Waiver), report.Sticks, report.Hazard
	for name, findings := range map[string][]report.Finding{
		"filtered out": results, "waived": append(results, waived), "of another verdict": append(results, lasting),
	} {
		if open := Of(&report.Report{Findings: slices.Values(findings)}, false).First(5); len(open) < 2 || open[0].Parts[0].Advice == "" {
			t.Errorf("the action is %s, and %d results stand alone", name, len(open))
		}
	}
}
