package report

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// findingsThen runs the rules on an object of the baseline, under the ids that they would have now.
func (a *audit) findingsThen(cluster *verdict.Cluster, object *snapshot.Object, book *phrasebook) (*verdict.Subject, []found) {
	then := &pass{Subject: cluster.Baseline.Subject(object), phrasebook: book, now: cluster.Baseline.ReadAt, idContext: cluster.Name}
	return then.Subject, then.run(rules)
}

// compare marks an object's findings as new or unchanged, and returns those that are resolved.
func (a *audit) compare(p *pass, now []found) (resolved []*Finding) {
	var before []found
	var then *verdict.Subject
	if p.Before != nil {
		then, before = a.findingsThen(p.Cluster, p.Before, p.phrasebook)
	}
	among := func(list []found, id string) bool {
		return slices.ContainsFunc(list, func(f found) bool { return f.ID == id })
	}
	for _, f := range now {
		f.Change = New
		if among(before, f.ID) {
			f.Change = Unchanged
		}
	}
	for _, f := range before {
		if !among(now, f.ID) && couldSeeAgain(f, then, p.Subject) {
			resolved = append(resolved, f.kept())
		}
	}
	return resolved
}

// couldSeeAgain reports whether a finding would have been raised again if it still held: missing evidence resolves nothing.
func couldSeeAgain(f found, then, now *verdict.Subject) bool {
	hasSource := func(s *verdict.Subject) bool {
		return slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.Manifest != nil })
	}
	if !now.Cluster.Read(now.Ref()) || hasUnreadApplier(now) && !hasUnreadApplier(then) {
		return false
	}
	switch f.Rule {
	case droppedField.ID, suspendDeclared.ID, exemptionActive.ID, exemptionIneffective.ID:
		return hasSource(now) || !hasSource(then) || f.Rule != droppedField.ID && f.idManager != "" ||
			f.Rule == suspendDeclared.ID && then.Claims[0].Owns(verdict.Suspend)
	case outOfBandChange.ID:
		return f.idManager != "" || hasSource(now) || !hasSource(then)
	case borrowedManager.ID:
		return len(now.Details().Attributions) > 0 ||
			!slices.ContainsFunc(now.Entries, func(e snapshot.Entry) bool { return e.Manager == f.idManager })
	case staleAPIVersion.ID:
		_, known := now.Cluster.Kind(now.GroupKind)
		return known
	case autoscalerConflict.ID:
		return !slices.ContainsFunc(then.Cluster.Autoscalers(then.Ref()), func(o *snapshot.Object) bool { return !kindWasRead(now.Cluster, o.Ref()) })
	}
	return true
}

func hasUnreadApplier(s *verdict.Subject) bool {
	return slices.ContainsFunc(s.Claims, func(c *verdict.Claim) bool { return c.Unread })
}

// kindWasRead takes a dump to have read only the kinds that it holds, or all of Flux's if it is whole.
func kindWasRead(cluster *verdict.Cluster, ref snapshot.Ref) bool {
	return cluster.Read(ref) && (cluster.Origin == snapshot.Live || cluster.Whole && ref.IsFlux() || cluster.Holds(ref.GroupKind))
}

// vanished returns the findings of the baseline's objects that are gone.
func (a *audit) vanished(cluster *verdict.Cluster) (resolved []*Finding) {
	if cluster.Baseline == nil {
		return nil
	}
	book := newPhrasebook()
	for _, object := range cluster.Baseline.Objects {
		team := a.Policy.team(cluster.Baseline, object)
		if cluster.Find(object.Ref()) != nil || !kindWasRead(cluster, object.Ref()) || !a.Filter.takesObject(object, team) {
			continue
		}
		_, before := a.findingsThen(cluster, object, book)
		resolved = append(resolved, a.asResolved(cluster, team, findingsOf(before))...)
	}
	return resolved
}

func findingsOf(list []found) []*Finding {
	findings := make([]*Finding, len(list))
	for i, f := range list {
		findings[i] = f.kept()
	}
	return findings
}

func (a *audit) asResolved(cluster *verdict.Cluster, team string, findings []*Finding) []*Finding {
	return slices.DeleteFunc(findings, func(f *Finding) bool {
		f.Change, f.Context, f.Team, f.Severity = Resolved, cluster.Label, team, a.Policy.severity(f)
		if a.memory != nil {
			f.FirstSeen = a.memory.firstSeen[f.ID]
		}
		return !a.Filter.takesFinding(f)
	})
}
