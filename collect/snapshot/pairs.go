package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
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

// Digest stands in for an annotation's value. It is long enough to test a selector,
// and too short to confirm a guess at a token.
func Digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return "#" + hex.EncodeToString(sum[:3])
}
