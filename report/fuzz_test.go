package report

import (
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// FuzzAudit judges whatever can be read, against a baseline and by itself.
func FuzzAudit(f *testing.F) {
	marked := byKubectl.marked("k9s", verdict.PruneKey, "disabled").entry("helm Update", app+".image")
	suspended := apps.says("suspend: true, ignore: [{paths: [/spec/template/spec/containers/0]}]").entry("flux Update", suspend)
	f.Add(suspended.reconciled(time.Minute).lists(web).under(root).json() + root.lists(apps, root).json() + marked.under(apps).json())
	f.Add(drifted.notReady("UpgradeFailed").lists(web).json() + marked.under(drifted).json() + controller("helm-controller", "v1.6.2").json())
	f.Add(set.says("kubeConfig: {}, dependsOn: [{name: set}]").lists(web, set).under(set).json() + marked.under(set).json())
	baseline := applied(apps, web, replicas)
	f.Fuzz(func(t *testing.T, text string) {
		taken, err := collect.Files(t.Context(), []collect.File{dumpFrom("prod", text)}, collect.FileOptions{WholeCluster: true})
		if err != nil {
			return
		}
		Explain(taken, Question{}, Options{})
		for _, options := range []Options{{Baseline: baseline, History: &History{}}, {Baseline: taken}} {
			for finding := range Build(taken, options).Findings {
				if finding.Message == "" || finding.Advice == "" || options.Baseline == taken && finding.Change != Unchanged {
					t.Fatalf("%+v", finding)
				}
			}
		}
	})
}
