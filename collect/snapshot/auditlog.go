package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// AuditLog describes the audit events that were matched to a context.
type AuditLog struct {
	From   time.Time     `json:"from,omitzero"`
	To     time.Time     `json:"to,omitzero"`
	Events int           `json:"events"`
	Writes []WriterCount `json:"writes,omitempty"`
	// Unreadable counts the records that were no audit events.
	Unreadable int `json:"unreadable,omitzero"`
	// OtherClusters are those whose events the export held too. They were not used.
	OtherClusters []string `json:"otherClusters,omitempty"`
	// Logged are the writes that may be people's changes, ordered by object and then by time.
	Logged []LoggedWrite `json:"logged,omitempty"`
	// Hours are those that have an event, in order.
	Hours []LoggedHour `json:"hours,omitempty"`
	// Gaps are the parts that were not read or not kept. Their time is not covered, whatever From, To and Hours say.
	Gaps []LogGap `json:"gaps,omitempty"`
}

// LogGap is a stretch of time in which an audit log may lack writes.
type LogGap struct {
	// From is zero if nothing tells when the gap begins, and To if nothing tells when it ends.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Dropped counts people's writes that were past the limit. Any other gap has a Reason, which names the file.
	Dropped int    `json:"dropped,omitzero"`
	Reason  string `json:"reason,omitempty"`
}

// Overlaps reports whether the gap may touch a period. A zero time leaves that end of the period open.
func (g LogGap) Overlaps(from, to time.Time) bool {
	return (g.To.IsZero() || !g.To.Before(from)) && (to.IsZero() || !g.From.After(to))
}

// HasGapBetween reports whether a write of that period may be missing from the log.
func (l *AuditLog) HasGapBetween(from, to time.Time) bool {
	return slices.ContainsFunc(l.Gaps, func(gap LogGap) bool { return gap.Overlaps(from, to) })
}

// WriterCount is how often one user wrote under one manager name.
type WriterCount struct {
	Manager string `json:"manager"`
	User    string `json:"user"`
	Count   int    `json:"count"`
}

// Attribution is the audit event behind an entry.
type Attribution struct {
	// Entry is an index into the object's Entries.
	Entry int    `json:"entry"`
	User  string `json:"user"`
	// Client is the User-Agent up to its first slash.
	Client string `json:"client,omitempty"`
	// Time is that of the event, if the entry has none.
	Time Time `json:"time,omitzero"`
	// Earlier marks a user who set some of the entry's fields before its latest write.
	Earlier bool `json:"earlier,omitzero"`
}

// Action is what a write did to an object.
type Action string

// The actions.
const (
	Created Action = "create"
	Updated Action = "update"
	Deleted Action = "delete"
)

// LoggedWrite is a request that changed an object.
type LoggedWrite struct {
	Time time.Time `json:"time"`
	// Object has the resource's name for its kind, if the kind is not known. With no name it is every object of the kind.
	Object      Ref    `json:"object"`
	Action      Action `json:"action"`
	Subresource string `json:"subresource,omitempty"`
	User        string `json:"user"`
	Client      string `json:"client,omitempty"`
	// Manager is empty if the log does not show the request's parameters.
	Manager string `json:"manager,omitempty"`
	// ByProgram marks a write that is no person's, and is kept only so that no person is blamed for what it did.
	ByProgram bool `json:"byProgram,omitzero"`
}

// Compare orders writes by object, and then by time.
func (w LoggedWrite) Compare(other LoggedWrite) int {
	return cmp.Or(w.Object.Compare(other.Object), w.Time.Compare(other.Time), strings.Compare(w.User, other.User),
		strings.Compare(string(w.Action), string(other.Action)))
}

// WroteAs reports whether the write would be recorded in that writer's entry.
func (w LoggedWrite) WroteAs(writer Writer) bool {
	if w.Action == Deleted || w.Subresource != writer.Subresource {
		return false
	}
	if w.Manager != "" {
		return w.Manager == writer.Manager
	}
	// Without the request's parameters the client's name must do: kubectl writes as kubectl-edit and the like.
	client := cmp.Or(w.Client, "unknown")
	return strings.EqualFold(writer.Manager, client) || strings.HasPrefix(writer.Manager, strings.TrimSuffix(client, ".exe")+"-")
}

// WritesTo returns the logged writes to an object, oldest first. The log may be nil.
func (l *AuditLog) WritesTo(ref Ref) []LoggedWrite {
	if l == nil {
		return nil
	}
	from, _ := slices.BinarySearchFunc(l.Logged, ref, func(w LoggedWrite, ref Ref) int { return w.Object.Compare(ref) })
	to := from
	for to < len(l.Logged) && l.Logged[to].Object == ref {
		to++
	}
	return l.Logged[from:to:to]
}

// LoggedHour is the first and the last event of one hour, with counts of the writes in it that are no person's change.
type LoggedHour struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Refused also counts dry runs.
	Refused       int `json:"refused,omitzero"`
	ByControllers int `json:"byControllers,omitzero"`
	// ByPrograms are service accounts' writes with a client that is not known.
	ByPrograms int `json:"byPrograms,omitzero"`
	// Routine are writes to a status, an Event, a Lease and the like.
	Routine int `json:"routine,omitzero"`
	// OverLimit are people's writes that were too many to keep.
	OverLimit int `json:"overLimit,omitzero"`
}

// Add adds another's counts.
func (h *LoggedHour) Add(other LoggedHour) {
	h.Refused += other.Refused
	h.ByControllers += other.ByControllers
	h.ByPrograms += other.ByPrograms
	h.Routine += other.Routine
	h.OverLimit += other.OverLimit
}
