package output

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestAnExplanationLeadsWithChangesAndFoldsTheRest(t *testing.T) {
	web := report.Object{Kind: "Deployment", Name: "web"}
	e := &report.Explanation{Changes: []*report.Finding{{
		Object: web, Time: time.Date(2026, 12, 25, 10, 31, 0, 0, time.UTC), Message: "bob changed a and b.",
		Values:     []report.Value{{Field: "a", Declared: "2", Live: "5"}, {Field: "b", Live: "1"}},
		DeclaredAt: []report.Place{{File: "web.yaml", Line: 7}},
	}}}
	for n := range 200 {
		e.Answers = append(e.Answers, report.Answer{
			Object: web, Field: "f" + strconv.Itoa(n), As: "any manager", Verdict: report.Reverted, Within: "30m",
			Owners: []report.Owner{{Manager: "flux", Operation: "Apply"}},
		})
	}
	var out strings.Builder
	if err := Explanation(&out, render.Table, e, render.Options{Width: 200}); err != nil {
		t.Fatal(err)
	}
	rest := out.String()
	for _, want := range []string{
		"2026-12-25 10:31 UTC: bob changed a and b.", "a: declared 2, live 5", "b: declared nothing, live 1", "web.yaml:7",
		"flux (Apply) owns f0, f1, f2, f3, and 196 more. An edit by any manager: will be undone within 30m.",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found || strings.Count(out.String(), "\n") > 20 {
			t.Fatalf("no %q in its place:\n%s", want, out.String())
		}
	}
}
