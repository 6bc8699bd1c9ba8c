package values

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	// shortestSecret is the least that is looked for inside a longer text. Anything shorter must be the whole text.
	shortestSecret = 4
	// sharedRun is how many bytes in a row two texts must share, as two addresses with one password do.
	sharedRun = 8
)

// SecretStrings are the values that one release puts in Secrets.
type SecretStrings []string

// Add takes the values of an object, if it is a Secret.
func (s *SecretStrings) Add(object map[string]any) {
	if object["kind"] != "Secret" {
		return
	}
	for _, member := range []string{"data", "stringData"} {
		data, _ := object[member].(map[string]any)
		for _, value := range data {
			text := textOf(value)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && member == "data" {
				text = string(decoded)
			}
			text = strings.TrimSpace(text)
			if text != "" {
				*s = append(*s, text, base64.StdEncoding.EncodeToString([]byte(text)))
			}
		}
	}
}

// WithholdFrom takes out of the manifests each value that holds one of the strings, or a part of one.
// It marks those whose object in the target cluster has one as a label.
func (s SecretStrings) WithholdFrom(manifests []snapshot.Manifest, target *snapshot.Context) {
	if len(s) == 0 {
		return
	}
	for i := range manifests {
		manifests[i].Withhold(func(v snapshot.Value) bool { return s.overlap(v.Declared) || s.overlap(v.Live) })
		if live := target.Find(manifests[i].Ref); live != nil {
			manifests[i].HasSecretLabel = slices.ContainsFunc(live.Labels, func(label snapshot.Pair) bool { return slices.Contains(s, label.Value) })
		}
	}
}

func (s SecretStrings) overlap(text string) bool {
	text, isCut := strings.CutSuffix(text, ellipsis)
	return slices.ContainsFunc(s, func(secret string) bool {
		run := min(len(text), len(secret), sharedRun)
		if run < shortestSecret {
			return text == secret
		}
		for at := range len(text) {
			rest := text[at:]
			if len(rest) >= run && strings.Contains(secret, rest[:run]) || isCut && strings.HasPrefix(secret, rest) {
				return true
			}
		}
		return false
	})
}
