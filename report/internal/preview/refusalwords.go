package preview

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func (p *effectPass) describeRefusal(r snapshot.Refusal) check.Draft {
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
		return draft("half of "+item+" stays", item+" leaves the source, and "+r.Detail+" keeps it, without the "+r.Field.Name()+
			" that it must have.",
			"Remove the item from the object by hand as you merge, or have the other manager let go of it first.")
	case snapshot.InvalidValue:
		return draft(name+" is not valid", name+" "+r.Detail+".", "Correct the manifest.")
	case snapshot.WrongType:
		d := draft(name+" must be "+r.Detail, name+" must be "+r.Detail+", and is not.", "Correct the value.")
		if r.Detail == "text" {
			d.Advice = advice.Say("Put the value in quotes.").
				Then(`kustomize drops the quotes around a variable, so write ${quote}${name}${quote}, ` +
					`and set quote to '"' under postBuild.substitute.`)
		}
		return d
	case snapshot.NotDecrypted:
		return check.Draft{
			Severity: model.Error, Summary: "is encrypted, and nothing decrypts it", Advice: advice.Say("Add spec.decryption to the Kustomization."),
			Message: "It is encrypted with SOPS, and " + p.Previewed.String() +
				" has no spec.decryption. Flux refuses it, or stores it still encrypted.",
		}
	case snapshot.NoSuchField, snapshot.NoSuchFluxField:
	}
	return p.describeUnknownField(r)
}

func (p *effectPass) describeUnknownField(r snapshot.Refusal) check.Draft {
	field := words.Clip(r.Field.String())
	d := check.Draft{Summary: "a " + p.Kind + " has no " + field, Message: "A " + p.Kind + " has no field " + field + ".",
		Advice: advice.Say("Remove it.")}
	if r.Detail != "" {
		d.Advice = advice.Say("Change it to " + r.Detail + ".")
	} else if r.Cause == snapshot.NoSuchFluxField {
		d = check.Draft{
			Severity: model.Warning, Summary: "Flux 2.9 has no " + field,
			Advice:  advice.Say("Check the field against the version of Flux that you run."),
			Message: "In Flux 2.9 a " + p.Kind + " has no field " + field + ". The apply is refused, unless your Flux has it.",
		}
	}
	return d
}
