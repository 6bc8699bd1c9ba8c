package rules

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// declarersOf returns the managers of the appliers, Flux's or not, that are known to declare the field.
func declarersOf(p *check.Pass, field snapshot.Path) (managers []string) {
	for _, claim := range p.Claims {
		if claim.Declares(field) {
			managers = append(managers, claim.Role.Manager)
		}
	}
	for _, owner := range ownership.Owners(p.Object, field) {
		if p.IsOtherApplier(owner) && !p.Class(owner).IsRoutine() || len(p.Claims) == 0 && owner.Manager == "helm" && field == ownership.Suspend {
			managers = append(managers, owner.Manager)
		}
	}
	if p.LastApplies(field) {
		managers = append(managers, "kubectl-client-side-apply")
	}
	return check.SortedOnce(managers)
}
