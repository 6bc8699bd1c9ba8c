package decode

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

var (
	errNotObject = errors.New("a JSON object was expected")
	errNotScalar = errors.New("a string was expected")
)

func (d *Decoder) reset(text []byte) {
	d.buffer = *bytes.NewBuffer(text)
	d.tokens.Reset(&d.buffer, lenient)
}

// eachMember calls read for each member of an object, or for none of a null; read must consume the value.
func (d *Decoder) eachMember(read func(name []byte) error) error {
	if kind := d.tokens.PeekKind(); kind != '{' {
		if _, err := d.tokens.ReadValue(); err != nil || kind == 'n' {
			return err
		}
		return errNotObject
	}
	if _, err := d.tokens.ReadToken(); err != nil {
		return err
	}
	for d.tokens.PeekKind() != '}' {
		name, err := d.scalar()
		if err == nil {
			err = read(name)
		}
		if err != nil {
			return err
		}
	}
	_, err := d.tokens.ReadToken()
	return err
}

// scalar returns a string's content. A number or boolean, which hand-edited YAML can hold, gives its text.
func (d *Decoder) scalar() ([]byte, error) {
	value, err := d.tokens.ReadValue()
	switch kind := value.Kind(); {
	case err != nil || kind == 'n':
		return nil, err
	case kind == '{' || kind == '[':
		return nil, errNotScalar
	case kind != '"':
		return value, nil
	case !slices.ContainsFunc(value, func(c byte) bool { return c == '\\' || c >= 0x80 }):
		return value[1 : len(value)-1], nil
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // The only error left is invalid UTF-8, which it replaces.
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

// slice returns the next value as a part of text, the decoder's input.
func (d *Decoder) slice(text []byte) ([]byte, error) {
	value, err := d.tokens.ReadValue()
	end := int(d.tokens.InputOffset())
	return text[end-len(value) : end], err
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
	var t time.Time
	if t.UnmarshalText(text) != nil {
		// YAML libraries rewrite timestamps with a space for the T.
		if t.UnmarshalText(bytes.Replace(text, []byte(" "), []byte("T"), 1)) != nil {
			return 0, errors.New("its time is not an RFC 3339 timestamp")
		}
	}
	return snapshot.Time(t.Unix()), nil
}
