package rules

import (
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

var sourceStalled = &check.Rule{
	Rule: model.Rule{
		ID: "source-stalled", Family: model.Stale, Severity: "warning",
		Summary: "A source has fetched nothing for over an hour.",
		Explanation: "Its appliers stay Ready on the old artifact, and the finding names them. Of a chain, only the first source is " +
			"reported.",
		Remedy: "Repair the source, or start its controller.",
	},
	Evidence: check.Object, Count: notCounted, Run: checkSourceStalled,
}

func checkSourceStalled(p *check.Pass) {
	stall := p.Cluster.StallOf(p.Object)
	if stall == nil || stall.Cause == reconcile.SourceSuspended || stall.Follows {
		return
	}
	const then = "All that was committed meanwhile is then applied at once."
	d := check.Draft{
		Headline: model.Headline{Before: "Flux cannot fetch ", After: " (" + words.Clip(p.Detail.Fetch.NotReady) + ")"},
		Severity: model.Warning, Time: stall.Since.UTC(), Summary: "it fails to fetch (" + words.Clip(p.Detail.Fetch.NotReady) + ")",
		Evidence: []string{"its Ready condition is not true"},
		Advice:   advice.Say("Repair it.").Then(then + " Read its Ready message first.").Run(p.ShowReadyMessage()),
	}
	d.Message = p.Ref().String() + " fails to fetch (" + words.Clip(p.Detail.Fetch.NotReady) + ")."
	if stall.Cause == reconcile.SourceUnwatched {
		d.Summary, d.Evidence = "no running "+stall.Controller()+" watches it", []string{"nothing has written its status for over an hour"}
		d.Headline = model.Headline{Before: "No running " + stall.Controller() + " watches "}
		d.Message = "No running " + stall.Controller() + " watches " + p.Ref().String() + "."
		d.Advice = advice.Say("Start " + stall.Controller() + ", or give the source the labels that a running one selects.").Then(then)
	}
	if stall.Since != 0 {
		d.Message += " It has fetched nothing since " + words.Time(d.Time) + " or earlier."
	}
	describeStarved(&d, stall)
	p.Report(d)
}

// describeStarved adds the appliers that get no new revision.
func describeStarved(d *check.Draft, stall *reconcile.Stall) {
	var names []string
	for _, applier := range stall.Appliers {
		names = append(names, applier.Ref().String())
	}
	if len(names) > 0 {
		d.Message += " No new revision reaches " + words.Some(names, 20) + "."
	}
}
