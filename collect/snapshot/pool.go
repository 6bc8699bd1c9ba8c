package snapshot

import (
	"hash/maphash"
	"sync"
)

// Pool shares the values that objects repeat, so that each is parsed and stored once.
// BenchmarkSharing shows that over ten times as fast as parsing each field set with structured-merge-diff.
// The zero Pool is ready, and safe for concurrent use.
type Pool struct {
	strings table[string, string]
	types   table[Type, *Type]
	writers table[Writer, *Writer]
	pairs   table[fingerprint, Pairs]
	fields  table[fingerprint, *FieldSet]
}

// String returns the shared copy of s.
func (p *Pool) String(s string) string {
	return p.strings.share(s, func() string { return s })
}

// Type returns the shared copy of t.
func (p *Pool) Type(t Type) *Type {
	return p.types.share(t, func() *Type { return new(t) })
}

// Writer returns the shared copy of w.
func (p *Pool) Writer(w Writer) *Writer {
	return p.writers.share(w, func() *Writer { return new(w) })
}

// Pairs returns the shared copy of pairs.
func (p *Pool) Pairs(pairs Pairs) Pairs {
	if len(pairs) == 0 {
		return nil
	}
	text := make([]byte, 0, 512)
	for _, pair := range pairs {
		text = append(append(append(append(text, pair.Key...), 0xff), pair.Value...), 0xff)
	}
	return p.pairs.share(fingerprintOf(text), func() Pairs {
		shared := make(Pairs, len(pairs))
		for i, pair := range pairs {
			shared[i] = Pair{p.String(pair.Key), p.String(pair.Value)}
		}
		return shared
	})
}

// Fields returns the shared set that the FieldsV1 text describes.
func (p *Pool) Fields(fieldsV1 []byte) (*FieldSet, error) {
	key := fingerprintOf(fieldsV1)
	if set, found := p.fields.get(key); found {
		return set, nil
	}
	set := new(FieldSet)
	if err := set.UnmarshalJSON(fieldsV1); err != nil {
		return nil, err
	}
	return p.fields.share(key, func() *FieldSet { return set }), nil
}

// fingerprint stands in for a text as a key, so that the text need not be kept.
type fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func fingerprintOf(text []byte) fingerprint {
	return fingerprint{maphash.Bytes(seeds[0], text), maphash.Bytes(seeds[1], text)}
}

// table is in stripes, so that goroutines seldom wait for each other.
type table[K comparable, V any] [32]stripe[K, V]

type stripe[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
	_      [48]byte // It has a cache line to itself.
}

// locked returns the key's stripe, which the caller must unlock.
func (t *table[K, V]) locked(key K) *stripe[K, V] {
	s := &t[maphash.Comparable(seeds[0], key)%uint64(len(t))]
	s.mu.Lock()
	return s
}

func (t *table[K, V]) get(key K) (V, bool) {
	s := t.locked(key)
	defer s.mu.Unlock()
	value, found := s.values[key]
	return value, found
}

func (t *table[K, V]) share(key K, create func() V) V {
	s := t.locked(key)
	defer s.mu.Unlock()
	value, found := s.values[key]
	if !found {
		if s.values == nil {
			s.values = map[K]V{}
		}
		value = create()
		s.values[key] = value
	}
	return value
}
