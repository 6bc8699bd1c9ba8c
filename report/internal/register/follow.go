package register

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// follow closes an open change, as far as this reading shows it gone.
func (r *Recorder) follow(change *model.SeenChange) {
	ref := change.Ref()
	object := r.cluster.Find(ref)
	switch {
	case !r.cluster.Shows(ref) || object != nil && object.Is(snapshot.Damaged):
	case object == nil && change.Action != snapshot.Deleted:
		r.close(change, model.StatusClosed)
	case object == nil && r.cluster.ShowsAbsence(ref) && r.cluster.FindMissing(ref) == nil && len(r.cluster.ListedBy(ref)) == 0 &&
		r.cluster.Fleet.NoLongerLists(change.Applier, ref):
		r.close(change, model.StatusAdopted)
	case object == nil:
	case change.Action == snapshot.Deleted:
		r.close(change, recreated(r.cluster.Subject(object)))
	case object.Created.UTC().After(change.To.Add(blame.ReadingSlack)):
		r.close(change, model.StatusClosed)
	case change.Action == snapshot.Created && len(r.cluster.Subject(object).Claims) > 0:
		r.close(change, model.StatusAdopted)
	case change.Action == snapshot.Updated:
		s := r.cluster.Subject(object)
		for _, field := range slices.Clone(change.Held) {
			if status := statusOfField(s, change, field); status != model.StatusOpen {
				r.drop(change, field, status)
			}
		}
	}
}

func (r *Recorder) close(change *model.SeenChange, status model.Status) {
	change.Status, change.ClosedBy, change.ClosedAt, change.Held = status, r.policy.Run, r.cluster.ReadAt, nil
}

// drop takes a field from a change, which ends with its last one.
func (r *Recorder) drop(change *model.SeenChange, field snapshot.Path, status model.Status) {
	change.Held = slices.DeleteFunc(change.Held, func(held snapshot.Path) bool { return held == field })
	if len(change.Held) == 0 {
		r.close(change, status)
	}
}

// recreated tells what ended a deletion, from the object that is there again.
func recreated(s *verdict.Subject) model.Status {
	if len(s.Claims) > 0 && ownership.LastApplied(s.Object) != 0 && !wroteByHandSince(s, 0) {
		return model.StatusReverted
	}
	return model.StatusClosed
}

func wroteByHandSince(s *verdict.Subject, since snapshot.Time) bool {
	return slices.ContainsFunc(s.Entries, func(e snapshot.Entry) bool { return e.Time > since && s.IsByHand(&e) })
}

func statusOfField(s *verdict.Subject, change *model.SeenChange, field snapshot.Path) model.Status {
	owners := ownership.Owners(s.Object, field)
	own := slices.IndexFunc(owners, func(e *snapshot.Entry) bool { return isOf(change, e) })
	seenAt := snapshot.Time(change.To.Unix())
	if len(s.Claims) == 0 {
		if own >= 0 || change.Writer == nil && len(owners) == 0 {
			return model.StatusOpen
		}
		return model.StatusClosed
	}
	claim := s.Claims[max(0, slices.IndexFunc(s.Claims, func(c *verdict.Claim) bool { return c.Owns(field) }))]
	applied, agrees := ownership.LastApplied(s.Object), claim.Owns(field) || claim.IsAsDeclared(field)
	switch {
	case own >= 0 && owners[own].Time > change.Written && (agrees || change.Verdict == model.Reverted && applied > seenAt):
		return model.StatusClosed // It was put back by hand, or undone and made again.
	case own >= 0 && agrees && claim.Manifest.ValueOf(field) == nil || own >= 0 && claim.IsAsDeclared(field):
		return model.StatusAdopted
	case own >= 0:
		return model.StatusOpen
	case change.Writer == nil && len(owners) == 0 && !agrees:
		return statusOfRemoval(claim, field)
	case change.Undeclared && claim.Owns(field):
		return model.StatusAdopted
	case change.Verdict == model.Sticks || !claim.RanSince(change.To) || wroteByHandSince(s, max(seenAt, change.Written)) ||
		len(owners) > 0 && !claim.Owns(field):
		return model.StatusClosed
	case change.Writer != nil && claim.Owns(field) && claim.TakesOver(change.Writer) && change.Applier != nil &&
		claim.ManifestsChangedSince(change.To, change.Applier.Revision):
		return revertedOrAdopted(claim, change, field)
	}
	return model.StatusReverted
}

// statusOfRemoval is for a field that is still gone. A workload at zero is down, whatever its source declares.
func statusOfRemoval(claim *verdict.Claim, field snapshot.Path) model.Status {
	if claim.Manifest == nil || claim.Manifest.Fields.Touches(field) || field == ownership.Replicas && claim.Subject.Is(snapshot.ScaledToZero) {
		return model.StatusOpen
	}
	return model.StatusAdopted
}

// revertedOrAdopted is for a field that new manifests took over. That looks the same whichever value they have, so only the values tell.
func revertedOrAdopted(claim *verdict.Claim, change *model.SeenChange, field snapshot.Path) model.Status {
	live, known := liveValue(change.Values, field.String())
	if !known || claim.Manifest == nil {
		return model.StatusClosed
	}
	switch i := slices.IndexFunc(claim.Manifest.Plain, func(v snapshot.Value) bool { return v.Field == field }); {
	case i < 0:
		return model.StatusClosed
	case claim.Manifest.Plain[i].Declared == live:
		return model.StatusAdopted
	}
	return model.StatusReverted
}

// statusOfHelmCommand is for the entry of a Helm command run by hand. That also owns every field that it left as it was, so sharing shows nothing.
func statusOfHelmCommand(s *verdict.Subject, entry *snapshot.Entry) model.Status {
	if slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.IsReleasedByHand(entry) }) {
		return model.StatusOpen
	}
	if entry.Time == 0 || s.HelmReleaseTookFrom(entry) {
		return model.StatusReverted
	}
	return model.StatusClosed // Flux's new release took nothing back from it.
}
