package snapshot

import (
	"regexp"
	"slices"
	"strings"
)

// Withhold takes out the values that are shown only on request and that may be secret. How they compare stays.
func (m *Manifest) Withhold(mayBeSecret func(Value) bool) {
	for i, value := range m.Values {
		if value.OnRequest && mayBeSecret(value) {
			m.Values[i] = Value{Field: value.Field, Is: value.Is}
		}
	}
}

var (
	switchText   = regexp.MustCompile(`^(|true|false)$`)
	quantityText = regexp.MustCompile(`^(|[\d.]+([numkMGTPE]|[KMGTPE]i)?)$`)
)

// IsAlwaysShown reports whether a value is surely an image, a count of replicas, a resource quantity, a port or a switch.
// It is for values that were stored without OnRequest, as in a register. Any other from before format version 3 may be secret.
func IsAlwaysShown(field Path, text string) bool {
	for at := field.Parent(); !at.IsRoot(); at = at.Parent() {
		if slices.Contains([]string{"data", "binaryData", "labels", "annotations", "parameters", "config"}, at.Name()) {
			return false
		}
	}
	switch name := strings.ToLower(field.Name()); {
	case name == "image" || name == "port" || name == "targetport":
		return !strings.ContainsAny(text, "{[")
	case strings.HasSuffix(name, "replicas") || strings.HasSuffix(name, "port") || name == "sizelimit" || name == "averagevalue",
		slices.Contains([]string{"requests", "limits", "hard", "capacity"}, field.Parent().Name()):
		return quantityText.MatchString(text)
	}
	return switchText.MatchString(text)
}
