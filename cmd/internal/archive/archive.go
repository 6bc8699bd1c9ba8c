// Package archive stores each run under its time. A run counts only once its manifest is written, which comes last,
// so no lock is needed: a run that is killed, or overlaps another, leaves every earlier one as it was.
package archive

import (
	"regexp"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// The names in a run's folder.
const (
	ManifestFile = "run.json"
	SnapshotFile = "audit.snapshot"
	// ReportStem begins the name of every report.
	ReportStem   = "report"
	CarriedFile  = "carried.snapshot"
	HistoryFile  = "history.json.gz"
	RegisterFile = "register.jsonl.gz"
	// ConfigFile is a copy of the run's configuration.
	ConfigFile = "config.yaml"

	latestFolder  = "latest"
	formatVersion = 3
	idLayout      = "20060102T150405.000000Z"
)

// Stamp is a time as it begins a run's id. Names that begin with one sort by it.
func Stamp(at time.Time) string { return at.UTC().Format(idLayout) }

// runID is a time and a few random letters, which keep apart two runs that start together.
var runID = regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z-[a-z2-7]{4}$`)

// IsRunFolder reports whether a folder has the name of a run, or of the copy of the newest.
func IsRunFolder(name string) bool { return name == latestFolder || runID.MatchString(name) }

// TimeOf returns when the run with that id began.
func TimeOf(id string) time.Time {
	at, _ := time.Parse(idLayout, id[:len(idLayout)]) // An impossible date is older than any run.
	return at
}

// Archive is a store of runs.
type Archive struct{ store.Store }
