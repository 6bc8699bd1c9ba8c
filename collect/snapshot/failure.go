package snapshot

// Failure is what the conditions of an applier that is not Ready say. Their messages can quote values, so only these facts are kept.
type Failure struct {
	// Since is when the Ready condition last changed.
	Since Time `json:"since,omitzero"`
	// Stalled is set once the controller has given up, and Retrying while it says that it will try again.
	Stalled  bool `json:"stalled,omitzero"`
	Retrying bool `json:"retrying,omitzero"`
	// Released is the reason of a HelmRelease's Released condition, if that is false.
	Released string `json:"released,omitempty"`
	Step     Step   `json:"step,omitempty"`
	// Objects are those that the message names. They have no group, because it gives none.
	Objects []Ref `json:"objects,omitempty"`
	// Field is the one that the API server refused, with [] for each list item, and Refusal its word for why.
	Field   string `json:"field,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// The refusals that are in our own words.
const (
	RefusedAsImmutable = "immutable"
	RefusedAccess      = "access denied"
)

// Step is where a reconciliation failed. It is empty if the message does not tell.
type Step string

// The steps.
const (
	// BeforeApply is a chart that does not render, or a hook that comes first.
	BeforeApply Step = "before-apply"
	AtDryRun    Step = "dry-run"
	// AtCreate and AtWrite are the creation of one object, and a change to one.
	AtCreate Step = "create"
	AtWrite  Step = "write"
	// AfterApply is a health check, or a hook or test that comes last.
	AfterApply Step = "after-apply"
)
