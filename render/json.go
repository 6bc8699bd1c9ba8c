package render

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/render/internal/columns"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

var jsonFormat = FormatInfo{
	Format: JSON, Extensions: []string{".json"}, Archived: true, Previews: true, ShowsChecksum: true,
	write: writeJSON, writeRegister: writeJSONRegister,
}

const schemaVersion = 1

type jsonReport struct {
	SchemaVersion int                 `json:"schemaVersion"`
	TakenAt       time.Time           `json:"takenAt"`
	Version       string              `json:"version,omitempty"`
	Checksum      string              `json:"snapshotChecksum,omitempty"`
	Notice        string              `json:"notice,omitempty"`
	Scope         string              `json:"scope,omitempty"`
	Coverage      []report.Coverage   `json:"coverage"`
	Counts        report.Counts       `json:"counts"`
	Found         *report.Counts      `json:"found,omitzero"`
	Findings      findingStream       `json:"findings"`
	Resolved      *[]*report.Finding  `json:"resolved,omitzero"`
	Waivers       []report.WaiverUse  `json:"waivers,omitempty"`
	Managers      []report.ManagerUse `json:"managers,omitempty"`
	Trend         []report.TrendPoint `json:"trend,omitempty"`
}

// findingStream writes findings as they come, since a large report never holds them all.
type findingStream iter.Seq[*report.Finding]

func (findings findingStream) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for finding := range findings {
		if err := json.MarshalEncode(encoder, finding); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

func writeJSON(out *bufio.Writer, r *report.Report, _ Options) error {
	document := jsonReport{
		SchemaVersion: schemaVersion, TakenAt: r.TakenAt, Version: r.Version, Checksum: r.Checksum, Notice: r.Notice, Scope: r.Scope,
		Coverage: r.Coverage, Counts: r.Counts, Findings: findingStream(columns.Borrowed(r.Findings)), Waivers: r.Waivers, Managers: r.Managers,
	}
	if summary.IsFiltered(r) {
		document.Found = &r.Found
	}
	if r.Compared {
		document.Resolved = &r.Resolved
	}
	if r.History != nil {
		document.Trend = r.History.Trend
	}
	return encodeJSON(out, document)
}

func writeJSONRegister(out *bufio.Writer, r *report.Register, _ Options) error {
	return encodeJSON(out, struct {
		SchemaVersion int                       `json:"schemaVersion"`
		Since         time.Time                 `json:"since"`
		Until         time.Time                 `json:"until"`
		Version       string                    `json:"version,omitempty"`
		Notice        string                    `json:"notice,omitempty"`
		Scope         string                    `json:"scope,omitempty"`
		Coverage      []report.RegisterCoverage `json:"coverage"`
		Changes       []*report.Row             `json:"changes"`
	}{schemaVersion, r.Since, r.Until, r.Version, r.Notice, r.Scope, r.Coverage, r.Changes})
}

func encodeJSON[T any](out io.Writer, document T) error {
	return json.MarshalEncode(jsontext.NewEncoder(terminalSafe{out}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true)), &document)
}

// terminalSafe escapes the characters that JSON allows as they are but that act on a terminal or reorder text.
// The encoder writes whole tokens, so no character is split between calls.
type terminalSafe struct{ io.Writer }

func actsOnTerminal(r rune) bool {
	return unicode.IsControl(r) && r > ' ' || unicode.Is(unicode.Bidi_Control, r)
}

func (w terminalSafe) Write(text []byte) (int, error) {
	// Nearly all text has neither of the bytes that those characters begin with.
	if bytes.IndexByte(text, 0xc2) < 0 && bytes.IndexByte(text, 0xe2) < 0 {
		return w.Writer.Write(text)
	}
	safe := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if actsOnTerminal(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := w.Writer.Write(safe)
	return len(text), err
}
