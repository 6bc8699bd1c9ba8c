package ledger

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Register lists the changes that were made outside the source in a period.
type Register struct {
	Since, Until time.Time
	// Version and Notice are the caller's to fill.
	Version, Notice string
	// Scope describes the filters, and is empty if there were none.
	Scope    string
	Coverage []RegisterCoverage
	// Changes are in the order of their times.
	Changes []*Row
}

// Complete reports whether every night of the period was read in full.
func (r *Register) Complete() bool {
	return !slices.ContainsFunc(r.Coverage, func(c RegisterCoverage) bool { return !c.Complete })
}

// Status is what has become of a change.
type Status string

// The statuses.
const (
	StatusOpen Status = "open"
	// StatusReverted is gone after its applier ran, with no write by a person since.
	StatusReverted Status = "reverted"
	// StatusAdopted is now declared in the source.
	StatusAdopted Status = "adopted"
	// StatusClosed is gone for another or an unknown cause.
	StatusClosed Status = "closed"
	// StatusUnknown is of a logged write of which no reading shows the result.
	StatusUnknown Status = "unknown"
)

// Statuses lists the statuses.
func Statuses() []Status {
	return []Status{StatusOpen, StatusReverted, StatusAdopted, StatusClosed, StatusUnknown}
}

// Row is one person's change to one object.
type Row struct {
	ID string `json:"id"`
	// Time is when it was made. If After is set, that is not known: it was made after that, and by Time.
	Time    time.Time       `json:"time"`
	After   time.Time       `json:"after,omitzero"`
	Context string          `json:"context"`
	Team    string          `json:"team,omitempty"`
	Object  model.Object    `json:"object"`
	Action  snapshot.Action `json:"action"`
	// Fields are known to be of this change. PossibleFields may be, or may be someone else's.
	Fields         []string      `json:"fields"`
	PossibleFields []string      `json:"possibleFields,omitempty"`
	Values         []model.Value `json:"values"`
	Managers       []string      `json:"managers"`
	Users          []string      `json:"users"`
	// Writes counts the logged writes behind it.
	Writes  int            `json:"writes"`
	Applier *model.Applier `json:"applier,omitzero"`
	// Finding is the id of the finding that a run made of it. Rule, Severity and Verdict are as they were then.
	Finding  string         `json:"finding,omitempty"`
	Rule     string         `json:"rule,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	Verdict  model.Verdict  `json:"verdict,omitempty"`
	Outage   bool           `json:"outage,omitzero"`
	Waiver   *model.Waiver  `json:"waiver,omitzero"`
	// ApprovedAfterwards is set if the row got its Waiver after the run that first saw it.
	ApprovedAfterwards bool `json:"approvedAfterwards,omitzero"`
	// ExpiredWaiver stands in place of Waiver if the change outlasted it.
	ExpiredWaiver *model.Waiver `json:"expiredWaiver,omitzero"`
	Status        Status        `json:"status"`
	// SeenBy and ClosedBy are the runs that first saw it, and first saw it gone. ClosedAt is when the second read the cluster.
	SeenBy   string    `json:"seenBy,omitempty"`
	ClosedBy string    `json:"closedBy,omitempty"`
	ClosedAt time.Time `json:"closedAt,omitzero"`
}

// RegisterCoverage is the evidence of one cluster in a register's period.
type RegisterCoverage struct {
	Context  string    `json:"context"`
	Complete bool      `json:"complete"`
	Nights   []Reading `json:"nights"`
	// AuditLogs are the runs of hours in which the logs have events.
	AuditLogs []model.Period `json:"auditLogs"`
	// Uncovered are the stretches with no run and no log that are gaps.
	Uncovered []model.Period `json:"uncovered,omitempty"`
	Gaps      []model.Gap    `json:"gaps"`
	Notes     []model.Gap    `json:"notes,omitempty"`
	Writes    Reconciliation `json:"writes"`
}

// Reading is what one run read of a cluster.
type Reading struct {
	Run string `json:"run"`
	// At is when the cluster was read or, if it was not, the time of the run's snapshot.
	At       time.Time `json:"at"`
	Read     bool      `json:"read"`
	Complete bool      `json:"complete"`
	// Gap is the first thing that was not read.
	Gap string `json:"gap,omitempty"`
	// Namespaces is set if only those were read.
	Namespaces []string `json:"namespaces,omitempty"`
	// Lost is set if the run is missing or damaged. Gap then says which.
	Lost bool `json:"lost,omitzero"`
}

// Reconciliation accounts for the logged writes. InRows and the counts of LeftOut add up to Logged.
type Reconciliation struct {
	Logged  int       `json:"logged"`
	InRows  int       `json:"inRows"`
	LeftOut []LeftOut `json:"leftOut"`
}

// LeftOut counts the logged writes that are in no row for one reason.
type LeftOut struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// RegisterQuery chooses a register's rows. An empty field narrows nothing.
type RegisterQuery struct {
	Since, Until time.Time
	// Contexts match a context's name or its alias.
	Contexts, Users []model.Pattern
	Namespaces      []string
	Statuses        []Status
	// Policy gives its waivers to the rows that have none.
	Policy config.Policy
	// Now, if set, is when the register is made. No later time is a gap, and waivers have expired by it.
	Now time.Time
}
