package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var fieldFlapping = &check.Rule{
	Rule: model.Rule{
		ID: "field-flapping", Family: model.Contested, Severity: "warning",
		Summary:     "A field, or the object's owner label, went back and forth.",
		Explanation: "It takes two rounds in archived runs. A field is forgotten after 14 days with one owner.",
		Remedy:      "Give the field to one writer.",
	},
	Evidence: check.Object | check.Appliers, Count: notCounted, Run: checkFieldFlapping,
}

func checkFieldFlapping(p *check.Pass) {
	var d check.Draft
	for _, ownerChange := range p.OwnerChanges {
		if !returned(ownerChange) {
			continue
		}
		holders := make([]string, len(ownerChange.Holders))
		for i, holder := range ownerChange.Holders {
			holders[i] = cmp.Or(words.Clip(holder), "no one")
			if holder != "" && !ownership.IsOwnerLabel(ownerChange.Field) {
				d.Managers = append(d.Managers, strings.Split(holder, stored.HolderSeparator)...)
			}
		}
		d.Fields = append(d.Fields, ownerChange.Field)
		d.Evidence = append(d.Evidence, ownerChange.Field.String()+": "+strings.Join(holders, ", then "))
	}
	if len(d.Fields) == 0 {
		return
	}
	d.Severity = model.Warning
	d.Managers = check.SortedOnce(d.Managers)
	d.Summary = p.Briefly(d.Fields) + " goes back and forth"
	d.Headline = model.Headline{Before: p.Briefly(d.Fields) + " goes back and forth in "}
	d.Message = "Over the archived runs, " + p.FieldList(d.Fields) + " went back and forth (" + d.Evidence[0] + ")."
	d.Advice = advice.Say("Agree on one writer for these fields, and stop the other.")
	if len(p.Claims) > 0 {
		d.Advice = p.InSource("Settle the value in ", p.Claims[0].Applier, " and stop the other writer, or remove the field from that source.")
	}
	p.Report(d)
}

// returned reports whether a holder got the field back, other than after one edit that was undone.
func returned(s stored.OwnerChange) bool {
	repeats := false
	for i, holder := range s.Holders {
		repeats = repeats || holder != "" && slices.Contains(s.Holders[:i], holder)
	}
	isFlux := func(holder string) bool {
		return slices.ContainsFunc(strings.Split(holder, stored.HolderSeparator), snapshot.IsApplierManager)
	}
	if !repeats || ownership.IsOwnerLabel(s.Field) || !slices.ContainsFunc(s.Holders, isFlux) {
		return repeats
	}
	// A round begins each time that the field leaves Flux.
	rounds, appliers := 0, map[string]bool{}
	for i, holder := range s.Holders {
		if snapshot.IsApplierManager(holder) {
			appliers[holder] = true
		} else if !isFlux(holder) && (i == 0 && holder != "" || i > 0 && (isFlux(s.Holders[i-1]) || i == 1 && s.Holders[0] == "")) {
			rounds++
		}
	}
	return rounds > 1 || len(appliers) > 1
}
