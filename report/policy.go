package report

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/catalogue"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Policy is a team's own judgement: what it accepts, whom it knows, and what it calls things.
type Policy struct {
	Waivers    []*Waiver
	Managers   []Manager
	Severities []SeverityOverride
	// Aliases maps a context's name to the one to show.
	Aliases map[string]string
	// TeamLabel is the namespace label that names the team.
	TeamLabel string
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
	_, err := m.row()
	return err
}

func (m Manager) row() (catalogue.Manager, error) {
	row := catalogue.Manager{
		Name: m.Name, Match: cmp.Or(m.Match, "exact"), Class: catalogue.Class(m.Class), NamedBy: "explicit", Product: cmp.Or(m.Product, m.Name),
	}
	err := row.Check()
	return row, err
}

// SeverityOverride ranks a rule's findings, or those of them with one verdict. The first that fits wins.
type SeverityOverride struct {
	Rule     string
	Verdict  Verdict
	Severity Severity
}

func (p *Policy) severity(f *Finding) Severity {
	general := f.Severity
	for _, override := range slices.Backward(p.Severities) {
		if (override.Rule == "" || override.Rule == f.Rule) && (override.Verdict == "" || override.Verdict == f.Verdict) {
			general = override.Severity
		}
	}
	return general
}

func (p *Policy) label(context string) string { return cmp.Or(p.Aliases[context], context) }

func (p *Policy) team(cluster *verdict.Cluster, object *snapshot.Object) string {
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

// newFleet indexes the snapshot and pairs it with the baseline.
func newFleet(taken *snapshot.Snapshot, options *Options) *verdict.Fleet {
	var rows []catalogue.Manager
	for _, manager := range options.Policy.Managers {
		if row, err := manager.row(); err == nil {
			rows = append(rows, row)
		}
	}
	managers := catalogue.New(rows)
	fleet := verdict.NewFleet(taken, managers, options.Policy.label)
	if options.Baseline != nil {
		fleet.PairWith(verdict.NewFleet(options.Baseline, managers, options.Policy.label))
	}
	return fleet
}
