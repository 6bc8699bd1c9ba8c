package decode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/collect/internal/timestamp"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var (
	errNotObject = errors.New("a JSON object was expected")
	errNotScalar = errors.New("a string was expected")
)

// cursor walks JSON text. Most of an object is skipped, and is not validated, which halves the time that a dump takes.
type cursor struct {
	text []byte
	at   int
}

func (c *cursor) invalid() error { return fmt.Errorf("invalid JSON at byte %d", c.at) }

// peek returns the next byte that is not white space, or zero at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if next := c.text[c.at]; next > ' ' {
			return next
		}
	}
	return 0
}

func (c *cursor) take(wanted byte) bool {
	if c.peek() != wanted {
		return false
	}
	c.at++
	return true
}

// value returns the next value's text.
func (c *cursor) value() ([]byte, error) {
	first, start := c.peek(), c.at
	end := jsonstream.Skip(c.text, start)
	if end < 0 || first == ',' || first == ':' {
		return nil, c.invalid()
	}
	c.at = end
	return c.text[start:end], nil
}

// eachElement calls read for each element of the array or object that opens next; read must consume the element.
func (c *cursor) eachElement(closing byte, read func() error) error {
	if c.at++; c.take(closing) {
		return nil
	}
	for {
		if err := read(); err != nil || c.take(closing) {
			return err
		}
		if !c.take(',') {
			return c.invalid()
		}
	}
}

// eachMember calls read for each member of an object, or for none of a null; read must consume the value.
func (c *cursor) eachMember(read func(name []byte) error) error {
	if first := c.peek(); first != '{' {
		if _, err := c.value(); err != nil || first == 'n' {
			return err
		}
		return errNotObject
	}
	return c.eachElement('}', func() error {
		if c.peek() != '"' {
			return c.invalid()
		}
		name, err := c.scalar()
		if err != nil || !c.take(':') {
			return c.invalid()
		}
		return read(name)
	})
}

// scalar returns a string's content. A number or boolean, which hand-edited YAML can hold, gives its text.
func (c *cursor) scalar() ([]byte, error) {
	if c.peek() == '"' {
		if plain, ok := jsonstream.PlainString(c.text[c.at:]); ok {
			c.at += len(plain) + len(`""`)
			return plain, nil
		}
	}
	value, err := c.value()
	switch {
	case err != nil || value[0] == 'n':
		return nil, err
	case value[0] == '{' || value[0] == '[':
		return nil, errNotScalar
	case value[0] != '"' && !jsontext.Value(value).IsValid():
		return nil, c.invalid()
	case value[0] != '"':
		return value, nil
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // It replaces what is not valid.
	return unquoted, nil
}

func (d *Decoder) sharedString() (string, error) {
	value, err := d.scalar()
	return d.share(value), err
}

func (d *Decoder) share(value []byte) string {
	shared, found := d.shared[string(value)]
	if !found {
		shared = d.pool.String(string(value))
		d.shared[shared] = shared
	}
	return shared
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
