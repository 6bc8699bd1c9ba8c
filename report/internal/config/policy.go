package config

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Policy is a team's own judgement: what it accepts, whom it knows, and what it calls things.
type Policy struct {
	Waivers    []*model.Waiver
	Managers   []Manager
	Severities []SeverityOverride
	// Aliases maps a context's name to the one to show.
	Aliases map[string]string
	// TeamLabel is the namespace label that names the team.
	TeamLabel string
	// Expected are the contexts, by name or alias, that are a gap if the input lacks them.
	Expected []string
	// Retired are the contexts that an archive no longer expects.
	Retired []model.Pattern
	// LongestWaiver, if set, is how far ahead a waiver may expire.
	LongestWaiver time.Duration
}

// Manager adds a name to the catalogue, or corrects one.
type Manager struct {
	Name string
	// Match is exact (the default), prefix or regex.
	Match   string
	Class   string
	Product string
}

// Check reports what is wrong with the entry.
func (m Manager) Check() error {
	_, err := CatalogueRow(m)
	return err
}

// CatalogueRow converts a manager.
func CatalogueRow(m Manager) (catalogue.Manager, error) {
	row := catalogue.Manager{
		Name: m.Name, Match: cmp.Or(m.Match, "exact"), Class: catalogue.Class(m.Class), NamedBy: "explicit", Product: cmp.Or(m.Product, m.Name),
	}
	err := row.Check()
	return row, err
}

// SeverityOverride ranks a rule's findings, or those of them with one verdict. The first that fits wins.
type SeverityOverride struct {
	Rule     string
	Verdict  model.Verdict
	Severity model.Severity
}

// SeverityOf returns the severity that the policy gives a finding.
func SeverityOf(p *Policy, f *model.Finding) model.Severity {
	general := f.Severity
	for _, override := range slices.Backward(p.Severities) {
		if (override.Rule == "" || override.Rule == f.Rule) && (override.Verdict == "" || override.Verdict == f.Verdict) {
			general = override.Severity
		}
	}
	return general
}

// TeamOf returns the team of an object's namespace.
func TeamOf(p *Policy, cluster *snapshot.Context, object *snapshot.Object) string {
	if p.TeamLabel == "" {
		return ""
	}
	namespace := object
	if namespaceKind := (snapshot.GroupKind{Kind: "Namespace"}); object.GroupKind != namespaceKind {
		namespace = cluster.Find(snapshot.Ref{GroupKind: namespaceKind, Name: object.Namespace})
		if namespace == nil {
			return ""
		}
	}
	return namespace.Labels.Get(p.TeamLabel)
}

// ErrAliasInUse reports two contexts that would be shown under one name.
var ErrAliasInUse = errors.New("each context needs an alias of its own")
