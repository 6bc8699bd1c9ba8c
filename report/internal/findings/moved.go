package findings

import "github.com/fluxaudit/fluxaudit/report/internal/policy"

// These are package policy's.
type (
	Policy        = policy.Policy
	Circumstances = policy.Circumstances
)

// NewPolicy is policy.New.
var NewPolicy = policy.New
