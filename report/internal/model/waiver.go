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
	// Field must match every field of a finding, so that accepting one change does not accept the next. It may list several, as a report does.
	Field Pattern `json:"field,omitempty"`
	// User must match every user of a finding, and there must be one.
	User Pattern `json:"user,omitempty"`
	// ChangesUntil leaves out the changes that may have been made later.
	ChangesUntil time.Time `json:"changesUntil,omitzero"`
	// Author is who wrote the waiver.
	Author   string `json:"author,omitempty"`
	Reason   string `json:"reason"`
	Approver string `json:"approver,omitempty"`
	Ticket   string `json:"ticket,omitempty"`
	// Expires is the last moment at which it holds, by the snapshot's time.
	Expires time.Time `json:"expires,omitzero"`
}

// String describes what the waiver matches.
func (w *Waiver) String() string {
	var parts []string
	names := []string{"id", "rule", "cluster", "namespace", "kind", "name", "manager", "field", "user"}
	for i, pattern := range []Pattern{w.ID, w.Rule, w.Cluster, w.Namespace, w.Kind, w.Name, w.Manager, w.Field, w.User} {
		if pattern != "" {
			parts = append(parts, names[i]+"="+string(pattern))
		}
	}
	return strings.Join(parts, " ")
}

// FieldSeparator joins a finding's fields in a cell, and a waiver's in its pattern.
const FieldSeparator = " | "

// Waives reports whether the waiver matches a finding of the context with that name, whose change was made by that time.
func Waives(w *Waiver, f *Finding, contextName string, madeBy time.Time) bool {
	fits := func(pattern Pattern, texts ...string) bool {
		return pattern == "" || slices.ContainsFunc(texts, pattern.Matches)
	}
	fitsAll := func(pattern Pattern, texts []string, fits func(Pattern, string) bool) bool {
		return pattern == "" || len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return !fits(pattern, text) })
	}
	return fits(w.ID, f.ID) && fits(w.Rule, f.Rule) && fits(w.Namespace, f.Object.Namespace) && fits(w.Name, f.Object.Name) &&
		fits(w.Cluster, f.Context, contextName) && fits(w.Kind, f.Object.Kind, strings.ToLower(f.Object.Kind)) &&
		fits(w.Manager, f.Managers...) && fitsAll(w.Field, f.Fields, coversField) && fitsAll(w.User, f.Users, namesUser) &&
		(w.ChangesUntil.IsZero() || !madeBy.After(w.ChangesUntil))
}

// coversField takes what holds the field too, since a summary names only what several fields have in common.
func coversField(patterns Pattern, field string) bool {
	for text := range strings.SplitSeq(string(patterns), FieldSeparator) {
		if pattern := Pattern(text); pattern.Matches(field) || (pattern + ".*").Matches(field) || (pattern + "[*").Matches(field) {
			return true
		}
	}
	return false
}

// namesUser takes "alice" for "alice (as admin)" too.
func namesUser(pattern Pattern, user string) bool {
	person, _, _ := strings.Cut(user, " (as ")
	return pattern.Matches(user) || pattern.Matches(person)
}

// IsApprovedBy reports whether the waiver's approver is one of the users.
func IsApprovedBy(w *Waiver, users ...string) bool {
	return w.Approver != "" && slices.ContainsFunc(users, func(user string) bool {
		person, _, _ := strings.Cut(user, " (as ")
		local, _, _ := strings.Cut(person[strings.LastIndexAny(person, ":#")+1:], "@")
		return slices.ContainsFunc([]string{user, person, local}, func(name string) bool { return strings.EqualFold(name, w.Approver) })
	})
}

// MatchesEverything reports whether none of the waiver's patterns narrows anything.
func MatchesEverything(w *Waiver) bool {
	return !slices.ContainsFunc([]Pattern{w.ID, w.Rule, w.Cluster, w.Namespace, w.Kind, w.Name, w.Manager, w.Field, w.User}, func(p Pattern) bool {
		return strings.Trim(string(p), "*?") != ""
	})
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
	// WaiverTooLong expires later than the policy allows, and so waives nothing.
	WaiverTooLong WaiverStatus = "too-long"
)

// WaiverUse is a waiver with what became of it.
type WaiverUse struct {
	*Waiver
	Status WaiverStatus `json:"status"`
	// Findings counts those that it matches, which an expired waiver no longer waives.
	Findings int `json:"findings"`
	// Warning is what a reviewer should know of it, as the end of a sentence that begins with the waiver.
	Warning string `json:"warning,omitempty"`
}

// NamesOneOf reports whether one of the patterns matches one of the users.
func NamesOneOf(patterns []Pattern, users []string) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool {
		return slices.ContainsFunc(users, func(user string) bool { return namesUser(p, user) })
	})
}
