package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

var notApplying = &check.Rule{
	Rule: model.Rule{
		ID: "not-applying", Family: model.Stale, Severity: "warning",
		Summary: "An applier has stopped enforcing its objects.",
		Explanation: "It fails before or during its apply, has given up or rolled back, or no controller watches it. A failed health " +
			"check or a suspension is not this.",
		Remedy: "Repair it. Its next apply undoes the changes made meanwhile.",
	},
	Evidence: check.Object | check.Controllers, Count: notCounted, Run: checkNotApplying,
}

const undoesMeanwhile = "Its next apply undoes the manual changes that were made meanwhile."

func checkNotApplying(p *check.Pass) {
	applier := p.AsApplier()
	if applier == nil {
		return
	}
	stopped := applier.NotApplying()
	if stopped == nil {
		return
	}
	d := check.Draft{
		Headline: model.Headline{Before: "Flux has stopped applying ", After: ": it " + stopped.String()},
		Severity: model.Warning, Category: model.Stopped, Applier: applier, Time: stopped.Since, Summary: "it " + stopped.String(),
		Message: applier.String() + " " + stopped.String() + ".", Evidence: []string{"its Ready condition is " + readiness(applier.Spec)},
		Advice: advice.Say("Repair it.").Then(undoesMeanwhile + " Read its Ready message first.").Run(p.ShowReadyMessage()),
	}
	if !stopped.Since.IsZero() {
		d.Message += " It has not applied its source in full since " + words.Time(stopped.Since) + " or earlier."
	}
	if stopped.Unenforced > 0 {
		d.Message += " It does not enforce " + words.Count(stopped.Unenforced, "object") + "."
	}
	switch failure := applier.Spec.Failure; {
	case stopped.IsUnwatched():
		d.Advice = advice.Say("Start " + applier.Role.Manager + ", or give " + applier.String() + " the labels that a running one selects.").
			Then(undoesMeanwhile)
	case stopped.IsWait() && stopped.Kind != reconcile.Waits:
		d.Advice = endWait(p, stopped.Cause)
	case failure != nil && len(failure.Objects) > 0 && failure.Step != snapshot.AfterApply:
		explainRefusal(p, &d, applier, stopped)
	}
	p.Report(d)
}

func readiness(spec *snapshot.Applier) string {
	if spec.Reason == "" {
		return cmp.Or(spec.Ready, "not set")
	}
	return cmp.Or(spec.Ready, "not set") + " (" + spec.Reason + ")"
}

// endWait is the advice for an applier that waits for a dependency which is known.
func endWait(p *check.Pass, cause reconcile.Cause) (next advice.Advice) {
	switch first := cause.Objects[0]; cause.Kind {
	case reconcile.WaitsInCircle:
		members := strings.Join(check.SortedOnce(cause.Names()), " or ")
		next = advice.Say("Break the circle: remove one link from spec.dependsOn, in the source of " + members + ".")
	case reconcile.WaitsForMissing:
		next = advice.Say("Correct or remove " + first.Name + " in its spec.dependsOn, or create " + first.String() + ".")
		for _, role := range snapshot.ApplierKinds {
			if other := p.Cluster.Applier(snapshot.Ref{GroupKind: role.GroupKind, Namespace: first.Namespace, Name: first.Name}); other != nil {
				next = next.Then("There is a " + other.String() + ", but a " + p.Kind + " can depend only on its own kind.")
			}
		}
	default:
		return advice.Say("Repair or resume " + first.String() + ".").Then("This one then goes on by itself.")
	}
	if len(p.Claims) > 0 {
		next.Caveat = p.Undelivered(p.Claims[0].Applier)
	}
	return next
}

// explainRefusal adds why the API server refuses an object.
func explainRefusal(p *check.Pass, d *check.Draft, applier *verdict.Applier, stopped *verdict.NotApplying) {
	const more = "The whole reason is in the Ready message."
	failure, blocker := applier.Spec.Failure, stopped.Blocker
	name := words.Clip(failure.Objects[0].String())
	if len(stopped.Objects) == 0 {
		d.Message += " It failed on " + name + "."
	}
	switch {
	case failure.Field != "":
		d.Message += " The API server refuses " + failure.Field + " (" + failure.Refusal + ")."
		d.Advice = p.InSource("Correct "+failure.Field+" of "+name+" in ", applier, ".").Then(more).Run(d.Advice.Command)
	case failure.Refusal == snapshot.RefusedAccess:
		d.Message += " Its service account may not write that object."
		d.Advice = advice.Say("Give its service account the right to write " + name + ".").Then(more).Run(d.Advice.Command)
	}
	if failure.Refusal == snapshot.RefusedAsImmutable && explainImmutable(p, d, applier, blocker) || blocker == nil {
		return
	}
	about := advice.Adviser{Subject: blocker, StringCache: p.StringCache}
	holders, field := holdersOf(blocker, applier, failure.Field)
	old := slices.IndexFunc(blocker.Entries, func(e snapshot.Entry) bool { return e.APIVersion != "" && e.APIVersion != blocker.APIVersion() })
	switch {
	case old >= 0 && !schema.IsKubernetes(blocker.GroupKind) && (failure.Refusal == "" || strings.Contains(failure.Refusal, "schema")):
		entry := &blocker.Entries[old]
		d.Managers = []string{entry.Manager}
		d.Message += " The entry of " + words.Clip(entry.Manager) + " on it names the old API version " + words.Clip(entry.APIVersion) +
			", which can cause that."
		d.Advice = about.Migrate()
	case len(holders) > 0:
		d.Managers, d.Fields = check.ManagersOf(holders), []snapshot.Path{field}
		who := words.List(advice.Clipped(d.Managers))
		d.Message += " The apply cannot remove or replace " + p.FieldName(field) + ", because " + who + " owns it too."
		d.Advice = p.InSource("Declare "+p.FieldName(field)+" in ", applier, ", or remove it from the object by hand.").
			Then("See its owners first.").Run(about.ShowOwners())
	case failure.Refusal == "Forbidden":
		d.Message += " No one else owns that field: the source declares it, or it is a default that the object kept."
		d.Advice = p.InSource("Remove "+failure.Field+" from ", applier,
			" or, if it is not there, set it to null in one patch with the new setting.").
			Then(more).Run(d.Advice.Command)
	}
}

// explainImmutable names the fields that an apply would change and cannot. It reports whether that explains the failure.
func explainImmutable(p *check.Pass, d *check.Draft, applier *verdict.Applier, blocker *verdict.Subject) bool {
	failure := applier.Spec.Failure
	var fields verdict.ImmutableFields
	if blocker != nil {
		fields = blocker.PreviewClaim(applier).ImmutableFields()
	}
	if failure.Field == "" {
		d.Message += " The apply would change a field that is immutable."
	}
	var causes []string
	if len(fields.Dropped) > 0 {
		causes = append(causes, "no longer declares "+p.FieldList(fields.Dropped)+", which Flux alone owns and so would remove")
	}
	if len(fields.Changed) > 0 {
		causes = append(causes, "changes "+p.FieldList(fields.Changed))
	}
	what := cmp.Or(failure.Field, "the immutable field")
	d.Fields = slices.Concat(fields.Dropped, fields.Changed)
	switch {
	case len(causes) > 0:
		d.Message, what = d.Message+" The source "+strings.Join(causes, ", and ")+".", p.FieldList(d.Fields)
	case strings.Contains(failure.Field, "."): // It is more exact than "spec".
		if holders, _ := holdersOf(blocker, applier, failure.Field); len(holders) > 0 {
			return false
		}
	case len(fields.Owned) > 0:
		what = "the immutable field"
		d.Message += " Of those, Flux has set " + words.List(p.FieldNames(fields.Owned)) + ": the source has changed or dropped one, or adds another."
	}
	d.Advice = p.InSource("Declare "+what+" of "+words.Clip(failure.Objects[0].String())+" with its live value in ", applier, ".").
		Then("A new value needs a new object: give it another name. The whole reason is in the Ready message.").Run(d.Advice.Command)
	return true
}

// holdersOf returns the other owners of a refused field or, for one that is missing from a list item, of the items.
func holdersOf(blocker *verdict.Subject, applier *verdict.Applier, refused string) (holders []*snapshot.Entry, field snapshot.Path) {
	list, _, inItem := strings.Cut(refused, "[]")
	if refused == "" || blocker == nil {
		return nil, field
	}
	within := snapshot.PathOf(strings.Split(list, ".")...)
	for _, entry := range ownership.Owners(blocker.Object, within) {
		if ownership.WrittenBy(applier.Role, entry) || applier.TakesOver(entry.Writer) {
			continue
		}
		for path := range entry.Fields.Paths() {
			if !inItem && path == within || inItem && path.Parent() == within {
				holders, field = append(holders, entry), cmp.Or(field, path)
			}
		}
	}
	return holders, field
}
