package rules

import (
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

var borrowedManager = &check.Rule{
	Rule: model.Rule{
		ID: "borrowed-manager", Family: model.Attribution, Severity: "warning",
		Summary:     "A client wrote under another product's manager name.",
		Explanation: "The entry blames the wrong tool, and Flux treats it as that tool's. It needs " + inputs.AuditLog + ".",
		Remedy:      "Have the client set its own fieldManager.",
	},
	Evidence: check.Object | check.Appliers | check.AuditLog, Count: unattributed, Run: checkBorrowedManager,
}

func checkBorrowedManager(p *check.Pass) {
	if !p.IsAudited() {
		return
	}
	for _, by := range p.Details().Attributions {
		entry := &p.Entries[by.Entry]
		if !p.Cluster.Fleet.Catalogue.Borrows(by.Client, entry.Manager) {
			continue
		}
		name, client := words.Clip(entry.Manager), words.Clip(by.Client)
		p.Report(check.Draft{
			Severity: model.Warning, Entry: entry, Fields: check.SubstantialFields(entry, nil),
			Evidence: []string{"the audit log shows the write with the User-Agent " + client},
			Headline: model.Headline{Before: client + " wrote to ", After: " under the name " + name},
			Summary:  client + " wrote as " + name,
			Message: words.Clip(by.User) + " wrote under the name " + name +
				", which is that of " + p.Cluster.Fleet.Catalogue.Lookup(entry.Manager).Product + ", with the client " + client + ".",
			Advice: advice.Say("Have that client set fieldManager to a name of its own, and not to another tool's."),
		})
	}
}
