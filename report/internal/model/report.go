package model

import (
	"iter"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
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
	Coverage []Coverage
	// Counts are of the findings that the filters let through, and Found of all.
	Counts, Found Counts
	// Harms counts, by rule, all that the rule or the policy ranks as a warning or an error, whether or not it is filtered or waived.
	Harms map[string]int
	// Findings yields every finding: by context, then worst first.
	Findings iter.Seq[Finding]
	// Example is the first finding of the most common cause among the worst. It is nil if there are no findings.
	Example *Finding
	// Compared is set if there was a baseline.
	Compared bool
	Resolved []*Finding
	// Explain is a command that explains the Example. It is the caller's to fill.
	Explain  string
	HasTeams bool
	Teams    []string
	Managers []ManagerUse
	Waivers  []WaiverUse
	// Examined yields the objects that the rules looked at.
	Examined iter.Seq[Examined]
	// History is what the next archived run needs. It is nil unless Options had one.
	History *History
	// Carried is what the baseline held and this reading lacks, for the next run's baseline. It too needs a History.
	Carried []*snapshot.Context
	// Ledger is nil unless Options had one.
	Ledger *Ledger
}

// Complete reports whether there is no gap in the coverage.
func (r *Report) Complete() bool { return IsComplete(r.Coverage) }

// Reaches reports whether an unwaived finding is at or above the severity.
func (r *Report) Reaches(severity Severity) bool {
	return r.Example != nil && r.Example.Waiver == nil && r.Example.Severity.AtLeast(severity)
}

// Counts answer the audit's questions. Only Waived counts waived findings.
type Counts struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Info     int `json:"info"`
	Waived   int `json:"waived"`
	New      int `json:"new"`
	// Undone, Deferred, Stays and CannotTell count the contested findings by verdict.
	Undone       int `json:"willBeUndone"`
	Deferred     int `json:"undoneLater"`
	Stays        int `json:"stays"`
	CannotTell   int `json:"cannotTell"`
	DeadOptOuts  int `json:"deadOptOuts"`
	TwoOwners    int `json:"twoOwners"`
	Unattributed int `json:"unattributed"`
	// Changes counts the findings that are someone's change, and Outages those of them that stopped or deleted something.
	Changes int `json:"changes,omitzero"`
	Outages int `json:"outages,omitzero"`
	// Stopped counts the appliers that do not apply, and Hazards the other errors and warnings.
	Stopped int `json:"stopped,omitzero"`
	Hazards int `json:"hazards,omitzero"`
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
	Object  Object
	Applier *Applier
	// Managers is in the order of the object's entries.
	Managers []string
}
