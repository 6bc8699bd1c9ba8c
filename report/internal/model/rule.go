package model

// Family groups rules by the question that they answer.
type Family string

// The families.
const (
	Contested   Family = "contested"
	Stale       Family = "stale"
	Exemption   Family = "exemption"
	Attribution Family = "attribution"
	Source      Family = "source"
	// Previewed is the family of a preview's effects.
	Previewed Family = "preview"
)

// Rule describes one check.
type Rule struct {
	ID     string `json:"id"`
	Family Family `json:"family"`
	// Severity says in words how its findings are ranked.
	Severity    string `json:"severity"`
	Summary     string `json:"summary"`
	Explanation string `json:"explanation"`
	// Remedy is the general advice; each finding has its own.
	Remedy string `json:"remedy"`
}
