package register

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/config"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// The reasons for which a logged write is in no row.
const (
	refused       = "refused, or a dry run"
	byControllers = "by controllers"
	byPrograms    = "by a service account's own program; its change is a row only if a run saw it"
	routine       = "to a status, an Event, a Lease or the like"
	overLimit     = "past the limit on one run's logged writes"
	helmRecord    = "to Helm's record of a release"
	notFluxs      = "to an object that Flux does not apply, and that no person made"
	bookkeeping   = "a request to reconcile, or other bookkeeping"
)

// addLog adds the cluster's logged writes to the register, and settles each that has no result yet.
// concerned are the objects that have both a logged write and a change that a run saw.
func (r *Recorder) addLog(concerned map[snapshot.Ref]bool) {
	kept := r.kept
	if log := r.cluster.AuditLog; log != nil {
		for _, write := range log.Logged {
			kept.Writes = append(kept.Writes, &ledger.KeptWrite{LoggedWrite: write})
		}
		// Logs overlap. The sort is stable, so of two copies the settled one stays.
		slices.SortStableFunc(kept.Writes, func(a, b *ledger.KeptWrite) int { return a.Compare(b.LoggedWrite) })
		kept.Writes = slices.CompactFunc(kept.Writes, func(a, b *ledger.KeptWrite) bool { return a.Compare(b.LoggedWrite) == 0 })
		kept.Hours = ledger.MergeHours(kept.Hours, log.Hours)
		if log.Unreadable > 0 {
			// A log that has grown takes the place of its earlier reading.
			kept.Flawed = slices.DeleteFunc(kept.Flawed, func(earlier ledger.FlawedLog) bool { return earlier.From.Equal(log.From) })
			kept.Flawed = append(kept.Flawed, ledger.FlawedLog{Period: model.Period{From: log.From, To: log.To}, Unreadable: log.Unreadable})
		}
	}
	kept.Writes = slices.DeleteFunc(kept.Writes, func(w *ledger.KeptWrite) bool { return w.ByProgram && !concerned[w.Object] })
	for _, w := range kept.Writes {
		ref := w.Object
		if w.Action == snapshot.Created && (ref.Namespace == "" || r.cluster.AppliesIn(ref.Namespace)) && r.cluster.Find(ref) == nil {
			concerned[ref] = true // A person made it, and it is gone again or was not read.
		}
	}
	for _, w := range kept.Writes {
		isSettled := w.LeftOut != "" || w.Status != "" && w.Status != ledger.StatusOpen
		if !w.ByProgram && !isSettled && (r.cluster.Failure == "" || len(kept.Readings) == 0) {
			r.settle(w, concerned[w.Object])
		}
	}
}

func (r *Recorder) loggedAndSeen() map[snapshot.Ref]bool {
	objects := map[snapshot.Ref]bool{}
	for object := range r.kept.Packed.Within(stored.Range{}).Before(nil) {
		if r.logged[object] {
			objects[object] = true
		}
	}
	return objects
}

// settle says whether a write is a change, and what the reading shows of it. concerned is set if other evidence puts its object in the register.
func (r *Recorder) settle(w *ledger.KeptWrite, concerned bool) {
	ref, managers := w.Object, r.cluster.Fleet.Catalogue
	object, listers := r.cluster.Find(ref), r.cluster.ListedBy(ref)
	switch {
	case ref.IsSecret() && (strings.HasPrefix(ref.Name, "sh.helm.release.v1.") || ref.Name == "" && strings.EqualFold(w.Client, "helm")):
		w.LeftOut = helmRecord
		return
	case managers.Lookup(w.Client).Class.IsRoutine():
		w.LeftOut = byControllers
		return
	case !concerned && len(listers) == 0 && !r.covers(w):
		w.LeftOut = notFluxs
		return
	}
	status := ledger.StatusUnknown
	if len(listers) > 0 {
		w.Applier = cmp.Or(w.Applier, r.names.ApplierOf(listers[0]))
	}
	if object != nil {
		s := r.cluster.Subject(object)
		if len(s.Claims) > 0 {
			w.Applier = cmp.Or(w.Applier, r.names.ApplierOf(s.Claims[0].Applier))
		}
		w.APIVersion, w.Team = object.APIVersion(), config.TeamOf(&r.policy.Policy, r.cluster.Context, object)
		status = statusOfWrite(s, w)
		if status == "" {
			w.LeftOut = bookkeeping
			return
		}
	} else if ref.Name != "" && r.cluster.Shows(ref) && len(listers) == 0 {
		status = ledger.StatusClosed
	}
	rule := "out-of-band-change"
	if w.Applier == nil && !ref.IsFlux() {
		rule = "unmanaged-object"
	} else if w.Action == snapshot.Deleted {
		rule = "object-missing"
	}
	w.Waiver = cmp.Or(w.Waiver, r.policy.WaiverOf(&model.Finding{
		Rule: rule, Context: r.cluster.Label, Object: objectOf(w), Managers: managersOf(w), Users: []string{w.User},
	}, r.cluster.Name, w.Time, w.Time))
	if !w.Time.Before(r.cluster.ReadAt.Add(time.Second)) {
		return // The next reading will show.
	}
	w.Status = status
	if status != ledger.StatusOpen && status != ledger.StatusUnknown {
		w.ClosedBy, w.ClosedAt = r.policy.Run, r.cluster.ReadAt
	}
}

// covers reports whether the register is about the write's object: one that Flux applies, one of Flux's own, or an unmanaged one.
func (r *Recorder) covers(w *ledger.KeptWrite) bool {
	ref := w.Object
	if len(r.kept.Readings) == 0 || ref.Name == "" && (ref.Namespace == "" || r.cluster.AppliesIn(ref.Namespace)) {
		return ref.Kind != "Node" && (ref.Kind != "Pod" || w.Action != snapshot.Deleted) // Nothing tells what Flux applies.
	}
	for _, cluster := range []*verdict.Cluster{r.cluster, r.cluster.Baseline} {
		if cluster == nil {
			continue
		}
		if object := cluster.Find(ref); object != nil {
			s := cluster.Subject(object)
			return s.IsAudited() || s.UnmanagedCreator() != nil
		}
	}
	return ref.IsFlux()
}

// statusOfWrite is empty for a write that changed nothing of substance.
func statusOfWrite(s *verdict.Subject, w *ledger.KeptWrite) ledger.Status {
	at := snapshot.Time(w.Time.Unix())
	own := slices.IndexFunc(s.Entries, func(e snapshot.Entry) bool { return w.WroteAs(*e.Writer) && (e.Time == 0 || e.Time >= at-1) })
	switch {
	case w.Action == snapshot.Deleted && s.Is(snapshot.Deleting):
		return ledger.StatusOpen
	case w.Action == snapshot.Deleted:
		return recreated(s)
	case s.Created > at+1:
		return ledger.StatusClosed
	case w.Action == snapshot.Created && len(s.Claims) > 0:
		return ledger.StatusAdopted
	case w.Action == snapshot.Created:
		return ledger.StatusOpen
	case own >= 0:
		return statusOfEntry(s, &s.Entries[own], at)
	case len(s.Claims) == 0:
		return ledger.StatusUnknown
	}
	claim := s.Claims[0]
	switch undone := ownership.LastApplied(s.Object) >= at; {
	case undone && !wroteByHandSince(s, at) && (claim.Spec.Helm != nil || !claim.ManifestsChangedSince(w.Time, revisionBefore(s))):
		return ledger.StatusReverted
	case undone || s.Before != nil || claim.Manifest != nil:
		return ledger.StatusClosed
	}
	return ledger.StatusUnknown // It may have removed a field, which takes a baseline or the source to see.
}

func revisionBefore(s *verdict.Subject) string {
	if s.Before != nil {
		if claims := s.Cluster.Baseline.Subject(s.Before).Claims; len(claims) > 0 {
			return claims[0].Spec.Revision
		}
	}
	return ""
}

func statusOfEntry(s *verdict.Subject, entry *snapshot.Entry, at snapshot.Time) ledger.Status {
	if entry.Time <= at+1 && (!ownership.IsSubstantial(entry) || ownership.HasBookkeeping(entry)) {
		return ""
	}
	status := ledger.StatusClosed
	for field := range ownership.Substantial(entry) {
		switch {
		case slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.Owns(field) }):
			status = ledger.StatusAdopted
		case !slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.IsAsDeclared(field) }):
			return ledger.StatusOpen
		}
	}
	if s.IsHelmByHand(entry) {
		return statusOfHelmCommand(s, entry)
	}
	return status
}

func objectOf(w *ledger.KeptWrite) model.Object {
	return model.Object{APIVersion: w.APIVersion, Kind: w.Object.Kind, Namespace: w.Object.Namespace, Name: w.Object.Name}
}

func managersOf(w *ledger.KeptWrite) []string {
	if name := cmp.Or(w.Manager, w.Client); name != "" {
		return []string{name}
	}
	return nil
}
