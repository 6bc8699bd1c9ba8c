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
	// packed holds each context's line, compressed.
	packed map[string][]byte
}

// Page is the part of a ledger about one context.
type Page struct {
	Context string `json:"context"`
	// Label is the name that the latest run showed.
	Label    string                `json:"label"`
	Readings []Reading             `json:"readings,omitempty"`
	Hours    []snapshot.LoggedHour `json:"hours,omitempty"`
	Seen     []*SeenChange         `json:"seen,omitempty"`
	// Writes are ordered as snapshot.LoggedWrite.Compare orders them.
	Writes []*KeptWrite `json:"writes,omitempty"`
	// Flawed are the logs with records that could not be read.
	Flawed []FlawedLog `json:"flawed,omitempty"`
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
func LedgerContexts(l *Ledger) []string { return slices.Sorted(maps.Keys(l.packed)) }

// CopyLedger returns a ledger that can be changed without changing this one.
func CopyLedger(l *Ledger) *Ledger { return &Ledger{maps.Clone(l.packed)} }

// unpacked starts no goroutine, and so needs no closing.
func unpacked(packed []byte) io.Reader {
	reader, _ := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1)) // The options are valid.
	return reader
}

// PageOf returns a copy of a context's page, which is empty for a new one.
func PageOf(l *Ledger, context string) *Page {
	page := &Page{Context: context}
	if packed := l.packed[context]; packed != nil {
		_ = json.UnmarshalRead(unpacked(packed), page) // PutPage made it, or ReadLedger has tried it.
	}
	return page
}

// PutPage stores a page in place of the one of that former name.
func PutPage(l *Ledger, formerName string, page *Page) {
	var packed bytes.Buffer
	writer, _ := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(1<<20)) // The options are valid.
	_ = errors.Join(json.MarshalWrite(writer, page, jsontext.AllowInvalidUTF8(true)), writer.Close()) // Its types all encode.
	if l.packed == nil {
		l.packed = map[string][]byte{}
	}
	delete(l.packed, formerName)
	if len(page.Readings)+len(page.Hours)+len(page.Seen)+len(page.Writes) > 0 {
		l.packed[page.Context] = bytes.Clone(packed.Bytes())
	}
}

// Write writes the ledger's text.
func (l *Ledger) Write(w io.Writer) error {
	for _, context := range LedgerContexts(l) {
		if _, err := io.Copy(w, io.MultiReader(unpacked(l.packed[context]), strings.NewReader("\n"))); err != nil {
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
		}
		PutPage(l, page.Context, page)
	}
}
