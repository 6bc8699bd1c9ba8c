// Package report turns snapshots into findings and verdicts. It is pure: it reads no network, file or clock,
// and the same input gives the same output in the same order.
package report

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/audit"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/coverage"
	"github.com/fluxaudit/fluxaudit/report/internal/explain"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/preview"
	"github.com/fluxaudit/fluxaudit/report/internal/rules"
)

// Build runs every rule over the snapshot. The report does not refer to the snapshot, so the memory of
// a context that the caller no longer holds is freed as soon as it has been judged.
func Build(snap *snapshot.Snapshot, options Options) *Report {
	r, _ := audit.Run(context.Background(), snap, options) // Only a context can end it early.
	return r
}

// BuildContext is Build, and stops with the context's error when that ends.
func BuildContext(ctx context.Context, snap *snapshot.Snapshot, options Options) (*Report, error) {
	return audit.Run(ctx, snap, options)
}

// ByContext yields a report for each context of whole, which was built with Options.ByContext.
func ByContext(whole *Report) iter.Seq2[string, *Report] { return audit.ByContext(whole) }

// ByTeam yields a report for each team of whole, which was built from the same snapshot and options.
func ByTeam(snap *snapshot.Snapshot, options Options, whole *Report) iter.Seq2[string, *Report] {
	return audit.ByTeam(snap, options, whole)
}

// Explain answers a question for each object that it fits. Options' filters on objects and its Baseline and Policy apply.
func Explain(snap *snapshot.Snapshot, question Question, options Options) *Explanation {
	return explain.Run(snap, question, options)
}

// PreviewChange says what a whole change to the sources would delete, wipe and break. Each finding's rule is one of Effects.
func PreviewChange(snap *snapshot.Snapshot, proposal *snapshot.Proposal, options Options) (*Report, error) {
	return PreviewClusters([]snapshot.Preview{{Snapshot: snap, Proposal: proposal}}, options)
}

// ReadPolicy reads a team's configuration, which is YAML. An error names the line.
func ReadPolicy(r io.Reader) (Policy, error) {
	var ids []string
	for _, rule := range slices.Concat(Rules(), Effects()) {
		ids = append(ids, rule.ID)
	}
	return config.Read(r, ids)
}

// CoverageOf tells what a snapshot lacks, without running the rules.
func CoverageOf(snap *snapshot.Snapshot) []Coverage { return coverage.OfSnapshot(snap) }

// IsComplete reports whether no context has a gap.
func IsComplete(coverage []Coverage) bool { return model.IsComplete(coverage) }

// Severities lists the severities, worst first.
func Severities() []Severity { return model.Severities() }

// Verdicts lists the verdicts, most urgent first.
func Verdicts() []Verdict { return model.Verdicts() }

// Rules returns every rule of an audit.
func Rules() []Rule { return described(rules.All) }

// Effects returns the rules of a preview.
func Effects() []Rule { return described(preview.Effects()) }

func described(list []*check.Rule) []Rule {
	descriptions := make([]Rule, len(list))
	for i, rule := range list {
		descriptions[i] = rule.Rule
	}
	return descriptions
}

func init() {
	families := map[string]Family{}
	for _, rule := range slices.Concat(Effects(), Rules()) { // An id that is both has the rule's.
		families[rule.ID] = rule.Family
	}
	model.FamilyOf = func(id string) Family { return families[id] }
}
