package history

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// pack makes a part of a context's history. Parts may be joined.
func pack(part *model.ClusterHistory) []byte {
	var packed bytes.Buffer
	writer := s2.NewWriter(&packed, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10))
	_ = errors.Join(json.MarshalWrite(writer, part, jsontext.AllowInvalidUTF8(true)), writer.Close()) // Its types all encode.
	return bytes.Clone(packed.Bytes())
}

// of returns a copy of all that is known of a context.
func (p *Past) of(context string) (part model.ClusterHistory) {
	// The file that holds a history has a checksum, so these bytes are none or what pack made.
	for parts := jsontext.NewDecoder(s2.NewReader(bytes.NewReader(p.last.Packed[context]))); ; {
		var more model.ClusterHistory
		if json.UnmarshalDecode(parts, &more) != nil {
			break
		}
		extend(&part, &more)
	}
	if plain := p.unpacked[context]; plain != nil {
		extend(&part, plain)
	}
	if p.last.Findings[context] == nil {
		shedValues(part.Sightings)
	}
	return part
}

// shedValues takes the hashes of values from a part of an older format, in which a value may have been a secret.
func shedValues(sightings []model.Sighting) {
	for i, s := range sightings {
		if s.State == nil {
			continue
		}
		state := *s.State
		state.Marks = slices.Clone(state.Marks)
		for at := range state.Marks {
			state.Marks[at] &^= math.MaxUint32
		}
		sightings[i].State = &state
	}
}

func extend(h, more *model.ClusterHistory) {
	h.Sightings = append(h.Sightings, more.Sightings...)
	h.Swings = append(h.Swings, more.Swings...)
	h.Declarations = append(h.Declarations, more.Declarations...)
}

// byContext sorts the items of a history of format 1.
func byContext(all *model.ClusterHistory) map[string]*model.ClusterHistory {
	parts := map[string]*model.ClusterHistory{}
	of := func(context string) *model.ClusterHistory {
		if parts[context] == nil {
			parts[context] = &model.ClusterHistory{}
		}
		return parts[context]
	}
	for _, s := range all.Sightings {
		of(s.Context).Sightings = append(of(s.Context).Sightings, s)
	}
	for _, s := range all.Swings {
		of(s.Context).Swings = append(of(s.Context).Swings, s)
	}
	for _, d := range all.Declarations {
		of(d.Context).Declarations = append(of(d.Context).Declarations, d)
	}
	return parts
}
