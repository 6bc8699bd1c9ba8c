package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

const (
	// swingMemory is how long a field must stay with one holder for its past to be forgotten.
	swingMemory  = 14 * 24 * time.Hour
	longestSwing = 8
)

var fieldFlapping = Rule{
	ID: "field-flapping", Family: Contested, Severity: "warning",
	Summary: "A field, or the object's owner label, went back and forth.",
	Explanation: "Over the archived runs of `fluxaudit run`, the field left an owner and came back to it, or the owner label did so " +
		"between two appliers. A field that stays with one owner for 14 days is forgotten.",
	Remedy: "Find the other writer, and give the field to one of them.",
	check: func(p *pass) {
		var d draft
		for _, swing := range p.swings {
			if !swing.returned() {
				continue
			}
			holders := make([]string, len(swing.Holders))
			for i, holder := range swing.Holders {
				holders[i] = cmp.Or(words.Clip(holder), "no one")
				if holder != "" && !isOwnerLabel(swing.Field) {
					d.managers = append(d.managers, strings.Split(holder, holderSeparator)...)
				}
			}
			d.fields = append(d.fields, swing.Field)
			d.evidence = append(d.evidence, swing.Field.String()+": "+strings.Join(holders, ", then "))
		}
		if len(d.fields) == 0 {
			return
		}
		d.severity = Warning
		d.managers = sortedOnce(d.managers)
		d.summary = p.briefly(d.fields) + " goes back and forth"
		d.message = "Over the archived runs, " + p.fieldList(d.fields) + " went back and forth (" + d.evidence[0] + ")."
		d.advice.prose = "Agree on one writer for these fields, and stop the other."
		if len(p.Claims) > 0 {
			d.advice.prose = "Settle the value in " + p.sourceOf(p.Claims[0].Applier) +
				" and stop the other writer, or remove the field from that source."
		}
		p.report(d)
	},
}

// Swing is the succession of a field's owners over archived runs. For an owner label it is that of its values.
type Swing struct {
	Context string        `json:"context"`
	Object  snapshot.Ref  `json:"object"`
	Field   snapshot.Path `json:"field"`
	Holders []string      `json:"holders"`
	Changed time.Time     `json:"changed"`
}

const holderSeparator = " with "

func (s Swing) returned() bool {
	for i, holder := range s.Holders {
		if holder != "" && slices.Contains(s.Holders[:i], holder) {
			return true
		}
	}
	return false
}

func isOwnerLabel(field snapshot.Path) bool {
	return field.Parent() == verdict.Labels &&
		slices.ContainsFunc(snapshot.ApplierKinds, func(k *snapshot.ApplierKind) bool { return k.NameLabel == field.Name() })
}

// advanceSwings extends an object's swings with what has changed since the baseline.
func (p *pass) advanceSwings(earlier []Swing) []Swing {
	swings := slices.DeleteFunc(slices.Clone(earlier), func(s Swing) bool { return p.now.Sub(s.Changed) > swingMemory })
	p.eachHandover(func(field snapshot.Path, from, to string) {
		i := slices.IndexFunc(swings, func(s Swing) bool { return s.Field == field })
		if i < 0 && from == "" && snapshot.IsApplierManager(to) {
			return // The source has a new field.
		} else if i < 0 {
			i = len(swings)
			swings = append(swings, Swing{Object: p.Ref(), Field: field, Holders: []string{from}})
		}
		if holders := swings[i].Holders; len(holders) > 0 && holders[len(holders)-1] != to {
			swings[i].Holders = append(slices.Clone(holders[max(0, len(holders)+1-longestSwing):]), to)
			swings[i].Changed = p.now
		}
	})
	for i := range swings {
		swings[i].Context = p.Cluster.Name
	}
	return swings
}

func (p *pass) eachHandover(found func(field snapshot.Path, from, to string)) {
	if p.Before == nil || !p.IsAudited() || p.Is(snapshot.Damaged) || p.Before.Is(snapshot.Damaged) {
		return
	}
	for _, role := range snapshot.ApplierKinds {
		then, wasNamed := role.NamedBy(p.Before.Labels)
		if now, isNamed := role.NamedBy(p.Labels); wasNamed && isNamed && then != now {
			found(verdict.Labels.Field(role.NameLabel), then.String(), now.String())
		}
	}
	if slices.EqualFunc(p.Entries, p.Before.Entries, func(a, b snapshot.Entry) bool { return a.Manager == b.Manager && a.Fields.Equal(b.Fields) }) {
		return
	}
	seen := map[snapshot.Path]bool{}
	for _, entry := range slices.Concat(p.Before.Entries, p.Entries) {
		if p.Class(&entry).IsRoutine() {
			continue // Controllers pass fields among themselves.
		}
		for _, field := range substantialFields(&entry, func(field snapshot.Path) bool { return !seen[field] && !isOwnerLabel(field) }) {
			seen[field] = true
			then, now := verdict.Owners(p.Before, field), verdict.Owners(p.Object, field)
			from := strings.Join(managersOf(then), holderSeparator)
			to := strings.Join(managersOf(now), holderSeparator)
			// An applier that has written since dropped the field itself.
			dropped := to == "" && snapshot.IsApplierManager(from) &&
				!slices.ContainsFunc(p.Entries, func(e snapshot.Entry) bool { return *e.Writer == *then[0].Writer && e.Time == then[0].Time })
			if from != to && !dropped {
				found(field, from, to)
			}
		}
	}
}
