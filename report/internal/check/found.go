package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Found is a finding that is valid only until its pass runs again. Its Advice and Command are not set yet.
type Found struct {
	*model.Finding
	Check *Rule
	// Manager is the one that its id was made from.
	Manager string
	// Needs is the evidence that would settle its verdict.
	Needs model.Need
	// Entry and Paths are what the rule reported.
	Entry *snapshot.Entry
	Paths []snapshot.Path
	// said are the messages and advice of the findings that were combined into it.
	said []string
}

// Kept returns the finding for good.
func (f Found) Kept() *model.Finding {
	finding := *f.Finding
	finding.Advice, finding.Command = f.Steps.Text()
	return &finding
}

const idLength = 16

// FindingID is the same for every run. Waivers and tickets hold ids, so it may never change.
func FindingID(context, rule string, object snapshot.Ref, manager string) string {
	text := make([]byte, 0, 256)
	for _, part := range [...]string{context, rule, object.Group, object.Kind, object.Namespace, object.Name, manager} {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	// The prefix keeps a spreadsheet from reading an id as a number.
	return string(hex.AppendEncode(append(text[:0], "fa"...), sum[:idLength/2-1]))
}

// combined joins two findings that would share an id and a verdict. The worse one leads, and gives the command.
func combined(a, b Found) Found {
	if !a.Severity.AtLeast(b.Severity) {
		a, b = b, a
	}
	a.Fields = union(a.Fields, b.Fields)
	a.Paths = slices.Concat(a.Paths, b.Paths)
	if b.Category.IsChange() && a.Category != model.Outage {
		a.Category = b.Category
	}
	a.Values, a.DeclaredAt = slices.Concat(a.Values, b.Values), slices.Concat(a.DeclaredAt, b.DeclaredAt)
	a.Managers = union(a.Managers, b.Managers)
	a.Users = union(a.Users, b.Users)
	a.Evidence = union(a.Evidence, b.Evidence)
	a.Assumptions = union(a.Assumptions, b.Assumptions)
	if b.Time.After(a.Time) {
		a.Time = b.Time
	}
	if a.said == nil {
		a.said = []string{a.Message, a.Steps.Sentences()}
	}
	if !slices.Contains(a.said, b.Message) {
		a.Message += " " + b.Message
		if a.Detail != "" {
			a.Detail += " " + b.Message
		}
	}
	steps := b.Steps.Sentences()
	if !slices.Contains(a.said, steps) {
		a.Steps = b.Steps.Then(a.Steps.Sentences()).Run(a.Steps.Command)
	}
	a.said = slices.Concat(a.said, b.said, []string{b.Message, steps})
	a.PartOf = cmp.Or(a.PartOf, b.PartOf)
	if a.Harm == "" && b.Harm != "" {
		a.Harm, a.Headline = b.Harm, b.Headline
	}
	return a
}

func union(a, b []string) []string {
	all := slices.Clip(a) // Appending to it then copies.
	for _, text := range b {
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}
