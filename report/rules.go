package report

import "slices"

// Family groups rules by the question that they answer.
type Family string

// The families.
const (
	Contested   Family = "contested"
	Stale       Family = "stale"
	Exemption   Family = "exemption"
	Attribution Family = "attribution"
	Source      Family = "source"
	// Previewed is that of the effects which a preview foretells.
	Previewed Family = "preview"
)

// Rule is one check, with the text that `fluxaudit rules` and the docs print.
type Rule struct {
	ID     string `json:"id"`
	Family Family `json:"family"`
	// Severity says in words how its findings are ranked.
	Severity    string `json:"severity"`
	Summary     string `json:"summary"`
	Explanation string `json:"explanation"`
	// Remedy is the general advice; each finding has its own.
	Remedy string `json:"remedy"`

	check func(*pass)
}

var rules = []*Rule{
	&suspendDeclared, &outOfBandChange, &sharedField, &multipleAppliers, &autoscalerConflict, &fieldFlapping,
	&staleApplier, &staleAPIVersion, &noManagedFields,
	&exemptionActive, &exemptionIneffective, &templateDisabled, &suspended,
	&anonymousManager, &borrowedManager,
	&droppedField,
}

// Rules returns every rule of an audit.
func Rules() []Rule { return copyOf(rules) }

func copyOf(list []*Rule) []Rule {
	copies := make([]Rule, len(list))
	for i, rule := range list {
		copies[i] = *rule
	}
	return copies
}

// Family returns the family of the finding's rule.
func (f *Finding) Family() Family {
	for _, list := range [...][]*Rule{rules, effects} {
		if i := slices.IndexFunc(list, func(r *Rule) bool { return r.ID == f.Rule }); i >= 0 {
			return list[i].Family
		}
	}
	return ""
}
