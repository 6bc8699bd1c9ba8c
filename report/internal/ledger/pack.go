package ledger

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// packedCluster is a context's register, compressed, and whether each run that it names is lost.
type packedCluster struct {
	// rest is its JSON without the changes.
	rest    []byte
	changes stored.Parts
	isLost  map[string]bool
}

// PackedClusterOf returns a copy of a context's register, which is empty for a new one. Its changes stay in Packed.
func PackedClusterOf(l *Ledger, context string) *ClusterRegister {
	kept := &ClusterRegister{Context: context}
	if HasCluster(l, context) {
		_ = json.Unmarshal(stored.Decompress(nil, l.clusters[context].rest), kept, unchecked) // PutCluster made it.
		kept.Packed = l.clusters[context].changes
	}
	return kept
}

// ClusterOf is PackedClusterOf, with the changes in Seen.
func ClusterOf(l *Ledger, context string) *ClusterRegister {
	kept := PackedClusterOf(l, context)
	kept.unpack()
	return kept
}

var unchecked = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func changesIn(packed stored.Parts, objects stored.Range) iter.Seq2[*SeenChange, []byte] {
	return func(yield func(*SeenChange, []byte) bool) {
		for _, texts := range packed.Within(objects).Before(nil) {
			for _, text := range texts {
				change := new(SeenChange)
				_ = json.Unmarshal(text, change, unchecked) // ReadLedger has checked it.
				if !yield(change, text) {
					return
				}
			}
		}
	}
}

func (p *ClusterRegister) unpack() {
	for change := range changesIn(p.Packed, stored.Range{}) {
		p.Seen = append(p.Seen, change)
	}
	p.Packed = nil
}

// progress tells whether a later reading has altered a change. That can only close it, take fields from it, date it or approve it.
type progress struct {
	status  Status
	held    int
	written snapshot.Time
	waiver  *model.Waiver
}

func (c *SeenChange) progress() progress { return progress{c.Status, len(c.Held), c.Written, c.Waiver} }

// ToFollow returns the changes of a range of objects, for a later reading to follow. Most make no progress, and Pack keeps their text.
func ToFollow(packed stored.Parts, objects stored.Range) (changes []*SeenChange) {
	for change, text := range changesIn(packed, objects) {
		change.text, change.asInText = bytes.Clone(text), change.progress()
		changes = append(changes, change)
	}
	return changes
}

// Pack takes changes in the order of their objects.
func Pack(changes []*SeenChange) stored.Parts {
	var list changeList
	for _, change := range changes {
		if change.text != nil && change.progress() == change.asInText {
			list.buffer = append(list.buffer, change.text...)
		} else {
			_ = json.MarshalWrite(&list, change, unchecked) // Its types all encode.
		}
		list.endChange(change.Ref())
	}
	return list.finish()
}

// PutCluster stores a register, unless it is empty.
func PutCluster(l *Ledger, kept *ClusterRegister) {
	if len(kept.Readings)+len(kept.Hours)+len(kept.Seen)+len(kept.Packed)+len(kept.Writes)+len(kept.LogGaps) == 0 {
		return
	}
	rest := *kept
	rest.Format, rest.Seen = ledgerFormat, nil
	if len(kept.Seen) > 0 {
		rest.Packed = Pack(slices.SortedStableFunc(slices.Values(kept.Seen), func(a, b *SeenChange) int { return a.Ref().Compare(b.Ref()) }))
	}
	text, _ := json.Marshal(&rest, unchecked) // Its types all encode.
	if l.clusters == nil {
		l.clusters = map[string]packedCluster{}
	}
	l.clusters[kept.Context] = packedCluster{stored.Compress(text), rest.Packed, kept.lostRuns()}
}

// Write writes the ledger's text.
func (l *Ledger) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, context := range LedgerContexts(l) {
		kept, separator := l.clusters[context], ""
		// Flush reports the first error.
		_, _ = out.Write(append(bytes.TrimSuffix(stored.Decompress(nil, kept.rest), []byte("}")), `,"seen":[`...))
		for _, texts := range kept.changes.Within(stored.Range{}).Before(nil) {
			for _, text := range texts {
				_, _ = out.Write(append(append(out.AvailableBuffer(), separator...), text...))
				separator = ","
			}
		}
		_, _ = out.WriteString("]}\n")
	}
	return out.Flush()
}

// ReadLedger reads what Write wrote.
func ReadLedger(r io.Reader) (*Ledger, error) {
	l, lines := new(Ledger), jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true))
	for {
		var line struct {
			ClusterRegister `json:",inline"`
			Changes         changeList `json:"seen"`
		}
		switch err := json.UnmarshalDecode(lines, &line); {
		case errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return l, nil
		case err != nil || slices.Contains(line.Writes, nil):
			return nil, errors.New("it is not a whole register")
		}
		kept := &line.ClusterRegister
		kept.Packed = line.Changes.finish()
		if kept.Format < ledgerFormat || line.Changes.isUnordered {
			kept.unpack()
		}
		if kept.Format < ledgerFormat {
			for _, change := range kept.Seen {
				change.Values = slices.DeleteFunc(change.Values, mayBeSecret)
			}
		}
		PutCluster(l, kept)
	}
}

// changeList packs the text of one change after another.
type changeList struct {
	packer stored.Packer
	// buffer has the texts of the object, and then the text that is being written, from start.
	object      snapshot.Ref
	texts       [][]byte
	buffer      []byte
	start       int
	isUnordered bool
}

func (l *changeList) Write(text []byte) (int, error) {
	l.buffer = append(l.buffer, text...)
	return len(text), nil
}

func (l *changeList) endChange(object snapshot.Ref) {
	if order := object.Compare(l.object); order != 0 {
		l.packer.Add(l.object, l.texts)
		l.object, l.isUnordered = object, l.isUnordered || order < 0
		l.buffer, l.texts, l.start = append(l.buffer[:0], l.buffer[l.start:]...), l.texts[:0], 0
	}
	l.texts, l.start = append(l.texts, l.buffer[l.start:]), len(l.buffer)
}

func (l *changeList) finish() stored.Parts {
	l.packer.Add(l.object, l.texts)
	return l.packer.Finish()
}

// UnmarshalJSONFrom checks each change, and keeps its own text.
func (l *changeList) UnmarshalJSONFrom(list *jsontext.Decoder) error {
	if opening, err := list.ReadToken(); err != nil || opening.Kind() != '[' {
		return errors.Join(err, errors.New("a list was expected"))
	}
	for change := new(SeenChange); list.PeekKind() == '{'; *change = (SeenChange{}) {
		text, err := list.ReadValue()
		if err := errors.Join(err, json.Unmarshal(text, change, unchecked)); err != nil {
			return err
		}
		l.buffer = append(l.buffer, text...)
		l.endChange(change.Ref())
	}
	if closing, err := list.ReadToken(); err != nil || closing.Kind() != ']' {
		return errors.Join(err, errors.New("a change was expected"))
	}
	return nil
}

func mayBeSecret(v model.Value) bool {
	field, err := snapshot.ParsePath(v.Field)
	return err != nil || !snapshot.IsAlwaysShown(field, v.Declared) || !snapshot.IsAlwaysShown(field, v.Live)
}
