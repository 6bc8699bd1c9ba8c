package reconcile

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// StallCause is why a source fetches nothing.
type StallCause uint8

// The causes.
const (
	SourceSuspended StallCause = iota
	SourceFails
	SourceUnwatched
)

// Stall is a source that fetches nothing. Its appliers keep the old artifact, and stay Ready.
type Stall struct {
	Source *snapshot.Object
	Cause  StallCause
	// Since is when it began, and may be zero.
	Since snapshot.Time
	// Appliers are those that get no new revision, in order.
	Appliers []*snapshot.Object
	// Follows is set if the source reads another that is stalled, which is then the one to repair.
	Follows bool
}

// Controller returns the name of the controller that reconciles the source.
func (s *Stall) Controller() string { return controllerOfSource(s.Source) }

func controllerOfSource(source *snapshot.Object) string {
	if source.Group != snapshot.SourceGroup {
		return snapshot.SourceWatcher
	}
	return snapshot.SourceController
}

// longFailure is how long a source may fetch nothing before that is more than a passing fault.
const longFailure = time.Hour

type stalls struct {
	bySource  map[snapshot.Ref]*Stall
	byApplier map[*snapshot.Object]*Stall
	// generators holds the ArtifactGenerator of each ExternalArtifact.
	generators map[snapshot.Ref]snapshot.Ref
}

// StallOf returns why a source fetches nothing, or nil.
func (c *Cluster) StallOf(source *snapshot.Object) *Stall {
	if !source.IsSource() {
		return nil
	}
	return c.stalls().bySource[source.Ref()]
}

// Stall returns the source that keeps new revisions from the applier, or nil.
func (a *Applier) Stall() *Stall { return a.cluster.stalls().byApplier[a.Object] }

func (c *Cluster) findStalls() *stalls {
	all := &stalls{map[snapshot.Ref]*Stall{}, map[*snapshot.Object]*Stall{}, map[snapshot.Ref]snapshot.Ref{}}
	for _, source := range c.sources {
		if stall := c.stallOf(source); stall != nil {
			all.bySource[source.Ref()] = stall
		}
		for _, artifact := range cmp.Or(source.Details().Source, &snapshot.SourceSpec{}).Generates {
			kind := snapshot.GroupKind{Group: snapshot.SourceGroup, Kind: "ExternalArtifact"}
			all.generators[snapshot.Ref{GroupKind: kind, Namespace: source.Namespace, Name: artifact.Name}] = source.Ref()
		}
	}
	if len(all.bySource) == 0 {
		return all
	}
	for _, stall := range all.bySource {
		stall.Follows = slices.ContainsFunc(all.above(c, stall.Source), func(other *Stall) bool { return other.Cause != SourceSuspended })
	}
	for _, applier := range c.appliers {
		for _, stall := range all.above(c, applier) {
			stall.Appliers = append(stall.Appliers, applier)
			if all.byApplier[applier] == nil || !stall.Follows {
				all.byApplier[applier] = stall
			}
		}
	}
	return all
}

// above returns the stalls of the sources that an object reads, directly or not.
func (all *stalls) above(c *Cluster, object *snapshot.Object) (found []*Stall) {
	seen := map[snapshot.Ref]bool{object.Ref(): true}
	for pending := object.Upstream(); len(pending) > 0; pending = pending[1:] {
		ref := pending[0]
		if seen[ref] {
			continue
		}
		seen[ref] = true
		if stall := all.bySource[ref]; stall != nil {
			found = append(found, stall)
		}
		if source := c.context.Find(ref); source != nil {
			pending = append(pending, source.Upstream()...)
		}
		if generator, generated := all.generators[ref]; generated {
			pending = append(pending, generator)
		}
	}
	return found
}

func (c *Cluster) stallOf(source *snapshot.Object) *Stall {
	fetch := source.Details().Fetch
	if ownership.IsSuspended(source) && (fetch != nil || source.Kind != "HelmRepository") {
		return &Stall{Source: source, Cause: SourceSuspended}
	}
	if fetch == nil || source.Is(snapshot.Deleting) {
		return nil
	}
	isLong := func(since snapshot.Time) bool { return since != 0 && c.context.ReadAt.Sub(since.UTC()) > longFailure }
	lastWrite := source.Newest(snapshot.Time(c.context.ReadAt.Unix()))
	runBy := c.controllerOf(controllerOfSource(source), source)
	controller := cmp.Or(runBy.Deployment, &snapshot.Controller{})
	// Any controller may make an ExternalArtifact.
	switch watched := source.Kind != "ExternalArtifact"; {
	case watched && isLong(controller.UnavailableSince):
		return &Stall{Source: source, Cause: SourceUnwatched, Since: controller.UnavailableSince}
	case watched && isLong(lastWrite) && (runBy.IsOff() || fetch.Unobserved && fetch.NotReady == ""):
		return &Stall{Source: source, Cause: SourceUnwatched}
	case isLong(fetch.Since):
		return &Stall{Source: source, Cause: SourceFails, Since: fetch.Since}
	}
	return nil
}
