package rules

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

var staleApplier = &check.Rule{
	Rule: model.Rule{
		ID: "stale-applier", Family: model.Stale, Severity: "warning; info under an opt-out",
		Summary: "An applier no longer applies the object, but its entry is still there.",
		Explanation: "It is gone, dropped the object, was opted out or was replaced. No source can remove the fields that it alone " +
			"owns.",
		Remedy: "Adopt the object in a source. After a replacement, drop the old entry.",
	},
	Evidence: check.Verdicts, Count: notCounted, Run: checkStaleApplier,
}

func checkStaleApplier(p *check.Pass) {
	for _, left := range p.Abandoned {
		reportAbandoned(p, left)
	}
	for _, entry := range p.EntriesWhere(p.IsReplaced) {
		if ownership.IsSubstantial(entry) {
			reportReplaced(p, entry, check.Draft{})
		}
	}
	for _, claim := range p.Claims {
		marker, stopped := claim.OptOut(optout.StopsApply)
		if entry := p.EntryOf(claim.Role); stopped && entry != nil {
			fields := ownedAlone(p, entry)
			p.Report(check.Draft{
				Severity: model.Info, Entry: entry, Fields: fields, Applier: claim.Applier,
				Headline: model.Headline{Before: "An opt-out keeps " + entry.Manager + " from writing to "},
				Summary:  "the entry of " + entry.Manager + " is idle under an opt-out",
				Message:  p.Phrase(claim.String(), " no longer applies the object, because of ", marker.String(), ".", stillOwns(p, entry, fields)),
				Advice: advice.Say("Nothing needs doing while the opt-out is meant.").
					Then(p.Phrase("Changes in ", p.SourceOf(claim.Applier), " do not reach the object.")),
			})
		}
	}
}

func ownedAlone(p *check.Pass, entry *snapshot.Entry) []snapshot.Path {
	return check.SubstantialFields(entry, func(field snapshot.Path) bool {
		return !slices.ContainsFunc(p.Entries, func(other snapshot.Entry) bool {
			return other.Manager != entry.Manager && other.Fields.Touches(field)
		})
	})
}

// stillOwns names the fields, those of metadata last since they are mostly the applier's own stamps.
func stillOwns(p *check.Pass, entry *snapshot.Entry, fields []snapshot.Path) string {
	if len(fields) == 0 {
		return " The entry of " + words.Clip(entry.Manager) + " shares all its fields, and would keep any that leaves the source."
	}
	metadata := ownership.Labels.Parent()
	inMetadata := func(field snapshot.Path) bool { return field.Within(metadata) }
	ordered := slices.DeleteFunc(slices.Clone(fields), inMetadata)
	ordered = append(ordered, slices.DeleteFunc(slices.Clone(fields), func(field snapshot.Path) bool { return !inMetadata(field) })...)
	return p.Phrase(" The entry of ", words.Clip(entry.Manager), " alone owns ", p.FieldList(ordered), ", which no source can now remove.")
}

func reportAbandoned(p *check.Pass, left verdict.Abandonment) {
	entry := p.EntryOf(left.Role)
	if entry == nil {
		return
	}
	d := check.Draft{Evidence: []string{left.String()}}
	if left.Assumption != "" {
		d.Assumptions = []string{left.Assumption}
	}
	if len(p.Claims) > 0 {
		reportReplaced(p, entry, d)
		return
	}
	d.Severity = model.Warning
	d.Entry = entry
	d.Fields = ownedAlone(p, entry)
	d.Applier = left.Applier
	d.Summary = "its " + left.Role.Kind + " is gone"
	d.Headline = model.Headline{Before: "The " + left.Role.Kind + " that applied ", After: " is gone"}
	if left.Applier != nil {
		d.Summary = "its " + left.Role.Kind + " dropped it"
		d.Headline = model.Headline{Before: "A " + left.Role.Kind + " dropped ", After: " without pruning"}
	}
	d.Message = "Nothing applies the object: " + left.String() + "." + stillOwns(p, entry, d.Fields)
	adopt := "add it to a source that Flux applies"
	if left.Applier != nil {
		adopt = "put it back in the source (" + p.Named(left.Applier) + ") or in another"
	}
	next := advice.Say("If the object is still needed, " + adopt + "; if not, delete it.")
	if left.Unsure != "" {
		next = advice.Say("If the object is still needed, " + adopt + ".").Then("Do not remove it on this finding alone: " + left.Unsure + ".")
	}
	if left.Applier != nil {
		next.Caveat = p.Undelivered(left.Applier)
	}
	d.Advice = next.Then("Look at it first.").Run(p.ShowOwners())
	p.Report(d)
}

func reportReplaced(p *check.Pass, entry *snapshot.Entry, d check.Draft) {
	claim := p.Claims[0]
	d.Severity, d.Entry, d.Fields = model.Warning, entry, ownedAlone(p, entry)
	d.Summary = words.Clip(entry.Manager) + " was replaced and its entry remains"
	d.Headline = model.Headline{Before: words.Clip(entry.Manager) + " was replaced, and still owns fields of "}
	d.Message = claim.String() + " has replaced " + words.Clip(entry.Manager) + "." + stillOwns(p, entry, d.Fields)
	d.Advice = p.InSource("Put the fields that you still need in ", claim.Applier, ".")
	byHand := p.IsHelmByHand(entry)
	if byHand {
		d.Summary = "a Helm command run by hand left its entry"
		d.Headline = model.Headline{Before: "A Helm command run by hand still owns fields of "}
		d.Message = "Someone ran Helm on the release of " + claim.String() + ", and Flux has made a new one since." + stillOwns(p, entry, d.Fields)
	}
	switch {
	case claim.Inherits(entry) && byHand:
		return // Client-side upgrades still change and remove its fields.
	case claim.Inherits(entry):
		d.Severity = model.Info
		d.Message = claim.String() + " has adopted the release client-side, so its upgrades still change and remove the fields of the helm entry."
		d.Advice = advice.Say("There is nothing to do.").Then("If the release moves to server-side apply, drop the helm entry first.")
	case byHand && len(d.Fields) == 0:
		d.Severity, d.Advice = model.Info, advice.Say("Drop the entry, which changes no value.").Run(dropEntry(p, entry))
	case claim.TakesOver(entry.Writer):
		d.Advice = d.Advice.Then("Its next apply takes the old entry over and removes the rest.")
	case !snapshot.IsApplierManager(entry.Manager) || claim.Unread || claim.Cluster != p.Cluster || claim.Spec.Inventory == nil:
		// flux-operator clears only Flux's own entries, on the objects of an inventory in the applier's cluster.
		d.Advice = d.Advice.Then("Remove the rest by hand, and then drop the old entry, which changes no value.").Run(dropEntry(p, entry))
	default:
		d.Advice = d.Advice.Then("Remove the others by hand. Then drop the old entry, which changes no value. This command lists the old " +
			"entries of Flux's controllers on every object of " + claim.String() + "; without --dry-run it drops them all.").
			Run(advice.CommandFor(claim.Cluster, claim.Object, "flux-operator", "migrate", "owner", claim.Kind+"/"+claim.Name, "--dry-run"))
	}
	p.Report(d)
}

func dropEntry(p *check.Pass, entry *snapshot.Entry) string {
	at := "/metadata/managedFields/" + strconv.Itoa(slices.Index(p.Entries, *entry))
	manager, _ := jsontext.AppendQuote(nil, entry.Manager) // The only error is invalid UTF-8, which it replaces.
	return p.Kubectl("patch", "--type=json", "-p",
		`[{"op":"test","path":"`+at+`/manager","value":`+string(manager)+`},{"op":"remove","path":"`+at+`"}]`)
}
