package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Pair is one label or annotation.
type Pair struct {
	Key   string `json:"k"`
	Value string `json:"v"`
}

// Pairs is a small map, ordered by key. It satisfies apimachinery's labels.Labels.
type Pairs []Pair

// PairsOf converts a map.
func PairsOf(values map[string]string) Pairs {
	var pairs Pairs
	for key, value := range values {
		pairs = append(pairs, Pair{key, value})
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
	return pairs
}

// Lookup returns a key's value and whether the key is there.
func (p Pairs) Lookup(key string) (string, bool) {
	for i := range p {
		if p[i].Key == key {
			return p[i].Value, true
		}
	}
	return "", false
}

// Get returns a key's value, or "".
func (p Pairs) Get(key string) string {
	value, _ := p.Lookup(key)
	return value
}

// Has reports whether the key is there.
func (p Pairs) Has(key string) bool {
	_, found := p.Lookup(key)
	return found
}

// Digest stands in for the value of an annotation or a label. It is long enough to test a selector,
// and too short to confirm a guess at a token.
func Digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return "#" + hex.EncodeToString(sum[:3])
}

// isDigest is exact for a label, whose own value cannot hold a #.
func isDigest(value string) bool { return strings.HasPrefix(value, "#") }

// SameValue reports whether two values of a label or an annotation are equal. Either may be a Digest.
func SameValue(a, b string) bool {
	return a == b || isDigest(a) && a == Digest(b) || isDigest(b) && b == Digest(a)
}

// Match reports whether the selector selects the pairs, whose values may be digests.
func (p Pairs) Match(selector labels.Selector) bool {
	requirements, selectable := selector.Requirements()
	for _, requirement := range requirements {
		pairs := p
		if kept := p.Get(requirement.Key()); isDigest(kept) {
			named := requirement.ValuesUnsorted()
			if i := slices.IndexFunc(named, func(value string) bool { return Digest(value) == kept }); i >= 0 {
				pairs = Pairs{{requirement.Key(), named[i]}}
			}
		}
		if !requirement.Matches(pairs) {
			return false
		}
	}
	return selectable
}

// IsMarkerKey reports whether the key is one of Flux's markers or owner labels, could be a misspelling of one, or is Helm's.
// Rules read the values of those.
func IsMarkerKey(key string) bool {
	key = strings.ToLower(key)
	slash := strings.LastIndexByte(key, '/')
	domain, name := key[:max(slash, 0)], key[slash+1:]
	switch name {
	case "reconcile", "ssa", "prune", "driftdetection", "ignore", "reconcileevery", "suspendedby":
		return true
	case "requestedat", "forceat", "resetat", "token":
		return false
	}
	switch domain {
	case "meta.helm.sh", "helm.sh", "flux.weave.works":
		return true
	case "event.toolkit.fluxcd.io":
		return false
	}
	return strings.Contains(domain, "fluxcd") || strings.Contains(domain, "toolkit.flux")
}
