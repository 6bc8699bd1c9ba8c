package history

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Begin returns an empty history to follow this one.
func (p *Past) Begin() *model.History {
	if p.all.Packed == nil {
		return new(model.History)
	}
	return &model.History{Packed: map[string][]byte{}}
}

// Add gives a history the part of one context.
func Add(h *model.History, context string, part *model.History) {
	if h.Packed == nil {
		Extend(h, part)
		return
	}
	Extend(part, unpack(h.Packed[context]))
	if len(part.Sightings)+len(part.Swings)+len(part.Declarations) > 0 {
		var packed bytes.Buffer
		writer := s2.NewWriter(&packed, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10))
		_ = errors.Join(json.MarshalWrite(writer, part, jsontext.AllowInvalidUTF8(true)), writer.Close()) // Its types all encode.
		h.Packed[context] = bytes.Clone(packed.Bytes())
	}
}

// unpack returns an empty part for no bytes. The file that holds a history has a checksum, so others are what Add made.
func unpack(packed []byte) *model.History {
	part := new(model.History)
	_ = json.UnmarshalRead(s2.NewReader(bytes.NewReader(packed)), part)
	return part
}

// of returns all that is known of a context.
func (p *Past) of(context string) model.History {
	part := unpack(p.all.Packed[context])
	if plain := p.byContext[context]; plain != nil {
		Extend(part, plain)
	}
	return *part
}
