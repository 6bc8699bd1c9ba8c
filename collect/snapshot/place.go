package snapshot

// Place is the last place in a source that sets a field. It holds no value.
type Place struct {
	Object Ref  `json:"object"`
	Field  Path `json:"field"`
	Source Ref  `json:"source"`
	// File is relative to the source's root, and Line counts from 1.
	File string `json:"file"`
	Line int    `json:"line"`
	// Key is the key under a HelmRelease's values, the variable or the input, if one sets the field.
	Key string `json:"key,omitempty"`
	// IsDefault is set if the chart's default for Key sets the field. The place is then where to add the key.
	IsDefault bool `json:"isDefault,omitzero"`
	// URL shows the line on GitHub or GitLab, at the applied commit.
	URL string `json:"url,omitempty"`
}
