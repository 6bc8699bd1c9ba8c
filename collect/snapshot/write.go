package snapshot

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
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
	buffered := bufio.NewWriterSize(io.MultiWriter(w, sum), 64<<10)
	e := &encoder{json: jsontext.NewEncoder(buffered, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)), records: 1}
	e.texts = json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(remembering((*FieldSet).MarshalJSON)),
		json.MarshalFunc(remembering(func(p Path) ([]byte, error) { return json.Marshal(p, jsontext.AllowInvalidUTF8(true)) }))))
	e.err = json.MarshalEncode(e.json, header{formatName, FormatVersion, s.TakenAt.UTC(), s.Shard})
	for _, context := range s.Contexts {
		e.put(record{Context: context})
		for _, object := range context.Objects {
			e.put(record{Object: e.flatten(object)})
		}
	}
	err := errors.Join(e.err, buffered.Flush())
	return trailer{e.records, hex.EncodeToString(sum.Sum(nil))}, err
}

// remembering makes the text of each value once. Manifests have the same few field sets and paths.
func remembering[T comparable](marshal func(T) ([]byte, error)) func(T) ([]byte, error) {
	const mostKept = 1 << 12
	texts := map[T][]byte{}
	return func(value T) (_ []byte, err error) {
		if len(texts) == mostKept {
			clear(texts)
		}
		if texts[value] == nil {
			texts[value], err = marshal(value)
		}
		return texts[value], err
	}
}

type encoder struct {
	json    *jsontext.Encoder
	texts   json.Options
	records int
	err     error
	types   numbering[*Type]
	writers numbering[*Writer]
	pairs   numbering[pairsAddress]
	fields  numbering[*FieldSet]
}

func (e *encoder) put(r record) {
	if e.err == nil {
		e.err = json.MarshalEncode(e.json, &r, e.texts)
		e.records++
	}
}

func (e *encoder) flatten(o *Object) *objectRecord {
	var concealAs *Type
	detail := o.Detail
	if o.Is(MayHoldSecrets) {
		concealAs, detail = o.Type, concealedDetail(detail)
	}
	flat := &objectRecord{
		Namespace: o.Namespace, Name: o.Name, Created: o.Created, Flags: o.Flags &^ MayHoldSecrets, Detail: detail,
		Type:   e.types.number(e, o.Type, func() record { return record{Type: o.Type} }),
		Labels: e.numberPairs(o.Labels, concealAs), Annotations: e.numberPairs(o.Annotations, nil),
	}
	for _, entry := range o.Entries {
		writer := e.writers.number(e, entry.Writer, func() record { return record{Writer: entry.Writer} })
		fields := e.fields.number(e, entry.Fields, func() record {
			text, _ := entry.Fields.MarshalJSON() // It cannot fail.
			return record{Fields: text}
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
	return e.pairs.number(e, pairsAddress{&pairs[0], concealAs}, func() record {
		if concealAs != nil {
			return record{Pairs: concealed(concealAs.GroupKind, pairs)}
		}
		return record{Pairs: pairs}
	})
}

// numbering numbers values by content, so that the bytes do not depend on what happened to be shared in memory.
type numbering[Address comparable] struct {
	byAddress map[Address]int64
	byContent map[fingerprint]int64
}

func (n *numbering[Address]) number(e *encoder, address Address, define func() record) int64 {
	if number, found := n.byAddress[address]; found {
		return number
	}
	if n.byAddress == nil {
		n.byAddress, n.byContent = map[Address]int64{}, map[fingerprint]int64{}
	}
	definition := define()
	text, err := json.Marshal(&definition, jsontext.AllowInvalidUTF8(true))
	e.err = errors.Join(e.err, err)
	content := fingerprintOf(text)
	if n.byContent[content] == 0 {
		n.byContent[content] = int64(len(n.byContent) + 1)
		e.put(definition)
	}
	n.byAddress[address] = n.byContent[content]
	return n.byContent[content]
}

// FileChecksum returns the SHA-256 of the file that Write makes of the snapshot.
func FileChecksum(s *Snapshot) (string, error) {
	sum := sha256.New()
	err := Write(sum, s)
	return hex.EncodeToString(sum.Sum(nil)), err
}
