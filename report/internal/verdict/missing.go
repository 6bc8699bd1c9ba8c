package verdict

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/parallel"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// absences are the objects that appliers list and that a reading does not hold.
type absences struct {
	// missing are known not to be there, and are ordered. Each only names its object.
	missing []*snapshot.Object
	listers map[snapshot.Ref][]*Applier
	// unread counts the others, by applier.
	unread  map[*Applier]int
	notRead []snapshot.Ref
}

// ShowsAbsence reports whether an object that is not in the reading is known not to be in the cluster.
func (c *Cluster) ShowsAbsence(ref snapshot.Ref) bool {
	return c.Whole && c.Read(ref) && ref.Kind != "Event" && (c.Origin == snapshot.Live || c.Holds(ref.GroupKind))
}

// appliersOfObjects returns the appliers, in any cluster, that apply to this one.
func (c *Cluster) appliersOfObjects() (appliers []*Applier) {
	for _, applier := range c.index().inOrder {
		if !applier.Spec.Remote && (len(applier.Spec.Inventory) > 0 || applier.Spec.Build != nil) {
			appliers = append(appliers, applier)
		}
	}
	for ref, remotes := range c.Fleet.remotes {
		for _, r := range remotes {
			if len(r.targets) == 1 && r.targets[0] == c {
				appliers = append(appliers, r.home.Applier(ref))
			}
		}
	}
	return appliers
}

// listed yields what the applier's inventory lists or, for a release without one, its manifest.
func (a *Applier) listed(yield func(snapshot.Ref) bool) {
	for _, id := range a.Spec.Inventory {
		if ref, ok := snapshot.ParseInventoryID(id); ok && !yield(ref) {
			return
		}
	}
	if a.Spec.Inventory == nil && a.Spec.Helm != nil && a.Spec.Build != nil {
		for i := range a.Spec.Build.Manifests {
			if !yield(a.Spec.Build.Manifests[i].Ref) {
				return
			}
		}
	}
}

// listing is an object in an applier's list.
type listing struct {
	ref snapshot.Ref
	by  *Applier
}

// notFoundAsListed searches on every core, since all of them wait for it.
func (c *Cluster) notFoundAsListed() []listing {
	runs := parallel.Runs(c.appliersOfObjects())
	notFound := make([][]listing, len(runs))
	parallel.All(runs, func(i int, appliers []*Applier) {
		for _, applier := range appliers {
			for ref := range applier.listed {
				if c.Find(ref) == nil {
					notFound[i] = append(notFound[i], listing{ref, applier})
				}
			}
		}
	})
	return slices.Concat(notFound...)
}

func (c *Cluster) findAbsences() *absences {
	all := &absences{listers: map[snapshot.Ref][]*Applier{}, unread: map[*Applier]int{}}
	for _, listed := range c.notFoundAsListed() {
		ref, applier := listed.ref, listed.by
		if kind, known := c.Kind(ref.GroupKind); known && !kind.Namespaced || c.index().kindsIn[kindIn{ref.GroupKind, ""}] {
			ref.Namespace = ""
		}
		// An id writes the colons of an RBAC name as it does two underscores.
		underscored := snapshot.Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace, Name: strings.ReplaceAll(ref.Name, ":", "__")}
		switch {
		case c.Find(ref) != nil || c.Find(underscored) != nil:
		case !c.ShowsAbsence(ref) || applier.changedWhileReading(c):
			all.unread[applier]++
			all.notRead = append(all.notRead, ref)
		default:
			all.listers[ref] = append(all.listers[ref], applier)
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(all.listers), snapshot.Ref.Compare) {
		slices.SortFunc(all.listers[ref], func(a, b *Applier) int { return a.Ref().Compare(b.Ref()) })
		all.missing = append(all.missing, c.placeholderFor(ref, all.listers[ref][0]))
	}
	return all
}

// changedWhileReading reports whether the applier may list objects that it made after their kind was read.
func (a *Applier) changedWhileReading(target *Cluster) bool {
	began := snapshot.Time(target.ReadAt.Unix())
	switch {
	case target.Origin != snapshot.Live:
		return false
	case a.Spec.Helm != nil && a.Spec.Ready != "Unknown":
		return a.Spec.Helm.Deployed >= began
	case len(a.Spec.History) > 0:
		return a.Spec.History[0].First >= began
	}
	return a.Spec.Ready == "Unknown"
}

// placeholderFor names a missing object, in the version that its manifest, its peers or the cluster use.
func (c *Cluster) placeholderFor(ref snapshot.Ref, lister *Applier) *snapshot.Object {
	object := &snapshot.Object{Type: &snapshot.Type{GroupKind: ref.GroupKind, Version: c.index().kinds[ref.GroupKind]}, Namespace: ref.Namespace,
		Name: ref.Name}
	if kind, known := c.Kind(ref.GroupKind); known && len(kind.Versions) > 0 {
		object.Version = kind.Versions[0]
	}
	if manifest := lister.manifestOf(ref); manifest != nil {
		object.Version, object.Labels = manifest.Version, manifest.Labels
		if lister.Spec.Helm != nil {
			object.Annotations = snapshot.Pairs{{Key: ownership.HelmReleaseName.Name(), Value: lister.Spec.Helm.Release}}
		}
	}
	return object
}

// Missing returns the objects that an applier lists and that are known not to be there, in order.
func (c *Cluster) Missing() []*snapshot.Object { return c.index().absences().missing }

// FindMissing returns one of them, or nil.
func (c *Cluster) FindMissing(ref snapshot.Ref) *snapshot.Object {
	return (&snapshot.Context{Objects: c.Missing()}).Find(ref)
}

// ListedAndNotRead returns what appliers list, and the reading neither holds nor shows to be gone. A ref may repeat.
func (c *Cluster) ListedAndNotRead() []snapshot.Ref { return c.index().absences().notRead }

// NotRead counts the objects that an applier, or with nil any applier, lists and that were not read.
func (c *Cluster) NotRead(applier *Applier) (count int) {
	for lister, unread := range c.index().absences().unread {
		if applier == nil || lister.Object == applier.Object {
			count += unread
		}
	}
	return count
}

// ResetToMissing is Reset, for an object that is not there.
func (s *Subject) ResetToMissing(c *Cluster, object *snapshot.Object) {
	*s = Subject{Object: object, Cluster: c, Claims: s.Claims[:0], Missing: true}
	for _, applier := range c.index().absences().listers[object.Ref()] {
		s.claim(Claim{Applier: applier, Listed: true})
	}
}

var jobTTL = snapshot.PathOf("spec", "ttlSecondsAfterFinished")

// Recreation says what becomes of a missing object's deletion. It returns false if there is a good reason for it not to be there.
func (s *Subject) Recreation() (worst Outcome, deleted bool) {
	var before *snapshot.Object
	if s.Cluster.Baseline != nil {
		before = s.Cluster.Baseline.Find(s.Ref())
	}
	for _, claim := range s.Claims {
		if claim.expectsAbsence(before) {
			continue
		}
		edit := Edit{Writer: remover, Removed: true, Deleted: true}
		ignored := slices.ContainsFunc(claim.Spec.Ignore, func(rule snapshot.IgnoreRule) bool {
			return claim.Spec.Helm != nil && slices.Contains(rule.Paths, "") && optout.Selects(rule.Target, s.Object)
		})
		outcome := claim.behaviour().outcomeFor(claim, edit, facts{declared: true, ignored: ignored})
		if helm := claim.Spec.Helm; helm != nil && s.Kind == definitionKind && !claim.HasSource() && helm.DriftMode == "enabled" &&
			outcome.Basis != ReleasedByHand {
			outcome = unknown(model.Need{Input: inputs.HelmReleases, Rest: ", to see whether the CRD is in the chart's templates or its crds folder"},
				"drift correction is on")
		}
		if outcome.Verdict == model.Deferred && claim.mayBeUninstalled() {
			outcome = unknown(model.Need{Input: inputs.HelmReleases, Rest: ", to see whether the release was uninstalled"},
				"all objects of the release are gone")
		}
		outcome.Claim = claim
		outcome.because(claim.String() + " lists the object")
		if !deleted || outcome.outranks(&worst) {
			worst, deleted = outcome, true
		}
	}
	if s.Cluster.Origin != snapshot.Live {
		worst.assuming("the dump holds every " + s.Kind + " of the cluster, since it holds some")
	}
	return worst, deleted
}

// expectsAbsence reports whether the applier may list the object although it never made it, or although it goes by itself.
// before is the object in the baseline, and may be nil.
func (c *Claim) expectsAbsence(before *snapshot.Object) bool {
	s, helm := c.Subject, c.Spec.Helm
	_, skipped := c.OptOut(optout.StopsApply)
	switch {
	case skipped || c.Is(snapshot.Deleting) || c.HasSource() && c.Manifest == nil && helm == nil && c.Spec.Build.Unnamed+len(c.Spec.Build.Lacks) == 0:
		return true
	case before != nil && c.Manifest == nil && slices.ContainsFunc(markersOf(before, nil), func(m optout.Marker) bool {
		return c.Honours(optout.Marker{Pair: m.Pair, Meant: m.Meant, Flaw: m.Flaw, Live: true, Declared: true}) &&
			m.Meant.Effect&optout.StopsApply != 0
	}):
		return true
	case s.Kind == "Job" && c.Manifest != nil:
		return c.Manifest.Fields.Has(jobTTL)
	case s.Kind == "Job":
		return before == nil || len(ownership.Owners(before, jobTTL)) > 0
	case helm == nil || before != nil:
		return false
	case c.isFromCRDsFolder():
		return helm.SkipsCRDs || helm.InstallSkipsCRDs
	}
	return helm.Status != "deployed" && helm.Status != "" // A release that failed lists what it did not get to.
}
