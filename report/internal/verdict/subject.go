package verdict

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// Subject is an object with its links to Flux's appliers.
type Subject struct {
	*snapshot.Object
	Cluster *Cluster
	// Before is the object in the baseline, if it was there.
	Before *snapshot.Object
	// Claims are the appliers that apply the object, or must be taken to.
	Claims []*Claim
	// Abandoned are the appliers whose entry is still on it although they no longer do.
	Abandoned []Abandonment

	// Missing is set if an applier lists the object and it is not there. Object then only names it.
	Missing bool
	// first is room for the one claim that nearly every subject has.
	first Claim
}

// Claim links a subject to one applier.
type Claim struct {
	*Applier
	Subject *Subject
	// Listed is set when the applier's inventory proves the claim.
	Listed   bool
	Relation Relation

	// Manifest is the object in the source, if that was built and is the revision that the applier applies.
	Manifest *snapshot.Manifest
	// Markers are the opt-outs, working or not, on the object and in its source.
	Markers []optout.Marker

	assumption string
	// doubt is the evidence without which no one can say that the applier will touch the object.
	doubt string
}

// Abandonment is an applier that has walked away from an object.
type Abandonment struct {
	Role *snapshot.ApplierKind
	// Ref has no name if the owner labels are gone too.
	Ref snapshot.Ref
	// Applier is nil if it no longer exists.
	Applier    *Applier
	Assumption string
	// Unsure is why it is not proven that nothing manages the object, or is empty.
	Unsure string
}

// Subject links an object of the cluster to its appliers.
func (c *Cluster) Subject(object *snapshot.Object) *Subject {
	s := new(Subject)
	s.Reset(c, object)
	return s
}

// Reset makes s the subject of another object, which spares a loop over many the garbage. Its former claims become invalid.
func (s *Subject) Reset(c *Cluster, object *snapshot.Object) {
	*s = Subject{Object: object, Cluster: c, Claims: s.Claims[:0]}
	if c.Baseline != nil {
		s.Before = c.Baseline.Find(object.Ref())
	}
	id := object.Ref().AppendInventoryID(make([]byte, 0, 256))
	for _, applier := range c.index().listedBy[string(id)] {
		s.claim(Claim{Applier: applier, Listed: true})
	}
	if len(s.Claims) == 0 && s.IsView() {
		return
	}
	for _, role := range snapshot.ApplierKinds {
		s.followLabels(role, id)
	}
	// A chart that only lists a CRD is no applier of one that another does apply.
	if len(s.Claims) > 1 && slices.ContainsFunc(s.Claims, func(c *Claim) bool { return !c.isFromCRDsFolder() }) {
		s.Claims = slices.DeleteFunc(s.Claims, func(c *Claim) bool { return c.isFromCRDsFolder() && !c.upgradesCRDs() })
	}
}

// IsView reports whether the object only shows another, with its labels and entries: OpenShift's Project is its Namespace.
func (s *Subject) IsView() bool {
	return s.Group == "project.openshift.io" || s.Group == "authorization.openshift.io" && s.Kind != "RoleBindingRestriction"
}

func (s *Subject) claim(made Claim) *Claim {
	claim := &s.first
	if len(s.Claims) > 0 {
		claim = new(Claim)
	}
	*claim = made
	claim.Subject = s
	s.Claims = append(s.Claims, claim)
	claim.consultSource()
	claim.Markers = markersOf(s.Object, claim)
	return claim
}

// followLabels finds the claim or abandonment, if any, that no local inventory shows.
func (s *Subject) followLabels(role *snapshot.ApplierKind, id []byte) {
	ref, named := role.NamedBy(s.Labels)
	if named && slices.ContainsFunc(s.Claims, func(c *Claim) bool { return c.Ref() == ref }) {
		return
	}
	remotes := s.Cluster.Fleet.remotes[ref]
	for _, r := range remotes {
		if r.home != s.Cluster && r.lists[string(id)] {
			s.claim(Claim{Applier: r.home.Applier(ref), Listed: true})
			return
		}
	}
	// Children inherit labels, so without the applier's entry they mean nothing.
	entry := s.EntryOf(role)
	if entry == nil && (!named || !s.Is(snapshot.Damaged)) || !named && behaviours[role].traits().WritesUnlisted ||
		slices.ContainsFunc(s.Claims, func(c *Claim) bool { return c.Role.Manager == role.Manager }) {
		return
	}
	applier := s.Cluster.Applier(ref)
	if applier == nil || applier.Spec.Remote {
		if i := slices.IndexFunc(remotes, func(r *remote) bool { return r.home != s.Cluster }); i >= 0 {
			applier = remotes[i].home.Applier(ref)
		}
	}
	switch relation, why := behaviours[role].unlisted(s, applier); relation {
	case Applied:
		s.settleUnlisted(role, ref, applier, entry)
	case MaybeSkipped:
		s.claim(Claim{Applier: applier, Relation: relation, doubt: why})
	case Skipped, Hook, Generated:
		s.claim(Claim{Applier: applier, Relation: relation, assumption: why})
	case Unrelated:
	}
}

func (s *Subject) settleUnlisted(role *snapshot.ApplierKind, ref snapshot.Ref, applier *Applier, entry *snapshot.Entry) {
	abandonment := Abandonment{Role: role, Ref: ref, Applier: applier}
	switch {
	case applier == nil || applier.Spec.Remote && applier.Cluster != s.Cluster && applier.inventoryIsCurrent():
		var gone bool
		gone, abandonment.Assumption = s.Cluster.rulesOut(ref)
		if !gone || s.appliedAfterReading(applier, entry) {
			unread := unreadApplier(s.Cluster, ref)
			s.claim(Claim{Applier: unread, assumption: unread.String() + " was not read, so it is assumed to exist and to run"})
			return
		}
	case applier.Spec.Remote && applier.Cluster == s.Cluster:
		if s.Cluster.mayTargetItself(ref) {
			s.claim(Claim{Applier: applier, doubt: "the context that the spec.kubeConfig of " + applier.String() + " points to"})
			return
		}
	case applier.Spec.Inventory == nil && role == snapshot.HelmRelease:
		s.claim(Claim{
			Applier:    applier,
			assumption: applier.String() + " has no inventory, so the object's labels and its helm-controller entry stand in for one",
		})
		return
	case s.appliedAfterReading(applier, entry):
		s.claim(Claim{
			Applier: applier, assumption: "the object was applied after " + applier.String() + " was read, so it is taken to be in its inventory",
		})
		return
	case !applier.inventoryIsCurrent():
		s.claim(Claim{
			Applier: applier, doubt: "a finished apply of " + applier.String() + ", whose inventory does not list the object and may be out of date",
		})
		return
	}
	abandonment.Unsure = s.whyStillManaged(abandonment)
	s.Abandoned = append(s.Abandoned, abandonment)
}

// whyStillManaged says what may still manage an object that its applier has left.
func (s *Subject) whyStillManaged(left Abandonment) string {
	other := slices.IndexFunc(s.Entries, func(e snapshot.Entry) bool { return s.IsOtherApplier(&e) || ownership.IsHelmCLI(&e) })
	switch {
	case s.Is(snapshot.Owned):
		return "another object owns it"
	case other >= 0:
		return words.Clip(s.Entries[other].Manager) + " applies it too"
	case left.Applier == nil:
		return "an applier in a cluster that was not read may apply it"
	case !s.Cluster.Whole:
		return "an applier that is not in this dump may list it"
	case left.Applier.RunBy.Version == nil && left.Applier.Traits().MayUnlistSkipped:
		return "the version of " + left.Role.Manager + " is not known, and some versions do not list an object that they skip"
	case s.Kind == definitionKind || s.GroupKind == Namespace:
		return "deleting it deletes all that it holds, which Flux may manage"
	}
	return ""
}

// appliedAfterReading reports whether the object may be newer than the reading of its applier, which may be nil.
func (s *Subject) appliedAfterReading(applier *Applier, entry *snapshot.Entry) bool {
	if s.Is(snapshot.Recent) {
		return true
	}
	if entry == nil || s.Cluster.Origin != snapshot.Live {
		return false
	}
	if applier != nil {
		return applier.Cluster != s.Cluster && applier.Cluster.Origin == snapshot.Live && entry.Time.UTC().After(applier.Cluster.ReadAt)
	}
	return !s.Cluster.hasAppliers && slices.ContainsFunc(s.Cluster.Fleet.Clusters, func(hub *Cluster) bool {
		return hub.hasAppliers && hub.Origin == snapshot.Live && entry.Time.UTC().After(hub.ReadAt)
	})
}

// rulesOut reports whether an applier that was not found can be called gone, and on what assumption.
func (c *Cluster) rulesOut(applier snapshot.Ref) (gone bool, assumption string) {
	if !c.Whole || !c.Read(applier) || c.lostItsHub(applier) {
		return false, ""
	}
	blind := slices.ContainsFunc(c.Fleet.Clusters, func(other *Cluster) bool { return !other.Whole || other.mayLackAnything || !other.Read(applier) })
	_, served := c.Kind(applier.GroupKind)
	local := served || c.Origin == snapshot.Dump
	if blind {
		// A cluster with appliers of its own most likely had this one too. One without is a spoke, and its hub may be the unread one.
		return local && c.hasAppliers, "none of the clusters that were not fully read applies to this one"
	}
	return local || len(c.Hubs()) > 0, "no cluster outside this report applies to this one"
}

// mayTargetItself reports whether the cluster's remote applier is not seen to apply to any other.
func (c *Cluster) mayTargetItself(applier snapshot.Ref) bool {
	return slices.ContainsFunc(c.Fleet.remotes[applier], func(r *remote) bool { return r.home == c && len(r.targets) == 0 })
}

// IsAudited reports whether the object is Flux's own or one that Flux applies.
func (s *Subject) IsAudited() bool { return len(s.Claims) > 0 || s.IsFlux() }

// Chain returns the applier of the object, that applier's applier, and so on up to a root or a cycle.
func (s *Subject) Chain() (chain []*Applier) {
	for at := s; len(at.Claims) > 0; {
		applier := at.Claims[0].Applier
		if slices.ContainsFunc(chain, func(a *Applier) bool { return a.Object == applier.Object }) {
			break
		}
		chain = append(chain, applier)
		at = applier.Cluster.Subject(applier.Object)
	}
	return chain
}

// IsExamined reports whether the rules look at the object: it is audited, or was once applied.
func (s *Subject) IsExamined() bool { return s.IsAudited() || len(s.Abandoned) > 0 }

// AsApplier returns the subject as an applier, or nil if it is none.
func (s *Subject) AsApplier() *Applier {
	if applierSpec(s.Object) == nil {
		return nil
	}
	return s.Cluster.Applier(s.Ref())
}
