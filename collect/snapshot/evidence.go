package snapshot

import (
	"context"
	"io"
	"slices"
)

// ArtifactOpener streams an artifact from the cluster that has it. If no route leads to its Service, the error is a *Missed.
type ArtifactOpener func(context.Context, *Artifact) (io.ReadCloser, error)

// Evidence is something that shows what an applier declares.
type Evidence string

// The evidence that is fetched from a cluster.
const (
	SourceArtifact Evidence = "artifact"
	StoredRelease  Evidence = "release"
)

// Missed is evidence that was tried for, and could not be had.
type Missed struct {
	Evidence Evidence `json:"evidence"`
	// Of is the source, the HelmRelease, or the Service that no route led to.
	Of     Ref    `json:"of"`
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	// Asked is set if an option asked for it, which makes it a gap.
	Asked bool `json:"asked,omitzero"`
}

func (m *Missed) Error() string { return m.Of.String() + ": " + m.Reason }

// Concerns reports whether the reading is about an applier: one in its focus, or in or applying to its namespaces.
// The desired state of any other is not fetched.
func (c *Context) Concerns(applier *Object) bool {
	if c.Focus != nil {
		return c.Focus[applier.Ref()]
	}
	if len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, applier.Namespace) {
		return true
	}
	if inventory := applier.Detail.Applier.Inventory; inventory != nil {
		return slices.ContainsFunc(inventory, func(id string) bool {
			ref, _ := ParseInventoryID(id)
			return slices.Contains(c.Namespaces, ref.Namespace)
		})
	}
	return slices.ContainsFunc(c.Objects, func(o *Object) bool {
		ref, _ := HelmRelease.NamedBy(o.Labels)
		return ref == applier.Ref() && slices.Contains(c.Namespaces, o.Namespace)
	})
}
