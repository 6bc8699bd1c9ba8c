package render

import (
	"bufio"
	"io"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/report"
)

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
		Coverage: r.Coverage, Counts: r.Counts, Findings: findingStream(borrowed(r.Findings)), Waivers: r.Waivers, Managers: r.Managers,
	}
	if r.Compared {
		document.Resolved = &r.Resolved
	}
	if r.History != nil {
		document.Trend = r.History.Trend
	}
	return encodeJSON(out, document)
}

func encodeJSON[T any](out io.Writer, document T) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)), &document)
}
