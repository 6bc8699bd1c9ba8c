package preview

import (
	"cmp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// refusals returns the reasons for which the API server will refuse the manifest.
func (p *effectPass) refusals() []snapshot.Refusal {
	if !p.isApplied() {
		return nil
	}
	leaves := func(field snapshot.Path) bool { return p.ownsAlone(field) && p.Previewed.Omits(field) }
	return append(slices.DeleteFunc(slices.Clone(p.manifestChange().Refusals), func(r snapshot.Refusal) bool {
		return r.Cause == snapshot.ImmutableDropped && !slices.ContainsFunc(r.Dropped, leaves) ||
			r.Cause == snapshot.RollingUpdateStays && (leaves(r.Field) || p.Previewed.Manifest.Fields.Touches(r.Field)) ||
			r.Cause == snapshot.NoSuchFluxField && len(ownership.Owners(p.Object, r.Field)) > 0 && p.Against == snapshot.TheCluster
	}), p.halvedItems()...)
}

// isInvalid reports whether the API server answers Invalid, on which a forced apply deletes the object.
// It refuses a manifest that it cannot read before it comes to that.
func isInvalid(r snapshot.Refusal) bool { return r.Cause <= snapshot.InvalidValue }

// isRecreated reports whether Flux deletes the object for those refusals.
func (p *effectPass) isRecreated(refusals []snapshot.Refusal) bool {
	return len(refusals) > 0 && !slices.ContainsFunc(refusals, func(r snapshot.Refusal) bool { return !isInvalid(r) }) &&
		(p.isLive() || p.Previewed.Listed && p.exists(place{p.Cluster, p.Ref()})) && p.Previewed.IsForced()
}

func refusedApply(p *effectPass) {
	refusals := p.refusals()
	p.noteUnchecked()
	isRecreated := p.isRecreated(refusals)
	for _, r := range refusals {
		if isRecreated && r.Cause != snapshot.InvalidValue {
			continue // The new object is accepted.
		}
		d := p.describeRefusal(r)
		d.Fields, d.Message = []snapshot.Path{r.Field}, p.inFile()+d.Message
		if d.Severity == "" {
			d.Message += " The apply is refused, and with it all else in that stage of " + p.Previewed.String() + "."
		}
		p.report(d)
	}
}

// noteUnchecked says what the preview could not tell of a refusal.
func (p *effectPass) noteUnchecked() {
	change := p.Previewed.Manifest.Change
	if change == nil || !p.isApplied() || !p.isLive() {
		return
	}
	if len(schema.ImmutableFields(p.GroupKind)) > 0 && !change.Compared && !p.IsSecret() {
		p.note("immutable fields", "their values were not compared, because a snapshot holds none; read "+p.ask(inputs.LiveValues))
	}
	if !p.isOld && p.Previewed.IsForced() {
		p.note(p.Previewed.String(), "it uses force, so it deletes any object that the API server or a webhook calls invalid; no dry run was sent")
	}
}

func (p *effectPass) inFile() string {
	if file := p.manifest.File; file != "" {
		return words.Clip(file) + ": "
	}
	return ""
}

// recreatedObject reports the deletion that force makes of a refusal.
func recreatedObject(p *effectPass) {
	refusals := p.refusals()
	if !p.isRecreated(refusals) {
		return
	}
	r := refusals[max(0, slices.IndexFunc(refusals, func(r snapshot.Refusal) bool { return r.Cause == snapshot.InvalidValue }))]
	cause := p.describeRefusal(r)
	d := check.Draft{
		Severity: model.Warning, Fields: []snapshot.Path{r.Field}, Summary: "deleted and made anew, because " + cause.Summary,
		Message: p.inFile() + cause.Message + " Flux is told to force the apply, so it deletes the object and makes it anew.",
		Advice:  advice.Say("If what it holds matters, take the change back, or give the new object another name."),
	}
	if r.Cause == snapshot.InvalidValue {
		d.Summary, d.Advice = "deleted for good, because "+cause.Summary, cause.Advice
		d.Message = p.inFile() + cause.Message + " Flux is told to force the apply, so it deletes the object, and then cannot make it again."
	}
	if holdsData(p.Kind) || r.Cause == snapshot.InvalidValue {
		d.Severity = model.Error
	}
	p.report(d)
	p.forced = append(p.forced, &deletion{place: place{p.Cluster, p.Ref()}, by: p.Previewed.Applier, why: "is deleted by a forced apply"})
}

func (p *effectPass) manifestChange() *snapshot.ManifestChange {
	return cmp.Or(p.Previewed.Manifest.Change, new(snapshot.ManifestChange))
}

func differenceAt(change *snapshot.ManifestChange, field snapshot.Path) snapshot.Comparison {
	if i := slices.IndexFunc(change.Differences, func(v snapshot.Value) bool { return v.Field == field }); i >= 0 {
		return change.Differences[i].Is
	}
	return ""
}

// ownsAlone reports whether the field would lose its last owner if the applier let go of it.
func (p *effectPass) ownsAlone(field snapshot.Path) bool {
	return p.Previewed.Owns(field) && !slices.ContainsFunc(ownership.Owners(p.Object, field), func(e *snapshot.Entry) bool {
		return !ownership.WrittenBy(p.Previewed.Role, e) && !p.Previewed.TakesOver(e.Writer)
	})
}

// halvedItems finds the list items that leave the source and that a co-owner keeps, without a field that they must have.
func (p *effectPass) halvedItems() (refusals []snapshot.Refusal) {
	own := p.EntryOf(p.Previewed.Role)
	if own == nil {
		return nil
	}
	for _, field := range check.SubstantialFields(own, p.Previewed.Omits) {
		item := field.Parent()
		if !item.IsItem() || !schema.IsRequired(p.GroupKind, field) || !p.ownsAlone(field) || p.ownsAlone(item) ||
			p.Previewed.Manifest.Fields.Touches(item) {
			continue
		}
		keepers := slices.DeleteFunc(check.ManagersOf(ownership.Owners(p.Object, item)), snapshot.IsApplierManager)
		refusals = append(refusals, snapshot.Refusal{Cause: snapshot.ItemHalved, Field: field, Detail: words.List(advice.Clipped(keepers))})
	}
	return refusals
}
