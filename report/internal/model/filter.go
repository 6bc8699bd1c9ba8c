package model

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Filter narrows what is reported. Appliers outside it are still consulted. An empty field narrows nothing.
type Filter struct {
	// Contexts are names as in the snapshot.
	Contexts          []string
	Namespaces        []string
	ExcludeNamespaces []Pattern
	Labels            labels.Selector
	// Team, if set, is the one team to report on; "" is that of objects with none.
	Team  *string
	Rules []string
	// Severity is the least that is reported.
	Severity   Severity
	Verdicts   []Verdict
	Categories []Category
	OnlyNew    bool
}

func among[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// TakesContext reports whether the filter lets a context through.
func TakesContext(f *Filter, name string) bool { return among(f.Contexts, name) }

// TakesObject reports whether the filter lets an object of that team through.
func TakesObject(f *Filter, object *snapshot.Object, team string) bool {
	return among(f.Namespaces, object.Namespace) && (f.Labels == nil || object.Labels.Match(f.Labels)) && (f.Team == nil || *f.Team == team) &&
		(object.Namespace == "" || !slices.ContainsFunc(f.ExcludeNamespaces, func(p Pattern) bool { return p.Matches(object.Namespace) }))
}

// TakesFinding reports whether the filter lets a finding through.
func TakesFinding(f *Filter, finding *Finding) bool {
	return among(f.Rules, finding.Rule) && finding.Severity.AtLeast(f.Severity) && among(f.Verdicts, finding.Verdict) &&
		among(f.Categories, finding.Category) && (!f.OnlyNew || finding.Change != Unchanged)
}

func (f *Filter) String() string {
	var parts []string
	add := func(what, values string) {
		if values != "" {
			parts = append(parts, what+values)
		}
	}
	add("namespaces ", Joined(f.Namespaces))
	add("not namespaces ", Joined(f.ExcludeNamespaces))
	if f.Labels != nil {
		add("labels ", f.Labels.String())
	}
	if f.Team != nil {
		add("team ", *f.Team)
		if *f.Team == "" {
			add("", "objects with no team")
		}
	}
	add("rules ", Joined(f.Rules))
	add("severity at least ", string(f.Severity))
	add("verdicts ", Joined(f.Verdicts))
	add("categories ", Joined(f.Categories))
	if f.OnlyNew {
		add("", "new findings only")
	}
	return strings.Join(parts, "; ")
}

// Joined lists values with commas.
func Joined[S ~string](values []S) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}
