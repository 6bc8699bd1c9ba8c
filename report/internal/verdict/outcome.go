package verdict

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Basis is the main reason for a verdict, from which advice follows.
type Basis uint8

// The bases.
const (
	Undeclared Basis = iota
	Declared
	TakenOver
	// Overwritten is an upgrade that replaces the whole object.
	Overwritten
	OptedOut
	Ignored
	Outlived
	// OwnApplier is the suspension of an applier that applies itself.
	OwnApplier
	// ReleasedByHand is an upgrade that follows a helm upgrade or helm rollback.
	ReleasedByHand
	Unapplied

	Unsettled
)

// Outcome is a verdict with its grounds.
type Outcome struct {
	Verdict model.Verdict
	Basis   Basis
	// WithItsHolder is set when the takeover removes the list item or map around the field, whoever owns the field.
	WithItsHolder bool
	// Within is the applier's interval, for Reverted; zero if the applier was not read.
	Within time.Duration
	// Claim is the Flux applier that decides, and Other names one that is not Flux's. Both may be empty.
	Claim *Claim
	Other string
	// Until ends the sentence "It stays until", for Deferred.
	Until                 string
	Needs                 model.Need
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

func sticks(basis Basis, evidence string) Outcome {
	return Outcome{Verdict: model.Sticks, Basis: basis, Evidence: appendNew(nil, evidence)}
}

func (o *Outcome) unsettle(needs model.Need) {
	o.Verdict, o.Basis, o.Within, o.Needs = model.Unknown, Unsettled, 0, needs
}

func unknown(needs model.Need, evidence string) Outcome {
	return Outcome{Verdict: model.Unknown, Basis: Unsettled, Needs: needs, Evidence: []string{evidence}}
}

// outranks reports whether o is the more urgent. Where appliers differ, that one holds.
func (o *Outcome) outranks(other *Outcome) bool {
	return model.VerdictRank(o.Verdict) > model.VerdictRank(other.Verdict) || o.Verdict == model.Reverted && o.Within != 0 && o.Within < other.Within
}
