// Package model defines findings and their parts.
package model

import "slices"

// Severity is how much a finding matters.
type Severity string

// Severities lists the severities, worst first.
func Severities() []Severity { return []Severity{Error, Warning, Info} }

// AtLeast reports whether s is as bad as other. Everything is at least the empty severity.
func (s Severity) AtLeast(other Severity) bool { return s.rank() >= other.rank() }

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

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

// VerdictRank orders verdicts by urgency. No verdict is 0.
func VerdictRank(v Verdict) int {
	switch v {
	case Sticks:
		return 1
	case Deferred:
		return 2
	case Unknown:
		return 3
	case Reverted:
		return 4
	}
	return 0
}

// Change is how a finding compares with the baseline.
type Change string

// The changes.
const (
	New       Change = "new"
	Unchanged Change = "unchanged"
	Resolved  Change = "resolved"
)
