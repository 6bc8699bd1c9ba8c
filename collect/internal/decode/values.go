package decode

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/timestamp"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func (d *Decoder) sharedString() (string, error) {
	value, err := d.scalar()
	return d.share(value), err
}

var recentSeed = maphash.MakeSeed()

func (d *Decoder) share(value []byte) string {
	slot := &d.recent[maphash.Bytes(recentSeed, value)%uint64(len(d.recent))]
	if *slot != string(value) {
		*slot = d.pool.String(string(value))
	}
	return *slot
}

// eachMemberOf is eachMember on a part of the object that was set aside, and may be absent.
func (d *Decoder) eachMemberOf(part string, text []byte, read func(name []byte) error) error {
	if text == nil {
		return nil
	}
	d.cursor = cursor{text: text}
	return d.eachMember(func(name []byte) error {
		if err := read(name); err != nil {
			return fmt.Errorf("%s.%.60s: %w", part, name, err)
		}
		return nil
	})
}

func (d *Decoder) readPairs(keep func(key string, value []byte) string) (snapshot.Pairs, error) {
	d.pairs = d.pairs[:0]
	err := d.eachMember(func(name []byte) error {
		key := d.share(name)
		value, err := d.scalar()
		d.pairs = append(d.pairs, snapshot.Pair{Key: key, Value: keep(key, value)})
		return err
	})
	slices.SortFunc(d.pairs, func(a, b snapshot.Pair) int { return strings.Compare(a.Key, b.Key) })
	return d.pool.Pairs(d.pairs), err
}

func parseTime(text []byte) (snapshot.Time, error) {
	if len(text) == 0 {
		return 0, nil
	}
	t, err := timestamp.Parse(text)
	if err != nil {
		return 0, err
	}
	return snapshot.Time(t.Unix()), nil
}
