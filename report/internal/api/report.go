package api

import (
	"iter"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Report is the result of an audit or a preview.
type Report struct {
	Title string
	// Preview is set if the findings are the effects of an apply to come.
	Preview bool
	TakenAt time.Time
	// Version, Checksum and Notice are the caller's to fill: the tool's version, the snapshot's checksum,
	// and a sentence that every reader must see.
	Version, Checksum, Notice string
	// Scope describes the filters, and is empty if there were none.
	Scope    string
	Coverage []model.Coverage
	// Counts are of the findings that the filters let through, and Found of all.
	Counts, Found model.Counts
	// Harms counts, by rule, all that the rule or the policy ranks as a warning or an error, whether or not it is filtered or waived.
	Harms map[string]int
	// Findings yields every finding: by context, then worst first.
	Findings iter.Seq[model.Finding]
	// Example is the first finding of the most common cause among the worst. It is nil if there are no findings.
	Example *model.Finding
	// Compared is set if there was a baseline.
	Compared bool
	Resolved []*model.Finding
	// Explain is a command that explains the Example. It is the caller's to fill.
	Explain  string
	HasTeams bool
	Teams    []string
	Managers []ManagerUse
	Waivers  []model.WaiverUse
	// Examined yields the objects that the rules looked at.
	Examined iter.Seq[Examined]
	// Contexts are for ByContext: each makes one context's own report.
	Contexts []func() *Report
	// History is what the next archived run needs. It is nil unless Options had one.
	History *stored.History
	// Carried is what the baseline held and this reading lacks, for the next run's baseline. It too needs a History.
	Carried []*snapshot.Context
	// Ledger is nil unless Options had one.
	Ledger *ledger.Ledger
}

// Complete reports whether there is no gap in the coverage.
func (r *Report) Complete() bool { return model.IsComplete(r.Coverage) }

// Reaches reports whether an unwaived finding is at or above the severity.
func (r *Report) Reaches(severity model.Severity) bool {
	return r.Example != nil && r.Example.Waiver == nil && r.Example.Severity.AtLeast(severity)
}

// ManagerUse is how much one manager name owns, over all examined objects.
type ManagerUse struct {
	Name  string `json:"name"`
	Class string `json:"class"`
	// NamedBy tells an explicit name from one derived from a User-Agent.
	NamedBy string `json:"namedBy"`
	Product string `json:"product,omitempty"`
	Objects int    `json:"objects"`
	Fields  int    `json:"fields"`
	// Writes come from the audit log, most first.
	Writes []UserWrites `json:"writes,omitempty"`
}

// UserWrites counts one user's writes.
type UserWrites struct {
	User  string `json:"user"`
	Count int    `json:"count"`
}

// Examined is an object that the rules looked at.
type Examined struct {
	Context string
	Team    string
	Object  model.Object
	Applier *model.Applier
	// Managers is in the order of the object's entries.
	Managers []string
}
