package tables

import (
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/summary"
	"github.com/fluxaudit/fluxaudit/report"
)

type reportData struct {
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
type findingStream iter.Seq[report.Finding]

func (findings findingStream) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	var current report.Finding // At one address, a million of them leave no garbage.
	for current = range findings {
		if err := json.MarshalEncode(encoder, &current); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

func dataOfReport(r *report.Report) *reportData {
	data := &reportData{
		SchemaVersion: safetext.SchemaVersion, TakenAt: r.TakenAt, Version: r.Version, Checksum: r.Checksum, Notice: r.Notice, Scope: r.Scope,
		Coverage: r.Coverage, Counts: r.Counts, Findings: findingStream(r.Findings), Waivers: r.Waivers, Managers: r.Managers, Trend: trendOf(r),
	}
	if summary.IsFiltered(r) {
		data.Found = &r.Found
	}
	if r.Compared {
		data.Resolved = &r.Resolved
	}
	return data
}

type registerData struct {
	SchemaVersion int                       `json:"schemaVersion"`
	Since         time.Time                 `json:"since"`
	Until         time.Time                 `json:"until"`
	Version       string                    `json:"version,omitempty"`
	Notice        string                    `json:"notice,omitempty"`
	Scope         string                    `json:"scope,omitempty"`
	Coverage      []report.RegisterCoverage `json:"coverage"`
	Changes       []*report.Row             `json:"changes"`
}

func dataOfRegister(r *report.Register) *registerData {
	return &registerData{safetext.SchemaVersion, r.Since, r.Until, r.Version, r.Notice, r.Scope, r.Coverage, r.Changes}
}
