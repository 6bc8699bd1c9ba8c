package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/internal/recent"
)

// Write stores the snapshot as one zstd stream. Equal snapshots give equal bytes.
func Write(w io.Writer, s *Snapshot) error {
	compressed, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	end, err := writeRecords(compressed, s)
	if err == nil {
		err = json.MarshalEncode(jsontext.NewEncoder(compressed), record{Trailer: &end})
	}
	return errors.Join(err, compressed.Close())
}

func writeRecords(w io.Writer, s *Snapshot) (trailer, error) {
	sum := sha256.New()
	e := &encoder{out: bufio.NewWriterSize(io.MultiWriter(w, sum), 64<<10)}
	// Manifests have the same few field sets.
	var sets recent.Results[*FieldSet, []byte]
	e.options = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
		json.WithMarshalers(json.MarshalFunc(func(set *FieldSet) ([]byte, error) {
			return sets.Of(set, func(set *FieldSet) []byte { return set.appendJSON(nil) }), nil
		})))
	e.err = json.MarshalWrite(&e.line, header{formatName, FormatVersion, s.TakenAt.UTC(), s.Shard})
	e.put(append(e.line.Bytes(), '\n'))
	for _, context := range s.Contexts {
		e.put(e.lineOf(record{Context: context}))
		for _, object := range context.Objects {
			e.put(e.lineOf(record{Object: e.flatten(object)}))
		}
	}
	err := errors.Join(e.err, e.out.Flush())
	return trailer{e.records, hex.EncodeToString(sum.Sum(nil))}, err
}

type encoder struct {
	out     *bufio.Writer
	records int
	err     error
	types   numbering[*Type]
	writers numbering[*Writer]
	pairs   numbering[pairsAddress]
	fields  numbering[*FieldSet]
	options json.Options
	// These are filled anew for each line, and keep their buffers.
	line   bytes.Buffer
	record record
	flat   objectRecord
}

// lineOf returns text that is valid until the next line is made.
func (e *encoder) lineOf(r record) []byte {
	e.record = r
	e.line.Reset()
	e.err = cmp.Or(e.err, json.MarshalWrite(&e.line, &e.record, e.options))
	return append(e.line.Bytes(), '\n')
}

func (e *encoder) put(line []byte) {
	_, _ = e.out.Write(line) // Flush reports the first error.
	e.records++
}

func (e *encoder) flatten(o *Object) *objectRecord {
	var concealAs *Type
	detail := o.Detail
	if o.Is(MayHoldSecrets) {
		concealAs, detail = o.Type, concealedDetail(detail)
	}
	flat := &e.flat
	*flat = objectRecord{
		Namespace: o.Namespace, Name: o.Name, Created: o.Created, Flags: o.Flags &^ MayHoldSecrets, Detail: detail, Entries: flat.Entries[:0],
		Type:   e.types.number(e, o.Type, func() []byte { return e.lineOf(record{Type: o.Type}) }),
		Labels: e.numberPairs(o.Labels, concealAs), Annotations: e.numberPairs(o.Annotations, nil),
	}
	for _, entry := range o.Entries {
		writer := e.writers.number(e, entry.Writer, func() []byte { return e.lineOf(record{Writer: entry.Writer}) })
		fields := e.fields.number(e, entry.Fields, func() []byte {
			return append(entry.Fields.appendJSON(append(e.line.AvailableBuffer(), `{"fields":`...)), "}\n"...)
		})
		flat.Entries = append(flat.Entries, [3]int64{writer, int64(entry.Time), fields})
	}
	return flat
}

type pairsAddress struct {
	first     *Pair
	concealAs *Type
}

// numberPairs takes a type if they are the labels of an object that may hold secrets.
func (e *encoder) numberPairs(pairs Pairs, concealAs *Type) int64 {
	if len(pairs) == 0 {
		return 0
	}
	return e.pairs.number(e, pairsAddress{&pairs[0], concealAs}, func() []byte {
		if concealAs != nil {
			return e.lineOf(record{Pairs: concealed(concealAs.GroupKind, pairs)})
		}
		return e.lineOf(record{Pairs: pairs})
	})
}

// numbering numbers values by content, so that the bytes do not depend on what happened to be shared in memory.
type numbering[Address comparable] struct {
	byAddress map[Address]int64
	byContent map[fingerprint]int64
}

func (n *numbering[Address]) number(e *encoder, address Address, define func() []byte) int64 {
	if number, found := n.byAddress[address]; found {
		return number
	}
	if n.byAddress == nil {
		n.byAddress, n.byContent = map[Address]int64{}, map[fingerprint]int64{}
	}
	definition := define()
	content := fingerprintOf(definition)
	number := n.byContent[content]
	if number == 0 {
		number = int64(len(n.byContent) + 1)
		n.byContent[content] = number
		e.put(definition)
	}
	n.byAddress[address] = number
	return number
}

// FileChecksum returns the SHA-256 of the file that Write makes of the snapshot.
func FileChecksum(s *Snapshot) (string, error) {
	sum := sha256.New()
	err := Write(sum, s)
	return hex.EncodeToString(sum.Sum(nil)), err
}
