package model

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
	// Changes counts the findings that are someone's change, and Outages those of them that stopped or deleted something.
	Changes int `json:"changes,omitzero"`
	Outages int `json:"outages,omitzero"`
	// Stopped counts the appliers that do not apply, and Hazards the other errors and warnings.
	Stopped int `json:"stopped,omitzero"`
	Hazards int `json:"hazards,omitzero"`
}
