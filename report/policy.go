package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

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

// Waiver accepts the findings that match all of its patterns. An empty pattern matches anything.
type Waiver struct {
	ID        Pattern `json:"id,omitempty"`
	Rule      Pattern `json:"rule,omitempty"`
	Cluster   Pattern `json:"cluster,omitempty"`
	Namespace Pattern `json:"namespace,omitempty"`
	Kind      Pattern `json:"kind,omitempty"`
	Name      Pattern `json:"name,omitempty"`
	Manager   Pattern `json:"manager,omitempty"`
	// Field must match every field of a finding, so that accepting one change does not accept the next.
	Field    Pattern `json:"field,omitempty"`
	Reason   string  `json:"reason"`
	Approver string  `json:"approver,omitempty"`
	Ticket   string  `json:"ticket,omitempty"`
	// Expires is the last moment at which it holds, by the snapshot's time.
	Expires time.Time `json:"expires,omitzero"`
}

// String describes what the waiver matches.
func (w *Waiver) String() string {
	var parts []string
	names := []string{"id", "rule", "cluster", "namespace", "kind", "name", "manager", "field"}
	for i, pattern := range []Pattern{w.ID, w.Rule, w.Cluster, w.Namespace, w.Kind, w.Name, w.Manager, w.Field} {
		if pattern != "" {
			parts = append(parts, names[i]+"="+string(pattern))
		}
	}
	return strings.Join(parts, " ")
}

func (w *Waiver) matches(f *Finding, contextName string) bool {
	fits := func(pattern Pattern, texts ...string) bool {
		return pattern == "" || slices.ContainsFunc(texts, pattern.Matches)
	}
	everyField := w.Field == "" || len(f.Fields) > 0 && !slices.ContainsFunc(f.Fields, func(field string) bool { return !w.Field.Matches(field) })
	return fits(w.ID, f.ID) && fits(w.Rule, f.Rule) && fits(w.Namespace, f.Object.Namespace) && fits(w.Name, f.Object.Name) &&
		fits(w.Cluster, f.Context, contextName) && fits(w.Kind, f.Object.Kind, strings.ToLower(f.Object.Kind)) && fits(w.Manager, f.Managers...) && everyField
}

func (w *Waiver) expiredAt(now time.Time) bool { return !w.Expires.IsZero() && now.After(w.Expires) }

// WaiverStatus is whether a waiver did anything.
type WaiverStatus string

// The statuses of a waiver.
const (
	WaiverActive  WaiverStatus = "active"
	WaiverExpired WaiverStatus = "expired"
	WaiverUnused  WaiverStatus = "unused"
)

// WaiverUse is a waiver with what became of it.
type WaiverUse struct {
	*Waiver
	Status WaiverStatus `json:"status"`
	// Findings counts those that it matches, which an expired waiver no longer waives.
	Findings int `json:"findings"`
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
	row := catalogue.Manager{Name: m.Name, Match: cmp.Or(m.Match, "exact"), Class: catalogue.Class(m.Class), NamedBy: "explicit", Product: cmp.Or(m.Product, m.Name)}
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
