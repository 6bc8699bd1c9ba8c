package report

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var outOfBandChange = Rule{
	ID: "out-of-band-change", Family: Contested,
	Severity: "error if it will be reverted (warning for a bare rollout restart), else warning; info under an opt-out that stops the apply",
	Summary:  "Someone else set, changed or removed a field of an object that Flux applies.",
	Explanation: "There is one finding for each object, manager and verdict. Status, finalizers, requests for reconciliation, and what " +
		"known controllers and autoscalers write are normal. A removal leaves no entry, so it is seen only with --baseline or " +
		"--source, and names no manager.",
	Remedy: "Make the change in the source that applies the object, or take it back.",
	check: func(p *pass) {
		if len(p.Claims) == 0 {
			return
		}
		for _, entry := range p.entries(p.isOutOfBand) {
			p.groups = p.groups[:0]
			for _, field := range substantialFields(entry, func(field snapshot.Path) bool { return p.isChangedBy(entry, field) }) {
				p.groups.add(field, p.Judge(verdict.Made(entry, field)))
			}
			for i := range p.groups {
				p.reportChange(entry, &p.groups[i])
			}
		}
		var removals byVerdict
		for _, removal := range p.Removals() {
			if !p.IsMarkerField(removal.Field) {
				removals.add(removal.Field, removal.Outcome)
			}
		}
		for i := range removals {
			p.reportChange(nil, &removals[i])
		}
	},
}

func (p *pass) isOutOfBand(entry *snapshot.Entry) bool {
	return !snapshot.IsApplierManager(entry.Manager) && !p.Class(entry).IsRoutine() && !p.IsReplaced(entry) && !verdict.IsBootstrap(entry)
}

// isContainer reports whether an entry's leaf is only the map around other managers' fields.
func (p *pass) isContainer(entry *snapshot.Entry, field snapshot.Path) bool {
	return slices.ContainsFunc(verdict.Owners(p.Object, field), func(other *snapshot.Entry) bool {
		return other != entry && !other.Fields.HasLeaf(field)
	})
}

// isChangedBy leaves out a field on whose value the entry agrees with Flux.
func (p *pass) isChangedBy(entry *snapshot.Entry, field snapshot.Path) bool {
	agreed := slices.ContainsFunc(p.Claims, func(c *verdict.Claim) bool {
		return c.Owns(field) && (c.Manifest == nil || c.Manifest.Fields.Touches(field))
	})
	return !agreed && !p.isContainer(entry, field) && !p.IsMarkerField(field)
}

// judged is some fields that share a verdict.
type judged struct {
	fields []snapshot.Path
	verdict.Outcome
}

type byVerdict []judged

func (groups *byVerdict) add(field snapshot.Path, outcome verdict.Outcome) {
	i := slices.IndexFunc(*groups, func(g judged) bool { return g.Verdict == outcome.Verdict })
	if i < 0 {
		*groups = append(*groups, judged{[]snapshot.Path{field}, outcome})
		return
	}
	group := &(*groups)[i]
	group.fields = append(group.fields, field)
	group.Evidence = union(group.Evidence, outcome.Evidence)
	group.Assumptions = union(group.Assumptions, outcome.Assumptions)
}

var restartedAt = snapshot.PathOf("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")

// reportChange reports what an entry set or, with no entry, what someone removed.
func (p *pass) reportChange(entry *snapshot.Entry, group *judged) {
	d := draft{severity: Warning, entry: entry, fields: group.fields, outcome: &group.Outcome, advice: p.remedy(&group.Outcome, group.fields[0])}
	if fields, fate := p.fieldList(group.fields), p.fate(&group.Outcome); entry != nil {
		d.summary = p.phrase(words.Clip(entry.Manager), " changed ", p.briefly(group.fields))
		d.message = p.phrase(words.Clip(entry.Manager), " changed ", fields, ". The change ", fate, ".")
	} else {
		d.summary = "someone removed " + p.briefly(group.fields)
		d.message = "Someone removed the declared " + fields + ", or set it to zero, which leaves no entry. The change " + fate + "."
	}
	switch restart := len(group.fields) == 1 && group.fields[0] == restartedAt; {
	case group.Cause == verdict.OptedOut:
		d.severity = Info
	case restart && entry != nil && group.Cause == verdict.TakenOver && group.Verdict == verdict.Reverted:
		d.summary = words.Clip(entry.Manager) + " restarted it, and it will restart again"
		d.message += " Removing the annotation restarts the pods a second time."
		d.advice = advice{"Expect the second restart. Next time, restart under a manager that Flux leaves alone.", commandFor(p.Cluster, p.Object,
			"kubectl", "rollout", "restart", p.typeAndName(p.Object), "--field-manager="+keptManager)}
	case group.Verdict == verdict.Reverted && !restart:
		d.severity = Error
	}
	p.report(d)
}
