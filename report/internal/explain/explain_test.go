package explain_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
)

func TestExplainShowsEveryFieldOwnerAndApplier(t *testing.T) {
	snap := Cluster(Root.Lists(Apps), Apps.Under(Root).Lists(Alert), Alert.Under(Apps, "spec.summary").Entry("Terraform Apply", "spec.summary"))
	var got []string
	for _, answer := range report.Explain(snap, report.Question{Kind: "alerts.notification", Name: "alert"}, report.Options{}).Answers {
		if len(answer.Chain) != 2 || answer.Chain[1].Name != "root" {
			t.Errorf("the chain is %v", answer.Chain)
		}
		if strings.HasPrefix(answer.Field, "spec") {
			got = append(got, answer.Field, answer.As, string(answer.Verdict), strings.Repeat("+", len(answer.Owners)))
		}
	}
	if want := "spec.summary|any manager|reverted|++|spec.suspend|kubectl|reverted||spec.suspend|any other manager|sticks|"; strings.Join(got,
		"|") != want {
		t.Errorf("got %s", strings.Join(got, "|"))
	}
}

func TestASuspendedAppliersResumeNamesWhatItUndoesAndBringsBack(t *testing.T) {
	kept, gone, others := A("Deployment", "kept"), A("Deployment", "gone"), A("Deployment", "others")
	snap := Cluster(Apps.Says("suspend: true").Lists(Web, kept, gone, A("Service", "not-dumped")), ByKubectl.Under(Apps),
		kept.Under(Apps, App).Entry("portal Update", Sidecar+".image"), Root.Lists(others), others.Under(Root).Entry("kubectl-edit Update", Replicas))
	next := report.Explain(snap, report.Question{Kind: "ks", Name: "apps"}, report.Options{}).NextApplies[0]
	if len(next.Undoes) != 1 || next.Undoes[0].Object.Name != "web" || len(next.Recreates) != 1 || next.Recreates[0].Object.Name != "gone" ||
		next.NotRead != 1 || next.Unseen == "" {
		t.Errorf("%+v", next)
	}
}
