package verdict

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// HelmByHand is what Helm itself has done to a HelmRelease's release. The controller makes a new release at its next turn.
type HelmByHand struct {
	// Revisions are those that were stored by hand, oldest first. Without Helm's Secrets there are none, and only entries tell.
	Revisions []snapshot.HelmRevision
	// Uninstalled is set if the release's objects are gone, and Unstored if only its Secrets are.
	Uninstalled, Unstored bool
	Users                 []string
	// Time is that of the latest command, and may be zero.
	Time snapshot.Time
}

// HelmByHand returns what was done to the applier's release since the controller made it, or nil.
func (a *Applier) HelmByHand() *HelmByHand {
	if a.Spec.Helm == nil {
		return nil
	}
	a.byHandOnce.Do(func() {
		if target := a.Target(); target != nil {
			a.byHand = a.findHelmByHand(target)
		}
	})
	return a.byHand
}

func (a *Applier) findHelmByHand(target *Cluster) *HelmByHand {
	helm, storage := a.Spec.Helm, cmp.Or(a.Spec.Helm.Storage, &snapshot.HelmStorage{})
	found := HelmByHand{Revisions: storage.ByHand}
	if len(found.Revisions) > 0 {
		for _, revision := range found.Revisions {
			found.Time, found.Uninstalled = revision.Time, revision.Action == snapshot.HelmUninstall
			found.addLogged(a.writesToRevision(target, revision.Version), snapshot.Created, found.Uninstalled)
		}
		if len(found.Users) == 0 {
			found.addEntries(a, target)
		}
		return &found
	}
	if found.addEntries(a, target) || a.Spec.Build != nil && a.Spec.Build.Superseded {
		return &found
	}
	deleted := found.addLogged(a.writesToRevision(target, helm.Version), snapshot.Deleted, false)
	if !storage.Absent && (!deleted || a.HasStoredRelease()) {
		return nil
	}
	// A dump may just lack the Secret, so there the objects must be gone too.
	found.Uninstalled = a.Cluster == target && a.hasLostEveryObject(target)
	found.Unstored = !found.Uninstalled && storage.Absent && target.Origin == snapshot.Live
	if !found.Uninstalled && !found.Unstored {
		return nil
	}
	return &found
}

// writesToRevision returns the logged writes to a revision's Secret since the controller's last release.
func (a *Applier) writesToRevision(target *Cluster, version int) []snapshot.LoggedWrite {
	if target.AuditLog == nil {
		return nil
	}
	helm := a.Spec.Helm
	name := "sh.helm.release.v1." + helm.Release + ".v" + strconv.Itoa(version)
	writes := target.AuditLog.WritesTo(snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: "Secret"}, Namespace: helm.StorageNamespace, Name: name})
	return slices.DeleteFunc(slices.Clone(writes), func(w snapshot.LoggedWrite) bool {
		return w.ByProgram || w.Time.Before(helm.Deployed.UTC()) || w.Time.After(target.ReadAt.Add(blame.ReadingSlack))
	})
}

// addLogged adds the user of the last write with that action, or with any, and reports whether there is one.
func (h *HelmByHand) addLogged(writes []snapshot.LoggedWrite, action snapshot.Action, anyAction bool) bool {
	for _, write := range slices.Backward(writes) {
		if anyAction || write.Action == action {
			h.Users, h.Time = appendNew(h.Users, write.User), cmp.Or(h.Time, snapshot.Time(write.Time.Unix()))
			return true
		}
	}
	return false
}

// addEntries adds the entries that Helm has written on the release's objects since, and reports whether there are any.
func (h *HelmByHand) addEntries(a *Applier, target *Cluster) (found bool) {
	for _, object := range target.writtenByHelm[cmp.Or(a.Spec.Helm.Release, path.Base(a.Spec.Helm.Target))] {
		if owner, _ := a.Role.NamedBy(object.Labels); owner != a.Ref() && !slices.Contains(a.Spec.Inventory, object.Ref().InventoryID()) {
			continue
		}
		for i := range object.Entries {
			if entry := &object.Entries[i]; ownership.IsHelmCLI(entry) && a.isAfterRelease(object, entry) {
				found, h.Time = true, max(h.Time, entry.Time)
				h.addAttributed(object, i)
			}
		}
	}
	return found
}

func (h *HelmByHand) addAttributed(object *snapshot.Object, entry int) {
	for _, by := range object.Details().Attributions {
		if by.Entry == entry && !by.Earlier {
			h.Users = appendNew(h.Users, by.User)
		}
	}
}

// noteHelmWrites remembers an object that Helm's CLI has written, under the name of its release.
func (c *Cluster) noteHelmWrites(object *snapshot.Object) {
	for i := range object.Entries {
		if ownership.IsHelmCLI(&object.Entries[i]) {
			release := cmp.Or(object.Annotations.Get(ownership.HelmReleaseName.Name()), object.Labels.Get(snapshot.HelmRelease.NameLabel))
			c.writtenByHelm[release] = append(c.writtenByHelm[release], object)
			return
		}
	}
}

func (a *Applier) isAfterRelease(object *snapshot.Object, entry *snapshot.Entry) bool {
	last := a.Spec.Helm.Deployed
	if own := ownership.EntryOf(object, a.Role); own != nil && last == 0 {
		last = own.Time
	}
	return last != 0 && entry.Time > last
}

// hasLostEveryObject reports whether all that an uninstall would delete is gone from the target, as far as that was read.
func (a *Applier) hasLostEveryObject(target *Cluster) (lost bool) {
	key, keep, _ := strings.Cut(HelmKeep, ": ")
	for ref := range a.listed {
		switch object := target.Find(ref); {
		case object == nil:
			lost = lost || target.FindMissing(ref) != nil
		case object.Annotations.Get(key) != keep && object.Kind != definitionKind && !object.Is(snapshot.Deleting):
			return false
		}
	}
	return lost
}

// ReleaseFailure says why the stored release could not be read, or is empty. One that was uninstalled has nothing to read.
func (a *Applier) ReleaseFailure() string {
	if a.Spec.Helm == nil || a.Spec.Build == nil || a.Spec.Build.Failure == "" || a.Spec.Build.Rendered {
		return ""
	}
	if byHand := a.HelmByHand(); byHand != nil && (byHand.Uninstalled || byHand.Unstored || len(byHand.Revisions) > 0) {
		return ""
	}
	return a.Spec.Build.Failure
}

const releasesAgain = "after Helm is run by hand, helm-controller makes a new release at its next turn"

// ReleasingAgain says what becomes of a Helm command that was run by hand on the applier's release.
func (a *Applier) ReleasingAgain() Outcome {
	outcome := outcomeIn(a.presentState(), ReleasedByHand, releasesAgain)
	outcome.Claim = &Claim{Applier: a}
	outcome.assuming(a.controllerAssumption())
	return outcome
}

// IsReleasedByHand reports whether an entry is from a Helm command that came after the controller's last release.
func (c *Claim) IsReleasedByHand(entry *snapshot.Entry) bool {
	if c.Spec.Helm == nil || !ownership.IsHelmCLI(entry) {
		return false
	}
	if c.isAfterRelease(c.Subject.Object, entry) {
		return true
	}
	// An apply that changes no value has no time, and a command may come in the second of the release.
	byHand := c.HelmByHand()
	return byHand != nil && (entry.Time == 0 && entry.Operation == snapshot.Apply ||
		len(byHand.Revisions) > 0 && byHand.Revisions[0].Time != 0 && entry.Time >= byHand.Revisions[0].Time)
}

// IsHelmByHand reports whether the entry is from a Helm command that was run on a HelmRelease's release, whether or not Flux has undone it.
// An entry from before the HelmRelease existed is that of an adopted release.
func (s *Subject) IsHelmByHand(entry *snapshot.Entry) bool {
	return ownership.IsHelmCLI(entry) && slices.ContainsFunc(s.Claims, func(c *Claim) bool {
		return c.IsReleasedByHand(entry) ||
			c.Spec.Helm != nil && (entry.Time == 0 && entry.Operation == snapshot.Apply || c.Created != 0 && entry.Time > c.Created)
	})
}

// afterReleaseByHand is the outcome of a change that Helm's CLI made, or would make.
func (c *Claim) afterReleaseByHand(edit *Edit, given facts) Outcome {
	if !given.declared && (edit.Writer.Operation == snapshot.Apply || edit.Entry == nil && !c.upgradesClientSide()) {
		return sticks(Undeclared, "a server-side upgrade cannot remove a field of the helm entry")
	}
	return c.undone(edit, ReleasedByHand, releasesAgain)
}

// mayBeUninstalled reports whether only Helm's Secrets can tell an uninstall, which Flux undoes, from deletions, which it leaves.
func (c *Claim) mayBeUninstalled() bool {
	if c.Spec.Helm == nil || c.HasStoredRelease() || c.presentState().Verdict != model.Reverted || !c.hasLostEveryObject(c.Subject.Cluster) {
		return false
	}
	write, logged := c.Subject.LoggedRemoval(nil, false)
	return !logged || strings.EqualFold(write.Client, "helm")
}

// WasRemovedByHelm reports whether the audit log shows that Helm's CLI deleted the missing object.
func (s *Subject) WasRemovedByHelm() bool {
	write, logged := s.LoggedRemoval(nil, false)
	return s.Missing && logged && strings.EqualFold(write.Client, "helm")
}

// HelmReleaseTookFrom reports whether helm-controller owns a field of the chart that the entry of a Helm command does not.
func (s *Subject) HelmReleaseTookFrom(entry *snapshot.Entry) bool {
	for field := range ownership.Substantial(cmp.Or(s.EntryOf(snapshot.HelmRelease), entry)) {
		if !entry.Fields.Touches(field) && !strings.HasPrefix(field.Name(), snapshot.HelmRelease.Group) {
			return true
		}
	}
	return false
}
