package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

func TestASuspensionByHandIsToldOnceAsAStoppedApplier(t *testing.T) {
	finding := func(name, rule string, severity report.Severity, category report.Category, field string) report.Finding {
		return report.Finding{
			Object: report.Object{Kind: "Kustomization", Name: name}, Rule: rule, Severity: severity, Category: category,
			Fields: []string{field}, Users: []string{"bob"}, Headline: report.Headline{FieldVerb: "set"},
		}
	}
	b := Of(&report.Report{Findings: slices.Values([]report.Finding{
		finding("a", "out-of-band-change", report.Error, report.Changed, "spec.suspend"),
		finding("b", "out-of-band-change", report.Error, report.Changed, "spec.suspend"),
		finding("a", "out-of-band-change", report.Warning, report.Changed, "spec.path"),
		finding("b", "out-of-band-change", report.Warning, report.Changed, "spec.path"),
		finding("a", "suspended", report.Info, report.Stopped, "spec.suspend"),
		finding("b", "suspended", report.Info, report.Stopped, "spec.suspend"),
		finding("root", "suspended", report.Info, report.Stopped, "spec.suspend"),
	})}, false)
	var got []string
	for _, section := range b.Sections {
		for _, item := range section.Items {
			got = append(got, fmt.Sprint(section.Heading, ": ", item.Badge, " ", item.Sentence(3)))
		}
	}
	want := []string{
		"Appliers that have stopped: error bob set spec.suspend in Kustomization a and b.",
		"Appliers that have stopped: stopped bob set spec.suspend in Kustomization root.",
		"People's changes: warning bob set spec.path in Kustomization a and b.",
	}
	if !slices.Equal(got, want) || !strings.Contains(b.Conclusion, "3 Flux appliers stopped and 2 changes made by hand. By bob.") {
		t.Errorf("%s\n%s", b.Conclusion, strings.Join(got, "\n"))
	}
}
