package coverage_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestADumpThatLacksWhatFluxListsIsNotComplete(t *testing.T) {
	secret, service := A("Secret", "login"), A("Service", "web")
	snap := Cluster(Apps.Lists(Web, service, Settings, secret), Root.Lists(service), Web.Under(Apps))
	for _, got := range []report.Coverage{report.CoverageOf(snap)[0], report.Build(snap, report.Options{}).Coverage[0]} {
		if got.Complete || got.Failed() || len(got.Gaps) != 1 || got.Gaps[0].Resource != "ConfigMap and Service" ||
			!strings.HasPrefix(got.Gaps[0].Reason, "the dump lacks 2 objects that Flux lists") {
			t.Errorf("%+v", got)
		}
	}
	// A live read leaves Secrets out too, and a whole dump shows that the second Deployment is gone.
	got := report.CoverageOf(Cluster(Apps.Lists(Web, A("Deployment", "gone"), secret), Web.Under(Apps)))[0]
	if !got.Complete || len(got.Notes) != 1 || got.Notes[0].Resource != "secrets" {
		t.Errorf("%+v", got)
	}
}
