package snapshot

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// FormatVersion is the version of the files that Write produces. Read opens it and every earlier one.
const FormatVersion = 3

const (
	formatName = "fluxaudit-snapshot"
	// Magic is how the decompressed stream begins.
	Magic = `{"format":"` + formatName + `"`
)

type header struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	TakenAt time.Time `json:"takenAt"`
	Shard   *Shard    `json:"shard,omitzero"`
}

// record is one line after the header, with exactly one member set. A type, writer, pairs or fields
// record takes the next number of its own table, from 1, and objects refer to it by that number.
type record struct {
	Context *Context       `json:"context,omitzero"`
	Type    *Type          `json:"type,omitzero"`
	Writer  *Writer        `json:"writer,omitzero"`
	Pairs   Pairs          `json:"pairs,omitzero"`
	Fields  jsontext.Value `json:"fields,omitzero"`
	Object  *objectRecord  `json:"object,omitzero"`
	Trailer *trailer       `json:"trailer,omitzero"`
}

type objectRecord struct {
	Type        int64  `json:"type"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name"`
	Created     Time   `json:"created,omitzero"`
	Labels      int64  `json:"labels,omitzero"`
	Annotations int64  `json:"annotations,omitzero"`
	// Entries holds a writer, a time and a field set for each entry.
	Entries [][3]int64 `json:"entries,omitempty"`
	Flags   Flags      `json:"flags,omitzero"`
	Detail  *Detail    `json:"detail,omitzero"`
}

// trailer ends the stream. It counts and hashes every line before it.
type trailer struct {
	Records int    `json:"records"`
	SHA256  string `json:"sha256"`
}
