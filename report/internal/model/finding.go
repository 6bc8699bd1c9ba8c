package model

import (
	"strconv"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Object identifies what a finding is about.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// String reads "Kind namespace/name".
func (o Object) String() string {
	return snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: o.Kind}, Namespace: o.Namespace, Name: o.Name}.String()
}

// Applier is the Kustomization, HelmRelease, ResourceSet or FluxInstance that applies an object.
type Applier struct {
	Context   string `json:"context"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	Revision  string `json:"revision"`
}

// String reads "Kind namespace/name", and is empty for nil.
func (a *Applier) String() string {
	if a == nil {
		return ""
	}
	return Object{Kind: a.Kind, Namespace: a.Namespace, Name: a.Name}.String()
}

// Value is a field's declared and live value. One that is absent is empty.
type Value struct {
	Field    string `json:"field"`
	Declared string `json:"declared"`
	Live     string `json:"live"`
}

// Place is the last place in a source that sets a field.
type Place struct {
	Field string `json:"field"`
	// Source reads "Kind namespace/name". File is relative to its root.
	Source string `json:"source"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Key is the key under a HelmRelease's values, the variable or the input, if one sets the field.
	Key string `json:"key"`
	// IsDefault is set if the chart's default for Key sets the field. The place is then where to add the key.
	IsDefault bool `json:"isDefault,omitzero"`
	// URL shows the line on GitHub or GitLab, at the applied commit.
	URL string `json:"url,omitempty"`
	// IsInAdvice is set if the advice names the place, so that a report need not say it again.
	IsInAdvice bool `json:"-"`
}

// String reads "apps/web.yaml:21 (replicaCount)".
func (p Place) String() string {
	text := p.File + ":" + strconv.Itoa(p.Line)
	switch {
	case p.IsDefault:
		return text + " (add " + p.Key + " to the values)"
	case p.Key != "":
		return text + " (" + p.Key + ")"
	}
	return text
}

// Category is what kind of news a finding is. A reader sees them in this order.
type Category string

// The categories.
const (
	// Outage is a change that stopped a workload or deleted an object.
	Outage Category = "outage"
	// Stopped is an applier that does not apply.
	Stopped Category = "stopped"
	// Changed is any other change that someone made outside the source.
	Changed Category = "change"
	// Hazard is a state that may do harm, and that is no one's change.
	Hazard Category = "hazard"
)

// IsChange reports whether someone made a change.
func (c Category) IsChange() bool { return c == Outage || c == Changed }

// Finding is one thing that a rule found on one object. Its slices and pointers may be shared: never change them.
type Finding struct {
	// ID comes from the context's name, the rule, the object and the manager. Findings that differ only in verdict share it.
	ID          string    `json:"id"`
	Rule        string    `json:"rule"`
	Severity    Severity  `json:"severity"`
	Category    Category  `json:"category,omitempty"`
	Context     string    `json:"context"`
	Team        string    `json:"team,omitempty"`
	Object      Object    `json:"object"`
	Fields      []string  `json:"fields"`
	Managers    []string  `json:"managers"`
	Users       []string  `json:"users,omitempty"`
	Values      []Value   `json:"values,omitempty"`
	Time        time.Time `json:"time,omitzero"`
	Applier     *Applier  `json:"applier,omitzero"`
	Verdict     Verdict   `json:"verdict,omitempty"`
	Within      string    `json:"within,omitempty"`
	Evidence    []string  `json:"evidence"`
	Assumptions []string  `json:"assumptions"`
	// Summary is a few words that name no object, so that findings with one cause share them.
	Summary string `json:"summary"`
	Message string `json:"message"`
	// Advice ends with Command, if there is one to run.
	Advice    string    `json:"advice"`
	Command   string    `json:"command,omitempty"`
	Change    Change    `json:"change,omitempty"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
	Waiver    *Waiver   `json:"waiver,omitzero"`
	// DeclaredAt has the places that are known, for those of its fields that are declared.
	DeclaredAt []Place `json:"declaredAt,omitempty"`
	// Undo is the command that takes the change back now. Advice has it too.
	Undo string `json:"undo,omitempty"`
	// PartOf is the id of the finding that names the one action which caused this one, such as a Helm command run by hand.
	PartOf string `json:"partOf,omitempty"`
	Harm   Harm   `json:"harm,omitempty"`
	// Headline is what Summary says, for a sentence that names the objects. A rule may give none.
	Headline Headline `json:"-"`
	// Contested is set if Counts counts the finding by its verdict.
	Contested bool `json:"-"`
	// Detail is the rest of a Message whose first sentence says what Summary does. For any other it is empty.
	Detail string `json:"-"`
	// Steps are what Advice and Command are made from.
	Steps Advice `json:"-"`
}

// FamilyOf returns a rule's family. Package report sets it, because the rules import this package.
var FamilyOf func(rule string) Family

// Family returns the family of the finding's rule.
func (f *Finding) Family() Family { return FamilyOf(f.Rule) }

// Urgencies is how many ranks Urgency gives.
const Urgencies = 32

// Urgency ranks unwaived above waived, then by severity, then by verdict.
func Urgency(f *Finding) int {
	rank := max(f.Severity.rank(), 0)*5 + VerdictRank(f.Verdict)
	if f.Waiver == nil {
		rank += Urgencies / 2
	}
	return rank
}
