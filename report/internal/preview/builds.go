package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// reportBuild reports a build that fails. One that lacks a part may fail only for that, and is a gap instead.
func (c *change) reportBuild(a *applier) {
	build := a.Spec.Build
	if build == nil || a.IsUntouched && c.Against == snapshot.ABase && build.Failure != "" {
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
	c.passOver(c.home, a.Object, owner.Applier).add(applyFails, d)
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
	return len(build.Lacks) > 0 ||
		slices.ContainsFunc(build.Unresolved, func(name string) bool { return !isUnset(build, name) })
}

func isUnset(build *snapshot.Build, name string) bool {
	return slices.ContainsFunc(build.Unset, func(u snapshot.Unset) bool { return u.Name == name })
}

func emptiedVariables(p *effectPass) {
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
		Message: p.inFile() + p.Previewed.String() + " has no value for " + list +
			", so Flux puts nothing in its place. From Flux 2.9 the build fails.",
		Advice: advice.Say("If the variable is a script's own, write $${ for ${.").
			Then("Otherwise set it under postBuild, or give it a default as in ${name:=value}."),
	}
	if p.isOld && !p.manifestChange().Compared {
		d.Severity, d.Message = model.Info, d.Message+" It may have been so before this change."
	}
	p.report(d)
}
