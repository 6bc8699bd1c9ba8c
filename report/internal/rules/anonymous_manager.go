package rules

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

var anonymousManager = &check.Rule{
	Rule: model.Rule{
		ID: "anonymous-manager", Family: model.Attribution, Severity: "warning",
		Summary:     "A write is recorded under a name that does not tell who made it.",
		Explanation: "The name is a library's User-Agent, or the API server's own. With " + inputs.AuditLog + ", the finding names the user.",
		Remedy:      "Have the client set its own fieldManager.",
	},
	Evidence: check.Object | check.Appliers, Count: unattributed, Run: checkAnonymousManager,
}

func checkAnonymousManager(p *check.Pass) {
	if !p.IsAudited() {
		return
	}
	for _, entry := range p.EntriesWhere(func(e *snapshot.Entry) bool { return p.Class(e).IsAnonymous() }) {
		fields := check.SubstantialFields(entry, nil)
		if len(fields) == 0 || p.SeemsController(entry) != "" { // An object's own controller is known by that.
			continue
		}
		known := p.Cluster.Fleet.Catalogue.Lookup(entry.Manager)
		name := words.Clip(entry.Manager)
		next := advice.Say("Find the client in " + p.Needed(model.Need{Input: inputs.AuditLog}) +
			", and have it set fieldManager to a name of its own.")
		switch users := p.UsersOf(entry); {
		case known.Class == catalogue.Synthetic && entry.Manager != "unknown":
			next = advice.Say("Only an audit log from the time can name the writers.").
				Then("Declare the fields that should stay in a source, and have each client set fieldManager to one steady name of its own.")
		case len(users) > 0:
			next = advice.Say("Have the client that " + words.List(advice.Clipped(users)) + " used set fieldManager to a name of its own.")
		}
		p.Report(check.Draft{
			Severity: model.Warning, Entry: entry, Fields: fields, Advice: next,
			Evidence: []string{"the catalogue classes the name as " + string(known.Class)},
			Headline: model.Headline{Before: "A tool wrote to ", After: " under the name " + name + ", which identifies no one"},
			Summary:  "written with " + name + ", a name that identifies no one",
			Message:  p.FieldList(fields) + ": written with " + name + " (" + known.Product + "); the object does not record the author.",
		})
	}
}
