package model

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Ledger is the evidence behind a register, which each archived run takes over from the last and adds to.
// The zero value is empty. Its text is part of the archive's format: a JSON line for each context.
type Ledger struct {
	pages map[string]packedPage
}

// packedPage is a context's line, compressed, and whether each run that it names is lost.
type packedPage struct {
	text   []byte
	isLost map[string]bool
}

// pageFormat is that of the archive in which a page's lines last changed their meaning. Before it, a value may have been a secret.
const pageFormat = 3

// Page is the part of a ledger about one context.
type Page struct {
	Format  int    `json:"format,omitzero"`
	Context string `json:"context"`
	// Label is the name that the latest run showed, and FormerNames are those that the context had before it was renamed.
	Label       string                `json:"label"`
	FormerNames []string              `json:"formerNames,omitempty"`
	Readings    []Reading             `json:"readings,omitempty"`
	Hours       []snapshot.LoggedHour `json:"hours,omitempty"`
	Seen        []*SeenChange         `json:"seen,omitempty"`
	// Writes are ordered as snapshot.LoggedWrite.Compare orders them.
	Writes []*KeptWrite `json:"writes,omitempty"`
	// Flawed are the logs with records that could not be read, and LogGaps the times of which a log may lack writes.
	Flawed  []FlawedLog       `json:"flawed,omitempty"`
	LogGaps []snapshot.LogGap `json:"logGaps,omitempty"`
}

// FlawedLog counts the records of a log that were no audit events.
type FlawedLog struct {
	Period     `json:",inline"`
	Unreadable int `json:"unreadable"`
}

// SeenChange is a change that a run saw. Its Row lacks what only the logs tell.
type SeenChange struct {
	Row   `json:",inline"`
	Group string `json:"group,omitempty"`
	// Writer is that of its entry, and is nil for a removal or a deletion. Written is the entry's latest time.
	Writer  *snapshot.Writer `json:"writer,omitzero"`
	Written snapshot.Time    `json:"written,omitzero"`
	// LastRun is when an applier last ran before the reading. It is kept for a removal or a deletion.
	LastRun snapshot.Time `json:"lastRun,omitzero"`
	// From and To bound when it was made. From is zero if there was no earlier reading, and nothing else bounds it.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to"`
	// Undated is set if no entry gives its time, and Unbounded if it may be older than any log.
	Undated   bool `json:"undated,omitzero"`
	Unbounded bool `json:"unbounded,omitzero"`
	// Held are its fields that are still there. Undeclared is set if the applier declared none of them.
	Held       []snapshot.Path `json:"held,omitempty"`
	Undeclared bool            `json:"undeclared,omitzero"`
}

// Ref returns the identity of the change's object.
func (c *SeenChange) Ref() snapshot.Ref {
	return snapshot.Ref{GroupKind: snapshot.GroupKind{Group: c.Group, Kind: c.Object.Kind}, Namespace: c.Object.Namespace, Name: c.Object.Name}
}

// KeptWrite is a logged write, with what the reading after it showed.
type KeptWrite struct {
	snapshot.LoggedWrite `json:",inline"`
	// LeftOut is why it makes no row of its own.
	LeftOut    string    `json:"leftOut,omitempty"`
	APIVersion string    `json:"apiVersion,omitempty"`
	Team       string    `json:"team,omitempty"`
	Applier    *Applier  `json:"applier,omitzero"`
	Waiver     *Waiver   `json:"waiver,omitzero"`
	Status     Status    `json:"status,omitempty"`
	ClosedBy   string    `json:"closedBy,omitempty"`
	ClosedAt   time.Time `json:"closedAt,omitzero"`
}

// LedgerContexts returns the names of the ledger's contexts, in order.
func LedgerContexts(l *Ledger) []string { return slices.Sorted(maps.Keys(l.pages)) }

// HasPage reports whether the ledger, which may be nil, has a context.
func HasPage(l *Ledger, context string) bool { return l != nil && l.pages[context].text != nil }

// CopyLedger returns a ledger that can be changed without changing this one.
func CopyLedger(l *Ledger) *Ledger { return &Ledger{maps.Clone(l.pages)} }

// unpacked starts no goroutine, and so needs no closing.
func unpacked(packed []byte) io.Reader {
	reader, _ := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1)) // The options are valid.
	return reader
}

// PageOf returns a copy of a context's page, which is empty for a new one.
func PageOf(l *Ledger, context string) *Page {
	page := &Page{Context: context}
	if HasPage(l, context) {
		_ = json.UnmarshalRead(unpacked(l.pages[context].text), page) // PutPage made it.
	}
	return page
}

// PutPage stores a page, unless it is empty.
func PutPage(l *Ledger, page *Page) {
	if len(page.Readings)+len(page.Hours)+len(page.Seen)+len(page.Writes)+len(page.LogGaps) == 0 {
		return
	}
	page.Format = pageFormat
	var packed bytes.Buffer
	writer, _ := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(1<<20)) // The options are valid.
	_ = errors.Join(json.MarshalWrite(writer, page, jsontext.AllowInvalidUTF8(true)), writer.Close()) // Its types all encode.
	if l.pages == nil {
		l.pages = map[string]packedPage{}
	}
	l.pages[page.Context] = packedPage{bytes.Clone(packed.Bytes()), page.lostRuns()}
}

// lostRuns has each run of which the page has a reading.
func (p *Page) lostRuns() map[string]bool {
	isLost := make(map[string]bool, len(p.Readings))
	for _, reading := range p.Readings {
		isLost[reading.Run] = reading.Lost
	}
	return isLost
}

// Write writes the ledger's text.
func (l *Ledger) Write(w io.Writer) error {
	for _, context := range LedgerContexts(l) {
		if _, err := io.Copy(w, io.MultiReader(unpacked(l.pages[context].text), strings.NewReader("\n"))); err != nil {
			return err
		}
	}
	return nil
}

// ReadLedger reads what Write wrote.
func ReadLedger(r io.Reader) (*Ledger, error) {
	l, lines := new(Ledger), jsontext.NewDecoder(r)
	for {
		page := new(Page)
		switch err := json.UnmarshalDecode(lines, page); {
		case errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return l, nil
		case err != nil || slices.Contains(page.Seen, nil) || slices.Contains(page.Writes, nil):
			return nil, errors.New("it is not a whole register")
		case page.Format < pageFormat:
			for _, change := range page.Seen {
				change.Values = slices.DeleteFunc(change.Values, mayBeSecret)
			}
		}
		PutPage(l, page)
	}
}

func mayBeSecret(v Value) bool {
	field, err := snapshot.ParsePath(v.Field)
	return err != nil || !snapshot.IsAlwaysShown(field, v.Declared) || !snapshot.IsAlwaysShown(field, v.Live)
}

// Kept returns a test of whether a context's page has a logged write.
func (l *Ledger) Kept(context string) func(snapshot.LoggedWrite) bool {
	writes := PageOf(l, context).Writes
	return func(write snapshot.LoggedWrite) bool {
		_, found := slices.BinarySearchFunc(writes, write, (*KeptWrite).Compare)
		return found
	}
}
