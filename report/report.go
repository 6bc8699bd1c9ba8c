// Package report turns snapshots into findings and verdicts. It is pure: it reads no network, file or clock,
// and the same input gives the same output in the same order.
package report

import (
	"iter"
	"slices"
	"time"
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Severities lists the severities, worst first.
func Severities() []Severity { return []Severity{Error, Warning, Info} }

// AtLeast reports whether s is as bad as other. Everything is at least the empty severity.
func (s Severity) AtLeast(other Severity) bool { return s.rank() >= other.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Error}, s) }

// Verdict is what becomes of a change to a field.
type Verdict string

// The verdicts.
const (
	// Reverted is undone with no one acting.
	Reverted Verdict = "reverted"
	// Deferred stays until the applier next applies.
	Deferred Verdict = "deferred"
	Sticks   Verdict = "sticks"
	// Unknown cannot be told from the evidence given.
	Unknown Verdict = "unknown"
)

// Verdicts lists the verdicts, most urgent first.
func Verdicts() []Verdict { return []Verdict{Reverted, Unknown, Deferred, Sticks} }

func (v Verdict) rank() int { return slices.Index([]Verdict{Sticks, Deferred, Unknown, Reverted}, v) }

// Change is how a finding compares with the baseline.
type Change string

// The changes.
const (
	New       Change = "new"
	Unchanged Change = "unchanged"
	Resolved  Change = "resolved"
)

// Object identifies what a finding is about.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// String reads "Kind namespace/name".
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Applier is the Kustomization, HelmRelease, ResourceSet or FluxInstance that applies an object.
type Applier struct {
	Context   string `json:"context"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	Revision  string `json:"revision"`
}

// String reads "Kind namespace/name", and is empty for nil.
func (a *Applier) String() string {
	if a == nil {
		return ""
	}
	return Object{Kind: a.Kind, Namespace: a.Namespace, Name: a.Name}.String()
}

// Finding is one thing that a rule found on one object. Its slices and pointers may be shared: never change them.
type Finding struct {
	// ID comes from the context's name, the rule, the object and the manager. Findings that differ only in verdict share it.
	ID          string    `json:"id"`
	Rule        string    `json:"rule"`
	Severity    Severity  `json:"severity"`
	Context     string    `json:"context"`
	Team        string    `json:"team,omitempty"`
	Object      Object    `json:"object"`
	Fields      []string  `json:"fields"`
	Managers    []string  `json:"managers"`
	Users       []string  `json:"users,omitempty"`
	Time        time.Time `json:"time,omitzero"`
	Applier     *Applier  `json:"applier,omitzero"`
	Verdict     Verdict   `json:"verdict,omitempty"`
	Within      string    `json:"within,omitempty"`
	Evidence    []string  `json:"evidence"`
	Assumptions []string  `json:"assumptions"`
	// Summary is a few words that name no object, so that findings with one cause share them.
	Summary string `json:"summary"`
	Message string `json:"message"`
	// Advice ends with Command, if there is one to run.
	Advice    string    `json:"advice"`
	Command   string    `json:"command,omitempty"`
	Change    Change    `json:"change,omitempty"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
	Waiver    *Waiver   `json:"waiver,omitzero"`
}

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
	Counts   Counts
	// Findings yields every finding: by context, then worst first.
	Findings iter.Seq[Finding]
	// Causes groups the findings, worst first.
	Causes []Cause
	// Compared is set if there was a baseline.
	Compared bool
	Resolved []*Finding
	// Explain is the command that explains the first cause's example.
	Explain  string
	HasTeams bool
	Teams    []string
	Managers []ManagerUse
	Waivers  []WaiverUse
	// Examined yields the objects that the rules looked at.
	Examined iter.Seq[Examined]
	// History is what the next archived run needs. It is nil unless Options had one.
	History *History
}

// Complete reports whether there is no gap in the coverage.
func (r *Report) Complete() bool { return IsComplete(r.Coverage) }

// Reaches reports whether an unwaived finding is at or above the severity.
func (r *Report) Reaches(severity Severity) bool {
	return slices.ContainsFunc(r.Causes, func(c Cause) bool { return c.Example.Waiver == nil && c.Example.Severity.AtLeast(severity) })
}

// Cause is the findings that say the same thing of different objects.
type Cause struct {
	// Example is the first of them, and Others are the next few.
	Example  *Finding
	Others   []*Finding
	Count    int
	Contexts int
	New      int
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
