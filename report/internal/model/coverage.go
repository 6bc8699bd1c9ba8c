package model

import (
	"slices"
	"time"
)

// Coverage is how much of one context was read.
type Coverage struct {
	Context string `json:"context"`
	// Name is the context's own name, if Context is an alias.
	Name string `json:"name,omitempty"`
	// Read is false if nothing could be read.
	Read     bool  `json:"read"`
	Complete bool  `json:"complete"`
	Objects  int   `json:"objects"`
	Gaps     []Gap `json:"gaps"`
	// Notes are what else was left out or could not be used. They are no gaps.
	Notes        []Gap        `json:"notes,omitempty"`
	Server       string       `json:"server,omitempty"`
	Reader       string       `json:"reader,omitempty"`
	ReadAt       time.Time    `json:"readAt,omitzero"`
	AuditLog     *Period      `json:"auditLog,omitzero"`
	DesiredState DesiredState `json:"desiredState"`
	// Population is nil outside an audit.
	Population *Population `json:"population,omitzero"`
	// Builds is set in a preview, for the context of its appliers.
	Builds *Builds `json:"builds,omitzero"`
	// Hubs are the contexts whose appliers apply to this one.
	Hubs []string `json:"hubs,omitempty"`
	// Namespaces is set if only those were read.
	Namespaces []string `json:"namespaces,omitempty"`
	// Counts and Found are the context's part of the report's.
	Counts Counts `json:"-"`
	Found  Counts `json:"-"`
}

// Failed reports whether there is a gap that was not left out of a dump.
func (c Coverage) Failed() bool {
	return slices.ContainsFunc(c.Gaps, func(gap Gap) bool { return !gap.LeftOut })
}

// Builds counts the Kustomizations and ResourceSets of a preview.
type Builds struct {
	Appliers  int `json:"appliers"`
	Built     int `json:"built"`
	Manifests int `json:"manifests"`
	// Uncompared is set with no cluster and no base, when no deletion or wipe can be seen.
	Uncompared bool `json:"uncompared,omitzero"`
}

// Gap is something that was not read. Resource is empty for a whole cluster.
type Gap struct {
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
	// Denial is the start of Reason, if the rest is an RBAC rule to add.
	Denial string `json:"-"`
	// LeftOut is set if nothing failed: the dump was made without it.
	LeftOut bool `json:"leftOut,omitzero"`
	// InLog is set if the gap is in an audit log, and not in the objects.
	InLog bool `json:"-"`
}

// Period is the time that an audit log covers.
type Period struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// IsComplete reports whether no context has a gap.
func IsComplete(coverage []Coverage) bool {
	return !slices.ContainsFunc(coverage, func(c Coverage) bool { return !c.Complete })
}

// Population accounts for a cluster's objects. The other counts add up to Total.
type Population struct {
	Total int `json:"total"`
	// Applied are those that Flux applies.
	Applied       int `json:"appliedByFlux"`
	ByControllers int `json:"ownedByControllers"`
	ByPeople      int `json:"madeByPeople"`
	// ByOthers were made by another applier, or by a name that tells nothing.
	ByOthers int `json:"madeByOthers"`
	// Missing and NotRead are listed by an applier: the first are not there, and of the others that is not known.
	Missing int `json:"missing"`
	NotRead int `json:"notRead"`
}

// AddPopulation adds one population to another.
func AddPopulation(to *Population, more Population) {
	to.Applied += more.Applied
	to.ByControllers += more.ByControllers
	to.ByPeople += more.ByPeople
	to.ByOthers += more.ByOthers
	to.Missing += more.Missing
	to.NotRead += more.NotRead
	to.Total = to.Applied + to.ByControllers + to.ByPeople + to.ByOthers + to.Missing + to.NotRead
}
