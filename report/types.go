package report

import (
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// `go doc` on the package that a name stands for describes its fields.
type (
	// Coverage is how much of one context was read.
	Coverage = model.Coverage
	// Builds counts the Kustomizations and ResourceSets of a preview.
	Builds = model.Builds
	// Gap is something that was not read.
	Gap = model.Gap
	// Period is the time that an audit log covers.
	Period = model.Period
	// Question asks what would become of an edit.
	Question = model.Question
	// Explanation answers a Question.
	Explanation = model.Explanation
	// Answer is what would become of an edit to one field of one object.
	Answer = model.Answer
	// Owner is a managedFields entry that holds a field.
	Owner = model.Owner
	// Filter narrows what is reported.
	Filter = model.Filter
	// Object identifies what a finding is about.
	Object = model.Object
	// Applier is the Kustomization, HelmRelease, ResourceSet or FluxInstance that applies an object.
	Applier = model.Applier
	// Finding is one thing that a rule found on one object.
	Finding = model.Finding
	// Advice is what to do about a finding, in its parts.
	Advice = model.Advice
	// Step is one sentence of advice.
	Step = model.Step
	// History is what one archived run hands to the next.
	History = stored.History
	// TrendPoint is the totals of one run.
	TrendPoint = stored.TrendPoint
	// Severity is how much a finding matters.
	Severity = model.Severity
	// Verdict is what becomes of a change to a field.
	Verdict = model.Verdict
	// Category is what kind of news a finding is.
	Category = model.Category
	// Change is how a finding compares with the baseline.
	Change = model.Change
	// Options shape a report.
	Options = api.Options
	// Pattern is a glob in which * is any text and ? any one character.
	Pattern = model.Pattern
	// Policy is a team's own judgement: what it accepts, whom it knows, and what it calls things.
	Policy = config.Policy
	// Manager adds a name to the catalogue, or corrects one.
	Manager = config.Manager
	// SeverityOverride ranks a rule's findings, or those of them with one verdict.
	SeverityOverride = config.SeverityOverride
	// Report is the result of an audit or a preview.
	Report = api.Report
	// Counts answer the audit's questions.
	Counts = model.Counts
	// ManagerUse is how much one manager name owns, over all examined objects.
	ManagerUse = api.ManagerUse
	// UserWrites counts one user's writes.
	UserWrites = api.UserWrites
	// Examined is an object that the rules looked at.
	Examined = api.Examined
	// Family groups rules by the question that they answer.
	Family = model.Family
	// Rule describes one check.
	Rule = model.Rule
	// Headline says what happened, around the names of the objects.
	Headline = model.Headline
	// Harm marks a change that a reader must see before all others.
	Harm = model.Harm
	// Place is where a source sets a field.
	Place = model.Place
	// DesiredState counts appliers by whether it is known what they declare.
	DesiredState = model.DesiredState
	// Value is a field's declared and live value.
	Value = model.Value
	// Population accounts for a cluster's objects.
	Population = model.Population
	// NextApply is what an applier would do when it is resumed, repaired or upgraded.
	NextApply = model.NextApply
	// Waiver accepts the findings that match all of its patterns.
	Waiver = model.Waiver
	// WaiverStatus is whether a waiver did anything.
	WaiverStatus = model.WaiverStatus
	// WaiverUse is a waiver with what became of it.
	WaiverUse = model.WaiverUse
)

// The severities.
const (
	Info    = model.Info
	Warning = model.Warning
	Error   = model.Error
)

// The verdicts.
const (
	Reverted = model.Reverted
	Deferred = model.Deferred
	Sticks   = model.Sticks
	Unknown  = model.Unknown
)

// The changes against a baseline.
const (
	New       = model.New
	Unchanged = model.Unchanged
	Resolved  = model.Resolved
)

// The harms.
const (
	DataDeleted   = model.DataDeleted
	AdminRights   = model.AdminRights
	RolloutPaused = model.RolloutPaused
)

// The categories of findings.
const (
	Outage  = model.Outage
	Stopped = model.Stopped
	Changed = model.Changed
	Hazard  = model.Hazard
)

// The families of rules.
const (
	Contested   = model.Contested
	Stale       = model.Stale
	Exemption   = model.Exemption
	Attribution = model.Attribution
	Source      = model.Source
	Previewed   = model.Previewed
)

// The statuses of a waiver.
const (
	WaiverActive  = model.WaiverActive
	WaiverExpired = model.WaiverExpired
	WaiverUnused  = model.WaiverUnused
	WaiverTooLong = model.WaiverTooLong
)

// The values of Answer.As when the Question named no manager.
const (
	AnyManager      = model.AnyManager
	AnyOtherManager = model.AnyOtherManager
)

// ErrAliasInUse reports two contexts that would be shown under one name.
var ErrAliasInUse = config.ErrAliasInUse
