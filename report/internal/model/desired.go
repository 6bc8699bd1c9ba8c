package model

// DesiredState counts a context's Kustomizations, HelmReleases and ResourceSets by whether it is known what they declare.
type DesiredState struct {
	Known   int `json:"known"`
	Unknown int `json:"unknown"`
	// Step is the one thing to do that would make most of the others known, and Helped counts those.
	Step   string `json:"step,omitempty"`
	Helped int    `json:"-"`
}
