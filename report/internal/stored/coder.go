package stored

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Coder writes values one after another, or reads them, so that one function gives a type's layout for both.
// What lies past the end of a text reads as zero, so a text may gain fields at its end. BenchmarkCoder sets it beside JSON.
type Coder struct {
	text      []byte
	isReading bool
}

// Reading returns a coder that reads a text.
func Reading(text []byte) *Coder { return &Coder{text, true} }

// Number is a varint.
func Number[N ~int | ~int64 | ~uint16 | ~uint64](c *Coder, n *N) {
	if !c.isReading {
		c.text = binary.AppendUvarint(c.text, uint64(*n))
		return
	}
	value, size := binary.Uvarint(c.text)
	if size <= 0 {
		size = len(c.text)
	}
	*n, c.text = N(value), c.text[size:]
}

// length reads as no more than there are bytes left.
func (c *Coder) length(length int) int {
	n := uint64(length)
	Number(c, &n)
	if c.isReading {
		return int(min(n, uint64(len(c.text))))
	}
	return length
}

// bytesOf reads as a part of the text.
func bytesOf(c *Coder, value *[]byte) {
	length := c.length(len(*value))
	if c.isReading {
		*value, c.text = c.text[:length:length], c.text[length:]
	} else {
		c.text = append(c.text, *value...)
	}
}

// String is its length and its bytes. One that already has the value is not made again.
func String[S ~string](c *Coder, value *S) {
	if !c.isReading {
		c.text = append(binary.AppendUvarint(c.text, uint64(len(*value))), *value...)
		return
	}
	var text []byte
	bytesOf(c, &text)
	if string(*value) != string(text) {
		*value = S(text)
	}
}

// Strings are each a String.
func (c *Coder) Strings(values ...*string) {
	for _, value := range values {
		String(c, value)
	}
}

// Bool is the Number 0 or 1.
func (c *Coder) Bool(value *bool) {
	n := 0
	if *value {
		n = 1
	}
	Number(c, &n)
	if c.isReading {
		*value = n != 0
	}
}

// Time is the seconds and nanoseconds since the zero time. It reads in UTC.
func (c *Coder) Time(at *time.Time) {
	zero := time.Time{}.Unix()
	seconds, nanoseconds := at.Unix()-zero, int64(at.Nanosecond())
	Number(c, &seconds)
	Number(c, &nanoseconds)
	if c.isReading {
		*at = time.Unix(seconds+zero, nanoseconds).UTC()
	}
}

// Path is a String.
func Path(c *Coder, path *snapshot.Path) {
	var text []byte
	if c.isReading {
		bytesOf(c, &text)
		_ = path.UnmarshalText(text) // It is what String made.
	} else {
		String(c, new(path.String()))
	}
}

// List is a count and the items. It reads into the room that the list has.
func List[T any](c *Coder, items *[]T, each func(*Coder, *T)) {
	count := c.length(len(*items))
	if c.isReading {
		*items = slices.Grow((*items)[:0], count)[:count]
		clear(*items)
	}
	for i := range *items {
		each(c, &(*items)[i])
	}
}

// Optional is a Bool and, if that is set, the value.
func Optional[T any](c *Coder, value **T, each func(*Coder, *T)) {
	isSet := *value != nil
	c.Bool(&isSet)
	if c.isReading && isSet {
		*value = new(T)
	}
	if isSet {
		each(c, *value)
	}
}
