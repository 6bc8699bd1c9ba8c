package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// reportBuild reports a build that fails. One that lacks a part may fail only for that, and is a gap instead.
func (c *change) reportBuild(a *applier) {
	build := a.Spec.Build
	if build == nil {
		return
	}
	d := check.Draft{Summary: "its build fails", Advice: advice.Say("Fix that.").Then("Until then Flux applies nothing of it, and deletes nothing.")}
	var wasSo bool
	switch {
	case len(build.Unset) > 0 && a.FailsOnUnsetVariables():
		d.Summary, d.Message = "a variable has no value", "The build fails, because these have no value: "+usesOf(build.Unset)+"."
		d.Advice = advice.Say("Set each under postBuild, give it a default as in ${name:=value}, or write $${ for a plain ${.")
		today := c.today.Applier(a.Ref())
		wasSo = today != nil && today.FailsOnUnsetVariables() &&
			(a.Was != nil && slices.Equal(a.Was.Unset, build.Unset) || c.ageOf(a, nil) == unchanged)
		if !a.HasController() {
			d.Assumptions = []string{"the cluster runs Flux 2.9 or later; before that, such a variable is empty"}
		}
	case build.Failure != "" && !a.mayFailForAGap():
		d.Message, wasSo = "The build fails: "+failureOf(build)+".", a.Was != nil && a.Was.Failure == build.Failure
	default:
		return
	}
	if wasSo {
		d.Severity, d.Message = model.Info, d.Message+" It was so before this change."
	}
	owner := cmp.Or(a.parent, a)
	c.sceneOf(c.home, a.Object, owner.Applier).run(&effect{applyFails.Rule, func(p *scene) { p.report(d) }})
}

// failureOf names the variables that have no value too, since emptying one often breaks a manifest.
func failureOf(build *snapshot.Build) string {
	if len(build.Unset) == 0 {
		return build.Failure
	}
	return build.Failure + "; these have no value: " + usesOf(build.Unset)
}

func usesOf(variables []snapshot.Unset) string {
	var uses []string
	for _, unset := range variables {
		uses = append(uses, words.Clip(unset.Name)+strings.TrimSuffix(" in "+unset.File, " in "))
	}
	return words.Some(check.SortedOnce(uses), 5)
}

// mayFailForAGap reports whether a failed build lacked a part, or a variable's value.
func (a *applier) mayFailForAGap() bool {
	build := a.Spec.Build
	return len(build.Lacks) > 0 || strings.Contains(build.Failure, "fetches none") ||
		slices.ContainsFunc(build.Unresolved, func(name string) bool { return !isUnset(build, name) })
}

func isUnset(build *snapshot.Build, name string) bool {
	return slices.ContainsFunc(build.Unset, func(u snapshot.Unset) bool { return u.Name == name })
}

func emptiedVariables(p *scene) {
	if !p.isApplied() || p.Previewed.FailsOnUnsetVariables() {
		return
	}
	var before []snapshot.Unset
	if was := manifestIn(p.byRef[p.Previewed.Ref()].Was, p.Ref()); was != nil {
		before = was.Change.Unset
	}
	var names []string
	var fields []snapshot.Path
	for _, unset := range p.manifestChange().Unset {
		if !unset.IsApplied && !slices.ContainsFunc(before, func(u snapshot.Unset) bool { return u.Name == unset.Name && u.Field == unset.Field }) {
			names, fields = append(names, words.Clip(unset.Name)), append(fields, unset.Field)
		}
	}
	if names == nil {
		return
	}
	list := words.Some(check.SortedOnce(names), 5)
	d := check.Draft{
		Fields: slices.Compact(fields), Summary: "Flux replaces " + list + " with nothing",
		Message: p.inFile() + p.Previewed.String() + " has no value for " + list + ", so Flux puts nothing in its place. From Flux 2.9 the build fails.",
		Advice: advice.Say("If the variable is a script's own, write $${ for ${.").
			Then("Otherwise set it under postBuild, or give it a default as in ${name:=value}."),
	}
	if p.isOld && !p.manifestChange().Compared {
		d.Severity, d.Message = model.Info, d.Message+" It may have been so before this change."
	}
	p.report(d)
}

// refusals returns the reasons for which the API server will refuse the manifest.
func (p *scene) refusals() []snapshot.Refusal {
	if !p.isApplied() {
		return nil
	}
	leaves := func(field snapshot.Path) bool { return p.ownsAlone(field) && p.Previewed.Omits(field) }
	return append(slices.DeleteFunc(slices.Clone(p.manifestChange().Refusals), func(r snapshot.Refusal) bool {
		return r.Cause == snapshot.ImmutableDropped && !slices.ContainsFunc(r.Dropped, leaves) ||
			r.Cause == snapshot.RollingUpdateStays && (leaves(r.Field) || p.Previewed.Manifest.Fields.Touches(r.Field)) ||
			r.Cause == snapshot.NoSuchFluxField && len(verdict.Owners(p.Object, r.Field)) > 0 && p.Against == snapshot.TheCluster
	}), p.halvedItems()...)
}

// isInvalid reports whether the API server answers Invalid, on which a forced apply deletes the object.
// It refuses a manifest that it cannot read before it comes to that.
func isInvalid(r snapshot.Refusal) bool { return r.Cause <= snapshot.InvalidValue }

// isRecreated reports whether Flux deletes the object for those refusals.
func (p *scene) isRecreated(refusals []snapshot.Refusal) bool {
	return len(refusals) > 0 && !slices.ContainsFunc(refusals, func(r snapshot.Refusal) bool { return !isInvalid(r) }) &&
		(p.isLive() || p.Previewed.Listed && p.exists(place{p.Cluster, p.Ref()})) && p.Previewed.IsForced()
}

func refusedApply(p *scene) {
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
func (p *scene) noteUnchecked() {
	change := p.Previewed.Manifest.Change
	if change == nil || !p.isApplied() || !p.isLive() {
		return
	}
	if len(schema.ImmutableFields(p.GroupKind)) > 0 && !change.Compared && !p.IsSecret() {
		p.note("immutable fields", "their values were not compared, because a snapshot holds none; read "+inputs.LiveValues)
	}
	if !p.isOld && p.Previewed.IsForced() {
		p.note(p.Previewed.String(), "it uses force, so it deletes any object that the API server or a webhook calls invalid; no dry run was sent")
	}
}

func (p *scene) describeRefusal(r snapshot.Refusal) check.Draft {
	name, detail := p.FieldName(r.Field), words.Clip(r.Detail)
	immutable := func(verb string) check.Draft {
		return check.Draft{
			Summary: "the immutable " + name + " " + verb, Message: name + " " + verb + ", and it cannot once the object exists.",
			Advice: advice.Say("Keep it as it is, or give the new object another name."),
		}
	}
	draft := func(summary, message, step string) check.Draft {
		return check.Draft{Summary: summary, Message: message, Advice: advice.Say(step)}
	}
	switch r.Cause {
	case snapshot.ImmutableChanges:
		return immutable("changes")
	case snapshot.ImmutableDropped:
		if r.Dropped[0] != r.Field {
			return immutable("changes")
		}
		return immutable("is dropped")
	case snapshot.ClaimShrinks:
		return immutable("shrinks")
	case snapshot.ClaimNotBound:
		return draft("the size of an unbound claim changes", name+" changes, and it cannot until the claim is bound.",
			"Wait until the claim is bound, or give the new claim another name.")
	case snapshot.StoredVersionDropped:
		d := draft("drops the stored version "+detail, "The version "+detail+" leaves "+name+", and objects may still be stored in it.",
			"Keep "+detail+" in the list for now, with storage: false.")
		d.Advice = d.Advice.Then("Rewrite every object, take " + detail + " out of status.storedVersions, and only then remove it.")
		return d
	case snapshot.RollingUpdateStays:
		d := draft("Recreate meets a defaulted rollingUpdate",
			"The strategy becomes Recreate, and the object keeps spec.strategy.rollingUpdate, which Recreate does not allow.",
			"First declare rollingUpdate with its maxSurge and maxUnavailable, and let that apply.")
		d.Advice = d.Advice.Then("Then change to Recreate, and remove it.")
		return d
	case snapshot.ItemHalved:
		item := p.FieldName(r.Field.Parent())
		return draft("half of "+item+" stays", item+" leaves the source, and "+r.Detail+" keeps it, without the "+r.Field.Name()+" that it must have.",
			"Remove the item from the object by hand as you merge, or have the other manager let go of it first.")
	case snapshot.InvalidValue:
		return draft(name+" is not valid", name+" "+r.Detail+".", "Correct the manifest.")
	case snapshot.WrongType:
		d := draft(name+" must be "+r.Detail, name+" must be "+r.Detail+", and is not.", "Correct the value.")
		if r.Detail == "text" {
			d.Advice = advice.Say("Put the value in quotes.").
				Then(`kustomize drops the quotes around a variable, so write ${quote}${name}${quote}, and set quote to '"' under postBuild.substitute.`)
		}
		return d
	case snapshot.NotDecrypted:
		return check.Draft{
			Severity: model.Error, Summary: "is encrypted, and nothing decrypts it", Advice: advice.Say("Add spec.decryption to the Kustomization."),
			Message: "It is encrypted with SOPS, and " + p.Previewed.String() + " has no spec.decryption. Flux refuses it, or stores it still encrypted.",
		}
	case snapshot.NoSuchField, snapshot.NoSuchFluxField:
	}
	return p.describeUnknownField(r)
}

func (p *scene) describeUnknownField(r snapshot.Refusal) check.Draft {
	field := words.Clip(r.Field.String())
	d := check.Draft{Summary: "a " + p.Kind + " has no " + field, Message: "A " + p.Kind + " has no field " + field + ".", Advice: advice.Say("Remove it.")}
	if r.Detail != "" {
		d.Advice = advice.Say("Change it to " + r.Detail + ".")
	} else if r.Cause == snapshot.NoSuchFluxField {
		d = check.Draft{
			Severity: model.Warning, Summary: "Flux 2.9 has no " + field, Advice: advice.Say("Check the field against the version of Flux that you run."),
			Message: "In Flux 2.9 a " + p.Kind + " has no field " + field + ". The apply is refused, unless your Flux has it.",
		}
	}
	return d
}

func (p *scene) inFile() string {
	if file := p.Previewed.Manifest.File; file != "" {
		return words.Clip(file) + ": "
	}
	return ""
}

// recreatedObject reports the deletion that force makes of a refusal.
func recreatedObject(p *scene) {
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

func (p *scene) manifestChange() *snapshot.ManifestChange {
	return cmp.Or(p.Previewed.Manifest.Change, new(snapshot.ManifestChange))
}

func differenceAt(change *snapshot.ManifestChange, field snapshot.Path) snapshot.Comparison {
	if i := slices.IndexFunc(change.Differences, func(v snapshot.Value) bool { return v.Field == field }); i >= 0 {
		return change.Differences[i].Is
	}
	return ""
}

// ownsAlone reports whether the field would lose its last owner if the applier let go of it.
func (p *scene) ownsAlone(field snapshot.Path) bool {
	return p.Previewed.Owns(field) && !slices.ContainsFunc(verdict.Owners(p.Object, field), func(e *snapshot.Entry) bool {
		return !verdict.WrittenBy(p.Previewed.Role, e) && !p.Previewed.TakesOver(e.Writer)
	})
}

// halvedItems finds the list items that leave the source and that a co-owner keeps, without a field that they must have.
func (p *scene) halvedItems() (refusals []snapshot.Refusal) {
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
		keepers := slices.DeleteFunc(check.ManagersOf(verdict.Owners(p.Object, item)), snapshot.IsApplierManager)
		refusals = append(refusals, snapshot.Refusal{Cause: snapshot.ItemHalved, Field: field, Detail: words.List(advice.Clipped(keepers))})
	}
	return refusals
}
