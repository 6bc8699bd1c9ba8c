package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/api"
	"github.com/fluxaudit/fluxaudit/report/internal/findings"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/policy"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// change is a proposal set beside its cluster.
type change struct {
	*snapshot.Proposal
	now time.Time
	// home is the cluster with the appliers' new specs, and today is that cluster as it is.
	home, today *verdict.Cluster
	// elsewhere stands for the clusters that remote appliers apply to, and that were not read.
	elsewhere *verdict.Cluster
	appliers  []*applier
	byRef     map[snapshot.Ref]*applier
	// scaled are the workloads of the autoscalers in the new builds.
	scaled map[place]bool
	// declarers are the appliers whose new builds hold an object.
	declarers map[place][]*applier
	// versions are those that the CRDs in the new builds serve, by a place with no name.
	versions map[place][]string

	deletions map[place]*deletion
	// order lists the deletions as they were found, and spared the objects that something protects.
	order  []*deletion
	spared []*deletion
	// uninstalls are the HelmReleases that stay, and whose releases go.
	uninstalls []*deletion
	// forced stay in the source, and a forced apply deletes them.
	forced []*deletion
	held   map[*verdict.Cluster]map[snapshot.Ref][]snapshot.Ref
	// notes are what the coverage must say of the change.
	notes []model.Gap

	names   *advice.StringCache
	policy  *policy.Policy
	results map[*verdict.Cluster]*findings.ChunkResult
}

// place is an object in one cluster.
type place struct {
	cluster *verdict.Cluster
	snapshot.Ref
}

// applier is a proposed one.
type applier struct {
	*verdict.Applier
	Unbuilt     *snapshot.Gap
	Was         *snapshot.Build
	IsUntouched bool
	parent      *applier
	target      *verdict.Cluster
}

// isBuilt reports whether it has manifests.
func (a *applier) isBuilt() bool { return isBuilt(a.Spec.Build) }

func newChange(snap *snapshot.Snapshot, proposal *snapshot.Proposal, options *api.Options) (*change, error) {
	i := slices.IndexFunc(snap.Contexts, func(c *snapshot.Context) bool { return c.Name == proposal.Context })
	if i < 0 || len(proposal.Appliers) == 0 {
		return nil, fmt.Errorf("there is nothing to preview in context %s", proposal.Context)
	}
	after := &snapshot.Snapshot{TakenAt: snap.TakenAt, Contexts: slices.Clone(snap.Contexts)}
	after.Contexts[i] = withDefinitions(snap.Contexts[i], proposal)
	after.Contexts = append(after.Contexts, &snapshot.Context{Name: "another cluster", Failure: "it was not read; add " + inputs.Spoke})
	clusters := verdict.NewFleet(after, options).Clusters
	c := &change{
		Proposal: proposal, now: snap.TakenAt, home: clusters[i], today: verdict.NewFleet(snap, options).Clusters[i],
		elsewhere: clusters[len(clusters)-1],
		byRef:     map[snapshot.Ref]*applier{}, declarers: map[place][]*applier{}, deletions: map[place]*deletion{}, names: advice.NewStringCache(),
		scaled: map[place]bool{}, versions: map[place][]string{}, held: map[*verdict.Cluster]map[snapshot.Ref][]snapshot.Ref{},
	}
	for _, p := range proposal.Appliers {
		a := &applier{Applier: c.home.Applier(p.Ref()), Unbuilt: p.Unbuilt, Was: p.Was, IsUntouched: p.IsUntouched}
		a.target = c.targetOf(a.Applier)
		if p.Parent != nil {
			a.parent = c.byRef[p.Parent.Ref()]
		}
		a.Preview()
		c.appliers, c.byRef[a.Ref()] = append(c.appliers, a), a
		if !a.isBuilt() {
			continue
		}
		c.addDefinitions(a.target, a.Spec.Build)
		for _, manifest := range a.Spec.Build.Manifests {
			at := place{a.target, manifest.Ref}
			c.declarers[at] = append(c.declarers[at], a)
			if manifest.Scales != nil {
				c.scaled[place{a.target, *manifest.Scales}] = true
			}
		}
	}
	for _, release := range proposal.Releases {
		c.addDefinitions(c.home, release.Is)
	}
	return c, nil
}

func (c *change) targetOf(a *verdict.Applier) *verdict.Cluster {
	return cmp.Or(a.Target(), c.elsewhere)
}

// withDefinitions returns a copy of a context in which the appliers and Flux's controllers are as the proposal defines them.
func withDefinitions(context *snapshot.Context, proposal *snapshot.Proposal) *snapshot.Context {
	defined := map[snapshot.Ref]*snapshot.Object{}
	for _, p := range proposal.Appliers {
		spec := p.Detail.Applier
		for _, manifest := range cmp.Or(spec.Build, new(snapshot.Build)).Manifests {
			if object := definitionIn(manifest, context, proposal); object != nil && !spec.Remote {
				defined[manifest.Ref] = object
			}
		}
	}
	for _, p := range proposal.Appliers {
		object := *p.Object
		if live := context.Find(p.Ref()); live != nil {
			object.Annotations = live.Annotations
		}
		defined[p.Ref()] = &object
	}
	copied := *context
	copied.Objects = slices.Collect(maps.Values(defined))
	for _, object := range context.Objects {
		if defined[object.Ref()] == nil {
			copied.Objects = append(copied.Objects, object)
		}
	}
	slices.SortFunc(copied.Objects, func(a, b *snapshot.Object) int { return a.Ref().Compare(b.Ref()) })
	return &copied
}

// definitionIn returns the controller or the HelmRelease that a manifest defines, or nil.
func definitionIn(manifest snapshot.Manifest, context *snapshot.Context, proposal *snapshot.Proposal) *snapshot.Object {
	if manifest.Change == nil || manifest.Change.Object == nil {
		return nil
	}
	object, live := *manifest.Change.Object, context.Find(manifest.Ref)
	detail := object.Details()
	isRelease := detail.Applier != nil && detail.Applier.Helm != nil
	switch {
	case detail.Controller != nil && live != nil:
		object.Labels, object.Annotations, object.Entries = live.Labels, live.Annotations, live.Entries
	case isRelease && live != nil:
		object.Annotations = live.Annotations
	case isRelease:
		object.Labels, object.Annotations = nil, nil // Its markers are new.
	case detail.Controller == nil || proposal.Against != snapshot.Nothing:
		return nil
	}
	return &object
}

// survives reports whether the applier is there after the change.
func (c *change) survives(a *applier) bool {
	gone := c.deletions[place{c.home, a.Ref()}]
	return gone == nil || gone.isMove() || c.Only != nil && a == c.appliers[0]
}

// todayOf returns a cluster as it is, before the change.
func (c *change) todayOf(cluster *verdict.Cluster) *verdict.Cluster {
	if i := slices.Index(c.home.Fleet.Clusters, cluster); cluster != c.elsewhere {
		return c.today.Fleet.Clusters[i]
	}
	return cluster
}

// exists reports whether an object may be in its cluster today.
func (c *change) exists(at place) bool {
	today := c.todayOf(at.cluster)
	return today.Find(at.Ref) != nil || !today.Shows(at.Ref)
}

// manifestIn returns an object's manifest in a build, which may be nil.
func manifestIn(build *snapshot.Build, ref snapshot.Ref) *snapshot.Manifest {
	if build == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(build.Manifests, ref, func(m snapshot.Manifest, ref snapshot.Ref) int { return m.Compare(ref) }); found {
		return &build.Manifests[i]
	}
	return nil
}

// age says how a manifest stands to what its applier has applied.
type age uint8

const (
	changed age = iota
	mayBeUnchanged
	unchanged
)

// ageOf takes a manifest of the applier's, or nil for its whole build.
func (c *change) ageOf(a *applier, manifest *snapshot.Manifest) age {
	build, history := a.Spec.Build, a.Spec.History
	if a.Was != nil && manifest != nil {
		if was := manifestIn(a.Was, manifest.Ref); was != nil && was.Change.Fingerprint == manifest.Change.Fingerprint {
			return unchanged
		}
		return changed
	}
	switch {
	case c.Only != nil && a == c.appliers[0] || c.Against != snapshot.TheCluster:
		return changed // It was asked about, whatever is new in it.
	case len(history) > 0 && history[0].Digest == build.Digest && build.Digest != "" && a.Spec.Ready != "False":
		return unchanged
	case manifest != nil && !slices.Contains(a.Spec.Inventory, manifest.InventoryID()):
		return changed
	case len(history) == 0 || history[0].Digest == "" || build.Inexact || len(build.Lacks) > 0:
		return mayBeUnchanged
	}
	return changed
}
