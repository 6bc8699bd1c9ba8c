package model

import (
	"slices"
	"strings"
	"time"
)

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

// Waives reports whether the waiver matches a finding of the context with that name.
func Waives(w *Waiver, f *Finding, contextName string) bool {
	fits := func(pattern Pattern, texts ...string) bool {
		return pattern == "" || slices.ContainsFunc(texts, pattern.Matches)
	}
	everyField := w.Field == "" || len(f.Fields) > 0 && !slices.ContainsFunc(f.Fields, func(field string) bool { return !w.Field.Matches(field) })
	return fits(w.ID, f.ID) && fits(w.Rule, f.Rule) && fits(w.Namespace, f.Object.Namespace) && fits(w.Name, f.Object.Name) &&
		fits(w.Cluster, f.Context, contextName) && fits(w.Kind, f.Object.Kind, strings.ToLower(f.Object.Kind)) &&
		fits(w.Manager, f.Managers...) && everyField
}

// Expired reports whether the waiver no longer holds.
func Expired(w *Waiver, now time.Time) bool { return !w.Expires.IsZero() && now.After(w.Expires) }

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
