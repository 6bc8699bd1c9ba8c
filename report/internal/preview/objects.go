package preview

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
)

// rivalAppliers leaves out an applier that the object leaves with this change.
func rivalAppliers(p *effectPass) {
	at := place{p.Cluster, p.Ref()}
	var rivals []*verdict.Applier
	for _, other := range p.declarers[at] {
		rivals = append(rivals, other.Applier)
	}
	for _, claim := range p.Claims {
		proposed, gone := p.byRef[claim.Ref()], p.deletions[place{claim.Cluster, claim.Ref()}]
		if (proposed == nil || !proposed.isBuilt()) && gone == nil {
			rivals = append(rivals, claim.Applier)
		}
	}
	for _, rival := range rivals {
		if rival.Ref() == p.Previewed.Ref() || !p.isApplied() || p.skips(rival) || p.Cluster == p.elsewhere {
			continue
		}
		d := check.Draft{
			Managers: []string{rival.Role.Manager}, Summary: "also applied by " + rival.String(),
			Message: rival.String() + " applies the object too, so the two would overwrite each other.",
			Advice: advice.Say("Leave the object out, or first protect it from pruning and remove it from the other source (" + p.Named(rival) +
				")."),
		}
		if p.Only == nil && p.Previewed.Listed && slices.Contains(rival.Spec.Inventory, p.Ref().InventoryID()) {
			d.Severity, d.Message = model.Info, d.Message+" It was so before this change."
		}
		p.report(d)
	}
}

// skips reports whether an opt-out keeps another applier from writing the object.
func (p *effectPass) skips(other *verdict.Applier) bool {
	_, stopped := p.Cluster.Subject(p.Object).PreviewClaim(other).OptOut(optout.StopsApply)
	return stopped
}

func skippedObject(p *effectPass) {
	if marker, _ := p.Previewed.OptOut(optout.StopsApply); p.Previewed.Manifest != nil && !p.isApplied() {
		p.report(check.Draft{
			Fields: []snapshot.Path{marker.Path()}, Summary: "skips it for " + marker.String(),
			Message: marker.String() + " keeps the manifest from being applied.",
			Advice:  advice.Say("A change to this manifest has no effect until the opt-out is lifted."),
		})
	}
}

func createdObject(p *effectPass) {
	if !p.isApplied() || p.todayOf(p.Cluster).Find(p.Ref()) != nil || p.isOld {
		return
	}
	d := check.Draft{
		Summary: "creates the object", Message: "The object was not seen in the cluster, so the apply creates it.",
		Advice: advice.Say("Check that this is meant."),
	}
	if !p.Cluster.Shows(p.Ref()) {
		d.Summary = "applies an object that was not read"
		d.Message = "The object's kind was not read, so what the apply does to it cannot be told."
		d.Advice = advice.Say("Read its kind too; for a Secret, use " + p.ask(inputs.Secrets) + ".")
	} else if !p.Cluster.Unrelated {
		d.Assumptions = []string{"no object of that name exists outside Flux's care; a snapshot leaves those out"}
	}
	p.report(d)
}
