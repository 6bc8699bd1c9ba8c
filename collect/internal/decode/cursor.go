package decode

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
)

var (
	errNotObject  = errors.New("a JSON object was expected")
	errNotArray   = errors.New("a list was expected")
	errNotScalar  = errors.New("a string was expected")
	errNotBoolean = errors.New("true or false was expected")
)

// cursor walks JSON text. Most of an object is skipped, and is not validated, which halves the time that a dump takes.
type cursor struct {
	text []byte
	at   int
}

func (c *cursor) invalid() error { return fmt.Errorf("invalid JSON at byte %d", c.at) }

// peek returns the next byte that is not white space, or zero at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at = jsonstream.SkipIndent(c.text, c.at+1) {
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

func (c *cursor) skip() error {
	_, err := c.value()
	return err
}

// eachElement calls read for each element of the array or object that opens next; read must consume the element.
func (c *cursor) eachElement(closing byte, read func() error) error {
	c.at++
	if c.take(closing) {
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
		if err := c.skip(); err != nil || first == 'n' {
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

// eachItem calls read for each item of an array, or for none of a null; read must consume the item.
func (c *cursor) eachItem(read func() error) error {
	if first := c.peek(); first != '[' {
		if err := c.skip(); err != nil || first == 'n' {
			return err
		}
		return errNotArray
	}
	return c.eachElement(']', read)
}

// member is a scalar to pick from an object.
type member struct {
	name string
	into *[]byte
}

// pick reads an object, of which only some scalars are wanted.
func (c *cursor) pick(wanted ...member) error {
	return c.eachMember(func(name []byte) (err error) {
		for _, m := range wanted {
			if m.name == string(name) {
				*m.into, err = c.scalar()
				return err
			}
		}
		return c.skip()
	})
}

func (c *cursor) boolean() (bool, error) {
	value, err := c.value()
	if err == nil && string(value) != "true" && string(value) != "false" && string(value) != "null" {
		err = errNotBoolean
	}
	return string(value) == "true", err
}

// integer returns zero for a scalar that is no whole number.
func (c *cursor) integer() (int, error) {
	value, err := c.scalar()
	number, _ := strconv.Atoi(string(value))
	return number, err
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
	if content := value[1 : len(value)-1]; bytes.IndexByte(content, '\\') < 0 && utf8.Valid(content) {
		return content, nil
	}
	unquoted, _ := jsontext.AppendUnquote(nil, value) // It replaces what is not valid.
	return unquoted, nil
}
