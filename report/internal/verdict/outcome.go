package verdict

import (
	"slices"
	"time"
)

// Verdict is what becomes of a change. Where appliers differ, the greater one holds.
type Verdict uint8

// The verdicts.
const (
	Sticks Verdict = iota
	Deferred
	Unknown
	Reverted
)

func (v Verdict) String() string { return [...]string{"sticks", "deferred", "unknown", "reverted"}[v] }

// Cause is the main reason for a verdict, from which advice follows.
type Cause uint8

// The causes.
const (
	Undeclared Cause = iota
	Declared
	TakenOver
	// Overwritten is an upgrade that replaces the whole object.
	Overwritten
	OptedOut
	Ignored
	Outlived
	// OwnApplier is the suspension of an applier that applies itself.
	OwnApplier
	Unapplied
	Unsettled
)

// Outcome is a verdict with its grounds.
type Outcome struct {
	Verdict Verdict
	Cause   Cause
	// WithItsHolder is set when the takeover removes the list item or map around the field, whoever owns the field.
	WithItsHolder bool
	// Within is the applier's interval, for Reverted; zero if the applier was not read.
	Within time.Duration
	// Claim is the Flux applier that decides, and Other names one that is not Flux's. Both may be empty.
	Claim *Claim
	Other string
	// Until ends the sentence "It stays until", for Deferred. Needs is the evidence that would settle Unknown.
	Until, Needs          string
	Evidence, Assumptions []string
}

func (o *Outcome) because(evidence string) { o.Evidence = appendNew(o.Evidence, evidence) }
func (o *Outcome) assuming(premise string) { o.Assumptions = appendNew(o.Assumptions, premise) }

func appendNew(texts []string, text string) []string {
	if text == "" || slices.Contains(texts, text) {
		return texts
	}
	if texts == nil {
		texts = make([]string, 0, 2) // Most outcomes have two.
	}
	return append(texts, text)
}

func sticks(cause Cause, evidence string) Outcome {
	return Outcome{Verdict: Sticks, Cause: cause, Evidence: appendNew(nil, evidence)}
}

func unknown(needs, evidence string) Outcome {
	return Outcome{Verdict: Unknown, Cause: Unsettled, Needs: needs, Evidence: []string{evidence}}
}

func (o *Outcome) outranks(other *Outcome) bool {
	return o.Verdict > other.Verdict || o.Verdict == Reverted && o.Within != 0 && o.Within < other.Within
}
