package register

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/ledger"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// follow closes an open change, as far as this reading shows it gone. s is nil if the reading lacks the object.
func (r *Recorder) follow(change *ledger.SeenChange, s *verdict.Subject) {
	switch ref := change.Ref(); {
	case !r.cluster.Shows(ref) || s != nil && s.Is(snapshot.Damaged):
	case s == nil && change.Action != snapshot.Deleted:
		r.close(change, ledger.StatusClosed)
	case s == nil && r.cluster.ShowsAbsence(ref) && r.cluster.FindMissing(ref) == nil && len(r.cluster.ListedBy(ref)) == 0 &&
		r.cluster.Fleet.NoLongerLists(change.Applier, ref):
		r.close(change, ledger.StatusAdopted)
	case s == nil:
	case change.Action == snapshot.Deleted:
		r.close(change, recreated(s))
	case s.Created.UTC().After(change.To.Add(blame.ReadingSlack)):
		r.close(change, ledger.StatusClosed)
	case change.Action == snapshot.Created && len(s.Claims) > 0:
		r.close(change, ledger.StatusAdopted)
	case change.Action == snapshot.Updated:
		for _, field := range slices.Clone(change.Held) {
			if status := statusOfField(s, change, field); status != ledger.StatusOpen {
				r.drop(change, field, status)
			}
		}
	}
}

func (r *Recorder) close(change *ledger.SeenChange, status ledger.Status) {
	change.Status, change.ClosedBy, change.ClosedAt, change.Held = status, r.policy.Run, r.cluster.ReadAt, nil
}

// drop takes a field from a change, which ends with its last one.
func (r *Recorder) drop(change *ledger.SeenChange, field snapshot.Path, status ledger.Status) {
	change.Held = slices.DeleteFunc(change.Held, func(held snapshot.Path) bool { return held == field })
	if len(change.Held) == 0 {
		r.close(change, status)
	}
}

// recreated tells what ended a deletion, from the object that is there again.
func recreated(s *verdict.Subject) ledger.Status {
	if len(s.Claims) > 0 && ownership.LastApplied(s.Object) != 0 && !wroteByHandSince(s, 0) {
		return ledger.StatusReverted
	}
	return ledger.StatusClosed
}

func wroteByHandSince(s *verdict.Subject, since snapshot.Time) bool {
	return slices.ContainsFunc(s.Entries, func(e snapshot.Entry) bool { return e.Time > since && s.IsByHand(&e) })
}

func statusOfField(s *verdict.Subject, change *ledger.SeenChange, field snapshot.Path) ledger.Status {
	owners := ownership.Owners(s.Object, field)
	own := slices.IndexFunc(owners, func(e *snapshot.Entry) bool { return isOf(change, e) })
	seenAt := snapshot.Time(change.To.Unix())
	if len(s.Claims) == 0 {
		if own >= 0 || change.Writer == nil && len(owners) == 0 {
			return ledger.StatusOpen
		}
		return ledger.StatusClosed
	}
	claim := s.Claims[max(0, slices.IndexFunc(s.Claims, func(c *verdict.Claim) bool { return c.Owns(field) }))]
	applied, agrees := ownership.LastApplied(s.Object), claim.Owns(field) || claim.IsAsDeclared(field)
	switch {
	case own >= 0 && owners[own].Time > change.Written && (agrees || change.Verdict == model.Reverted && applied > seenAt):
		return ledger.StatusClosed // It was put back by hand, or undone and made again.
	case own >= 0 && agrees && claim.Manifest.ValueOf(field) == nil || own >= 0 && claim.IsAsDeclared(field):
		return ledger.StatusAdopted
	case own >= 0:
		return ledger.StatusOpen
	case change.Writer == nil && len(owners) == 0 && !agrees:
		return statusOfRemoval(claim, field)
	case change.Undeclared && claim.Owns(field):
		return ledger.StatusAdopted
	case change.Verdict == model.Sticks || !claim.RanSince(change.To) || wroteByHandSince(s, max(seenAt, change.Written)) ||
		len(owners) > 0 && !claim.Owns(field):
		return ledger.StatusClosed
	case change.Writer != nil && claim.Owns(field) && claim.TakesOver(change.Writer) && change.Applier != nil &&
		claim.ManifestsChangedSince(change.To, change.Applier.Revision):
		return revertedOrAdopted(claim, change, field)
	}
	return ledger.StatusReverted
}

// statusOfRemoval is for a field that is still gone. A workload at zero is down, whatever its source declares.
func statusOfRemoval(claim *verdict.Claim, field snapshot.Path) ledger.Status {
	if claim.Manifest == nil || claim.Manifest.Fields.Touches(field) || field == ownership.Replicas && claim.Subject.Is(snapshot.ScaledToZero) {
		return ledger.StatusOpen
	}
	return ledger.StatusAdopted
}

// revertedOrAdopted is for a field that new manifests took over. That looks the same whichever value they have, so only the values tell.
func revertedOrAdopted(claim *verdict.Claim, change *ledger.SeenChange, field snapshot.Path) ledger.Status {
	live, known := liveValue(change.Values, field.String())
	if !known || claim.Manifest == nil {
		return ledger.StatusClosed
	}
	switch i := slices.IndexFunc(claim.Manifest.Plain, func(v snapshot.Value) bool { return v.Field == field }); {
	case i < 0:
		return ledger.StatusClosed
	case claim.Manifest.Plain[i].Declared == live:
		return ledger.StatusAdopted
	}
	return ledger.StatusReverted
}

// statusOfHelmCommand is for the entry of a Helm command run by hand. That also owns every field that it left as it was, so sharing shows nothing.
func statusOfHelmCommand(s *verdict.Subject, entry *snapshot.Entry) ledger.Status {
	if slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.IsReleasedByHand(entry) }) {
		return ledger.StatusOpen
	}
	if entry.Time == 0 || s.HelmReleaseTookFrom(entry) {
		return ledger.StatusReverted
	}
	return ledger.StatusClosed // Flux's new release took nothing back from it.
}
