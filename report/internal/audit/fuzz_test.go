package audit_test

import (
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

// FuzzAudit judges whatever can be read, against a baseline and by itself.
func FuzzAudit(f *testing.F) {
	marked := ByKubectl.Marked("k9s", optout.PruneKey, "disabled").Entry("helm Update", App+".image")
	suspended := Apps.Says("suspend: true, ignore: [{paths: [/spec/template/spec/containers/0]}]").Entry("flux Update", Suspend)
	f.Add(suspended.Reconciled(time.Minute).Lists(Web).Under(Root).JSON() + Root.Lists(Apps, Root).JSON() + marked.Under(Apps).JSON())
	f.Add(Drifted.NotReady("UpgradeFailed").Lists(Web).JSON() + marked.Under(Drifted).JSON() + Controller("helm-controller", "v1.6.2").JSON())
	f.Add(Set.Says("kubeConfig: {}, dependsOn: [{name: set}]").Lists(Web, Set).Under(Set).JSON() + marked.Under(Set).JSON())
	baseline := Applied(Apps, Web, Replicas)
	f.Fuzz(func(t *testing.T, text string) {
		snap, err := collect.Files(t.Context(), []collect.File{DumpFrom("prod", text)}, collect.FileOptions{WholeCluster: true})
		if err != nil {
			return
		}
		report.Explain(snap, report.Question{}, report.Options{})
		for _, options := range []report.Options{{Baseline: baseline, History: &report.History{}}, {Baseline: snap}} {
			for finding := range report.Build(snap, options).Findings {
				if finding.Message == "" || finding.Advice == "" || options.Baseline == snap && finding.Change != report.Unchanged {
					t.Fatalf("%+v", finding)
				}
			}
		}
	})
}
