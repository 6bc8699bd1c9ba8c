package report

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var anonymousManager = Rule{
	ID: "anonymous-manager", Family: Attribution, Severity: "warning",
	Summary: "A manager's name points to no one.",
	Explanation: "A client that sets no fieldManager is named after its User-Agent, which is often that of an HTTP library or of a " +
		"binary called manager. The API server's own names `unknown`, `before-first-apply` and `ancient-changes` point to no one " +
		"either. --audit-log adds the user.",
	Remedy: "Have the client set fieldManager to a name of its own.",
	check: func(p *pass) {
		if !p.IsAudited() {
			return
		}
		for _, entry := range p.entries(func(e *snapshot.Entry) bool { return p.Class(e).IsAnonymous() }) {
			fields := substantialFields(entry, nil)
			if len(fields) == 0 {
				continue
			}
			known := p.Cluster.Fleet.Catalogue.Lookup(entry.Manager)
			name := words.Clip(entry.Manager)
			next := "Find the client (--audit-log shows its user), and have it set fieldManager to a name of its own."
			switch users := p.usersOf(entry); {
			case known.Class == catalogue.Synthetic && entry.Manager != "unknown":
				next = "Only an audit log from the time can name the writers. Declare the fields that should stay in a source, and have " +
					"each client set fieldManager to one steady name of its own."
			case len(users) > 0:
				next = "Have the client that " + words.List(clipped(users)) + " used set fieldManager to a name of its own."
			}
			p.report(draft{
				severity: Warning, entry: entry, fields: fields, advice: advice{prose: next},
				evidence: []string{"the catalogue classes the name as " + string(known.Class)},
				summary:  name + " names no one",
				message:  name + " owns " + p.fieldList(fields) + ". The name stands for " + known.Product + ", and so points to no one.",
			})
		}
	},
}

var borrowedManager = Rule{
	ID: "borrowed-manager", Family: Attribution, Severity: "warning",
	Summary: "A client wrote under another product's manager name.",
	Explanation: "The audit log shows a write whose fieldManager is in the catalogue, from a User-Agent that is another product's. The " +
		"entry then blames the wrong tool, and Flux treats it as it would that tool's. It needs --audit-log.",
	Remedy: "Have the client set fieldManager to a name of its own.",
	check: func(p *pass) {
		if !p.IsAudited() {
			return
		}
		for _, by := range p.Details().Attributions {
			entry := &p.Entries[by.Entry]
			if !p.Cluster.Fleet.Catalogue.Borrows(by.Client, entry.Manager) {
				continue
			}
			name, client := words.Clip(entry.Manager), words.Clip(by.Client)
			p.report(draft{
				severity: Warning, entry: entry, fields: substantialFields(entry, nil),
				evidence: []string{"the audit log shows the write with the User-Agent " + client},
				summary:  client + " wrote as " + name,
				message: words.Clip(by.User) + " wrote under the name " + name +
					", which is that of " + p.Cluster.Fleet.Catalogue.Lookup(entry.Manager).Product + ", with the client " + client + ".",
				advice: advice{prose: "Have that client set fieldManager to a name of its own, and not to another tool's."},
			})
		}
	},
}
