package report

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var suspendDeclared = Rule{
	ID: "suspend-declared", Family: Contested, Severity: "warning",
	Summary: "An applier declares spec.suspend, so a manual suspend or resume is undone.",
	Explanation: "Even `suspend: false` in a manifest makes the applier own the field, and `flux suspend` then holds only until its " +
		"next apply. The finding lists every manager that applies the field. It is not raised where a manual change would stick.",
	Remedy: "Remove spec.suspend from the source, or change it only there.",
	check: func(p *pass) {
		if !hasSuspend(p.Object) {
			return
		}
		managers := p.declarersOf(verdict.Suspend)
		if len(managers) == 0 {
			return
		}
		outcome := p.Judge(verdict.By("flux", verdict.Suspend))
		if outcome.Verdict == verdict.Sticks {
			return
		}
		applying := slices.DeleteFunc(verdict.Owners(p.Object, verdict.Suspend), func(e *snapshot.Entry) bool {
			return e.Operation != snapshot.Apply
		})
		managers = sortedOnce(append(managers, managersOf(applying)...))
		source, manual := p.declarer(&outcome), "suspension"
		next := "Remove spec.suspend from " + source
		if len(managers) > 1 {
			next += ", and from the other appliers' manifests"
		}
		next += ", so that `flux suspend` holds. Until then, suspend the object in that source."
		if p.Is(snapshot.Suspended) {
			manual = "change to it"
			if slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool { return c.Owns(verdict.Suspend) }) || len(applying) > 0 {
				next = "The suspension is declared. To lift it, remove spec.suspend from " + source + "; lifting it by hand would not last."
			}
		}
		p.report(draft{
			severity: Warning, fields: []snapshot.Path{verdict.Suspend}, managers: managers, outcome: &outcome,
			summary: "spec.suspend is declared",
			message: "spec.suspend is declared by " + words.List(clipped(managers)) + ". A manual " + manual + " " + p.fate(&outcome) + ".",
			advice:  advice{prose: next},
		})
	},
}

// declarersOf returns the managers of the appliers, Flux's or not, that are known to declare the field.
func (p *pass) declarersOf(field snapshot.Path) (managers []string) {
	for _, claim := range p.Claims {
		if claim.Declares(field) {
			managers = append(managers, claim.Role.Manager)
		}
	}
	for _, owner := range verdict.Owners(p.Object, field) {
		if p.IsOtherApplier(owner) && !p.Class(owner).IsRoutine() || len(p.Claims) == 0 && owner.Manager == "helm" && field == verdict.Suspend {
			managers = append(managers, owner.Manager)
		}
	}
	if p.LastApplies(field) {
		managers = append(managers, "kubectl-client-side-apply")
	}
	return sortedOnce(managers)
}

const longSuspension = 7 * 24 * time.Hour

var suspended = Rule{
	ID: "suspended", Family: Exemption, Severity: "info; warning after 7 days",
	Summary: "A Flux object is suspended.",
	Explanation: "The finding says by which managers, since when, and whether the suspension will last. The time is that of the " +
		"manager's entry, which any later write by the same manager renews, so the suspension may be older.",
	Remedy: "Lift the suspension where it was made: by hand, or in the source.",
	check: func(p *pass) {
		field, isSuspended := verdict.SuspendField(p.Object)
		if !isSuspended || !p.IsFlux() {
			return
		}
		owners, outcome := verdict.Owners(p.Object, field), p.Suspension()
		d := draft{
			severity: Info, fields: []snapshot.Path{field}, managers: managersOf(owners), outcome: &outcome, summary: "suspended",
			advice: p.liftSuspension(field, &outcome),
		}
		if len(owners) > 0 {
			d.summary = p.phrase("suspended by ", words.List(clipped(d.managers)))
		}
		state := d.summary
		person := ""
		age := ""
		since := earliest(owners)
		if name := p.Annotations.Get(verdict.SuspendedByKey); name != "" {
			person = " (for " + name + ")"
		}
		if !since.IsZero() {
			age = p.phrase(", since ", words.Time(since), " or earlier")
			if p.now.Sub(since) > longSuspension {
				d.severity, d.summary = Warning, p.phrase(state, " for over 7 days")
			}
		}
		d.message = p.phrase("It is ", state, person, age, ". The suspension ", p.fate(&outcome), ".")
		p.report(d)
		last := p.found[len(p.found)-1]
		last.Time, last.Users = since, p.usersOf(owners...)
	},
}

func earliest(entries []*snapshot.Entry) time.Time {
	var first snapshot.Time
	for _, entry := range entries {
		if entry.Time != 0 && (first == 0 || entry.Time < first) {
			first = entry.Time
		}
	}
	return first.UTC()
}

// liftSuspension never advises lifting by hand what an applier would put back.
func (p *pass) liftSuspension(field snapshot.Path, suspension *verdict.Outcome) advice {
	if suspension.Verdict == verdict.Reverted {
		return p.remedy(suspension, field)
	}
	declared := suspension.Verdict == verdict.Sticks && suspension.Cause == verdict.Declared || p.LastApplies(field) ||
		slices.ContainsFunc(verdict.Owners(p.Object, field), p.IsOtherApplier)
	if declared {
		if lifted := p.Judge(verdict.By("flux", field)); lifted.Verdict != verdict.Sticks {
			return advice{
				prose: "The suspension is declared. To lift it, remove it from " + p.declarer(&lifted) + "; lifting it by hand would not last.",
			}
		}
	}
	if suspension.Verdict == verdict.Unknown {
		return advice{
			p.phrase("To be sure that it lasts, declare the suspension in ", p.declarer(suspension), ". If the work is done, resume it."),
			p.resumeCommand(),
		}
	}
	return advice{"When the work is done, resume it.", p.resumeCommand()}
}
