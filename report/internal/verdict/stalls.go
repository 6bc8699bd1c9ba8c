package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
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
	Appliers []*Applier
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
	return c.index().stalls().bySource[source.Ref()]
}

// Stall returns the source that keeps new revisions from the applier, or nil.
func (a *Applier) Stall() *Stall { return a.Cluster.index().stalls().byApplier[a.Object] }

// StallAbove is Stall, or that of the applier that applies this one: a release's values and a set's templates are in their own spec.
func (a *Applier) StallAbove() *Stall {
	if stall := a.Stall(); stall != nil || a.Spec.Source != nil || len(a.Cluster.index().stalls().bySource) == 0 {
		return stall
	}
	for _, parent := range a.Cluster.Subject(a.Object).Chain() {
		if parent.Spec.Source != nil {
			return parent.Stall()
		}
	}
	return nil
}

func (c *Cluster) findStalls() *stalls {
	all := &stalls{map[snapshot.Ref]*Stall{}, map[*snapshot.Object]*Stall{}, map[snapshot.Ref]snapshot.Ref{}}
	for _, source := range c.index().sources {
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
	for _, applier := range c.index().inOrder {
		for _, stall := range all.above(c, applier.Object) {
			stall.Appliers = append(stall.Appliers, applier)
			if all.byApplier[applier.Object] == nil || !stall.Follows {
				all.byApplier[applier.Object] = stall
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
		if source := c.Find(ref); source != nil {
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
	if _, suspended := SuspendField(source); suspended && (fetch != nil || source.Kind != "HelmRepository") {
		return &Stall{Source: source, Cause: SourceSuspended}
	}
	if fetch == nil || source.Is(snapshot.Deleting) {
		return nil
	}
	isLong := func(since snapshot.Time) bool { return since != 0 && c.ReadAt.Sub(since.UTC()) > longFailure }
	lastWrite := source.Newest(snapshot.Time(c.ReadAt.Unix()))
	runBy := c.index().controllerOf(controllerOfSource(source), source)
	controller := cmp.Or(runBy.controller, &snapshot.Controller{})
	// Any controller may make an ExternalArtifact.
	switch watched := source.Kind != "ExternalArtifact"; {
	case watched && isLong(controller.UnavailableSince):
		return &Stall{Source: source, Cause: SourceUnwatched, Since: controller.UnavailableSince}
	case watched && isLong(lastWrite) && (runBy.unwatched || controller.ScaledToZero || fetch.Unobserved && fetch.NotReady == ""):
		return &Stall{Source: source, Cause: SourceUnwatched}
	case isLong(fetch.Since):
		return &Stall{Source: source, Cause: SourceFails, Since: fetch.Since}
	}
	return nil
}
