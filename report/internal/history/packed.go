package history

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"

	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// pack makes a part of a context's history. Parts may be joined.
func pack(part *stored.ClusterHistory) []byte {
	var packed bytes.Buffer
	writer, _ := packers.Get().(*s2.Writer)
	defer packers.Put(writer)
	writer.Reset(&packed)
	_ = errors.Join(json.MarshalWrite(writer, part, unchecked), writer.Close()) // Its types all encode.
	return bytes.Clone(packed.Bytes())
}

var (
	packers   = sync.Pool{New: func() any { return s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10)) }}
	unchecked = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

// of returns a copy of all that is known of a context.
func (p *Past) of(context string) (part stored.ClusterHistory) {
	// The file that holds a history has a checksum, so these bytes are none or what pack made.
	var all []stored.ClusterHistory
	for parts := jsontext.NewDecoder(s2.NewReader(p.last.Packed[context].Reader()), unchecked); ; {
		var more stored.ClusterHistory
		if json.UnmarshalDecode(parts, &more) != nil {
			break
		}
		all = append(all, more)
	}
	if plain := p.unpacked[context]; plain != nil {
		all = append(all, *plain)
	}
	part = joined(all)
	if p.last.Findings[context] == nil {
		shedValues(part.Records)
	}
	return part
}

// shedValues takes the hashes of values from a part of an older format, in which a value may have been a secret.
func shedValues(records []stored.FindingRecord) {
	for i, s := range records {
		if s.State == nil {
			continue
		}
		state := *s.State
		state.FieldHashes = slices.Clone(state.FieldHashes)
		for at := range state.FieldHashes {
			state.FieldHashes[at] &^= math.MaxUint32
		}
		records[i].State = &state
	}
}

func joined(parts []stored.ClusterHistory) stored.ClusterHistory {
	var records [][]stored.FindingRecord
	var changes [][]stored.OwnerChange
	var declarations [][]stored.Declaration
	for _, part := range parts {
		records, changes, declarations = append(records, part.Records), append(changes, part.OwnerChanges), append(declarations, part.Declarations)
	}
	return stored.ClusterHistory{
		Records: slices.Concat(records...), OwnerChanges: slices.Concat(changes...), Declarations: slices.Concat(declarations...),
	}
}

// byContext sorts the items of a history of format 1.
func byContext(all *stored.ClusterHistory) map[string]*stored.ClusterHistory {
	parts := map[string]*stored.ClusterHistory{}
	of := func(context string) *stored.ClusterHistory {
		if parts[context] == nil {
			parts[context] = &stored.ClusterHistory{}
		}
		return parts[context]
	}
	for _, s := range all.Records {
		of(s.Context).Records = append(of(s.Context).Records, s)
	}
	for _, s := range all.OwnerChanges {
		of(s.Context).OwnerChanges = append(of(s.Context).OwnerChanges, s)
	}
	for _, d := range all.Declarations {
		of(d.Context).Declarations = append(of(d.Context).Declarations, d)
	}
	return parts
}
