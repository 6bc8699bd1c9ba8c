package snapshot

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/input"
)

const longestRecord = 256 << 20

var newline = []byte{'\n'}

var errCutOff = errors.New("the snapshot is cut off: it ends before its trailer")

// Read loads a snapshot, compressed with zstd or gzip or not at all. It returns the whole snapshot or an error.
// Of an earlier format it leaves out the values that may be secret.
// Snapshots that are read into one Pool share what they have in common.
func Read(r io.Reader, pool *Pool) (*Snapshot, error) {
	plain, err := input.Open(r)
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	lines := bufio.NewScanner(plain)
	lines.Buffer(make([]byte, 64<<10), longestRecord)
	d := &decoder{pool: pool}
	d.sharing = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.UnmarshalFunc(d.readFields)))
	err = d.readAll(lines)
	if lines.Err() != nil {
		err = lines.Err()
	}
	if err != nil {
		return nil, err
	}
	return &d.snapshot, nil
}

type decoder struct {
	pool     *Pool
	snapshot Snapshot
	version  int
	types    []*Type
	writers  []*Writer
	pairs    []Pairs
	fields   []*FieldSet
	// sharing parses each distinct field set of the manifests once.
	sharing json.Options
	// record and flat are filled anew from each line, and keep their buffers.
	record record
	flat   objectRecord
}

func (d *decoder) parse(line []byte) (*record, error) {
	d.record = record{Pairs: d.record.Pairs[:0], Fields: d.record.Fields[:0]}
	if bytes.HasPrefix(line, []byte(`{"object":`)) {
		d.flat, d.record.Object = objectRecord{Entries: d.flat.Entries[:0]}, &d.flat
	}
	return &d.record, json.Unmarshal(line, &d.record, d.sharing)
}

func (d *decoder) readFields(text []byte, set **FieldSet) (err error) {
	if jsontext.Value(text).Kind() != 'n' {
		*set, err = d.pool.Fields(text)
	}
	return err
}

func (d *decoder) readAll(lines *bufio.Scanner) error {
	sum := sha256.New()
	for count := 0; lines.Scan(); count++ {
		var r *record
		var err error
		if count == 0 {
			if err := d.readHeader(lines.Bytes()); err != nil {
				return err
			}
		} else if r, err = d.parse(lines.Bytes()); err == nil {
			err = d.add(r)
		} else if !errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("it is not a valid record") // The library's error would quote it.
		}
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutOff
		case err != nil:
			return fmt.Errorf("the snapshot is damaged: record %d: %w", count+1, err)
		case count == 0 || r.Trailer == nil:
			sum.Write(lines.Bytes())
			sum.Write(newline)
		case *r.Trailer != trailer{count, hex.EncodeToString(sum.Sum(nil))}:
			return errors.New("the snapshot is damaged: its checksum does not match")
		case lines.Scan():
			return errors.New("the snapshot has data after its trailer; pass each snapshot as a file of its own")
		default:
			return nil
		}
	}
	return errCutOff
}

func (d *decoder) readHeader(line []byte) error {
	var h header
	switch {
	case !bytes.HasPrefix(line, []byte(Magic)):
		return errors.New("not a fluxaudit snapshot")
	case json.Unmarshal(line, &h) != nil:
		return errCutOff
	case h.Version < 1 || h.Version > FormatVersion:
		return fmt.Errorf("the snapshot has format version %d, and this fluxaudit reads up to %d: upgrade fluxaudit", h.Version, FormatVersion)
	case h.Shard != nil && (h.Shard.Index < 0 || h.Shard.Index >= h.Shard.Count):
		return errors.New("the snapshot is damaged: its shard is out of range")
	}
	d.snapshot.TakenAt, d.snapshot.Shard, d.version = h.TakenAt, h.Shard, h.Version
	return nil
}

func (d *decoder) add(r *record) error {
	switch {
	case r.Context != nil:
		d.snapshot.Contexts = append(d.snapshot.Contexts, r.Context)
	case r.Type != nil:
		d.types = append(d.types, d.pool.Type(*r.Type))
	case r.Writer != nil:
		d.writers = append(d.writers, d.pool.Writer(*r.Writer))
	case len(r.Pairs) > 0:
		d.pairs = append(d.pairs, d.pool.Pairs(r.Pairs))
	case len(r.Fields) > 0:
		set, err := d.pool.Fields(r.Fields)
		d.fields = append(d.fields, set)
		return err
	case r.Object != nil:
		return d.addObject(r.Object)
	}
	return nil
}

func (d *decoder) addObject(flat *objectRecord) error {
	sound := len(d.snapshot.Contexts) > 0
	object := &Object{
		Namespace: d.pool.String(flat.Namespace), Name: flat.Name, Created: flat.Created, Flags: flat.Flags, Detail: flat.Detail,
		Type: numbered(d.types, flat.Type, &sound),
	}
	if flat.Labels != 0 {
		object.Labels = numbered(d.pairs, flat.Labels, &sound)
	}
	if flat.Annotations != 0 {
		object.Annotations = numbered(d.pairs, flat.Annotations, &sound)
	}
	if len(flat.Entries) > 0 {
		object.Entries = make([]Entry, len(flat.Entries))
	}
	for i, entry := range flat.Entries {
		object.Entries[i] = Entry{numbered(d.writers, entry[0], &sound), Time(entry[1]), numbered(d.fields, entry[2], &sound)}
	}
	for _, by := range object.Details().Attributions {
		sound = sound && by.Entry >= 0 && by.Entry < len(object.Entries)
	}
	if !sound {
		return errors.New("an object refers to a record that is not there")
	}
	context := d.snapshot.Contexts[len(d.snapshot.Contexts)-1]
	if n := len(context.Objects); n > 0 && compareObjects(context.Objects[n-1], object) >= 0 {
		return errors.New("objects are out of order")
	}
	if d.version < secrecyVersion {
		distrust(object)
	}
	context.Objects = append(context.Objects, object)
	return nil
}

func numbered[T any](table []T, number int64, sound *bool) (value T) {
	if number < 1 || number > int64(len(table)) {
		*sound = false
		return value
	}
	return table[number-1]
}
