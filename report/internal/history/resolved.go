package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
)

// Resolved is a finding that has ended, with its object.
type Resolved struct {
	*model.Finding
	Ref snapshot.Ref
}

func resolvedFrom(object snapshot.Ref, last stored.FindingRecord, said []byte) Resolved {
	var f model.Finding
	stored.FindingLayout(stored.Reading(said), &f)
	f.ID, f.FirstSeen = last.ID, last.First
	f.Object.Kind, f.Object.Namespace, f.Object.Name = object.Kind, object.Namespace, object.Name
	return resolvedSince(f, object, last.Last)
}

// DateResolved gives FirstSeen to findings that the baseline gave.
func (c *Cluster) DateResolved(resolved []Resolved) {
	if len(resolved) == 0 {
		return
	}
	r := c.Reader(stored.Range{})
	for _, f := range slices.SortedFunc(slices.Values(resolved), func(a, b Resolved) int { return a.Ref.Compare(b.Ref) }) {
		if f.Ref != r.present.object {
			r.moveTo(f.Ref)
		}
		if records := stored.WithID(r.present.Records, f.ID); len(records) > 0 {
			f.FirstSeen = records[0].First
		}
	}
}

var pastVerdicts = map[model.Verdict]string{
	model.Reverted: "Flux was due to undo it", model.Deferred: "It was due to stay until a later apply",
	model.Sticks: "Flux was not going to undo it", model.Unknown: "It was not known whether Flux would undo it",
}

// resolvedSince returns a finding that was last open at that time, in the past tense. It has no advice.
func resolvedSince(f model.Finding, object snapshot.Ref, lastOpen time.Time) Resolved {
	const valuesShown = 3
	sentences := []string{"The audit of " + words.Time(lastOpen) + " found: " + f.Summary}
	for _, v := range f.Values[:min(len(f.Values), valuesShown)] {
		sentences = append(sentences, "Then "+v.Field+" was "+cmp.Or(v.Live, "not set")+", and "+cmp.Or(v.Declared, "nothing")+" was declared")
	}
	if fate := pastVerdicts[f.Verdict]; fate != "" && f.Category.IsChange() {
		if f.Within != "" {
			fate += " within " + f.Within
		}
		sentences = append(sentences, fate)
	}
	f.Steps, f.Undo = model.Advice{}, ""
	f.Change, f.Message = model.Resolved, strings.Join(sentences, ". ")+"."
	return Resolved{&f, object}
}
