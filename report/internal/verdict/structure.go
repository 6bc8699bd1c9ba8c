package verdict

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// stamps are the annotations that a tool sets to record its own act. No source holds one.
var stamps = []string{"kubectl.kubernetes.io/restartedAt", "kubernetes.io/change-cause", "cattle.io/timestamp"}

// byStructure settles, from the kind and the applier's entry alone, whether a field that someone else holds is declared.
func (c *Claim) byStructure(field snapshot.Path, open declaration) declaration {
	if c.Subject.EntryOf(c.Role) == nil || c.Subject.Is(snapshot.Damaged) {
		return open
	}
	if field.Parent().Name() == "annotations" && slices.Contains(stamps, field.Name()) {
		return declaration{certainty: no, evidence: "the field is a tool's own stamp", assumption: "no one has copied that stamp into the source"}
	}
	if schema.IsRequired(c.Subject.GroupKind, field) && c.Owns(field.Parent()) {
		return declaration{
			certainty: yes, evidence: "the kind requires the field, inside a part that " + c.Role.Manager + " owns",
			assumption: "the source describes that part whole, and is no patch on someone else's object",
		}
	}
	// An edit takes a value from the applier, but leaves it the item's key.
	for item := field; !item.IsRoot(); item = item.Parent() {
		if strings.HasPrefix(item.Key(), "k:") && !c.Owns(item) && !slices.ContainsFunc(ownership.Owners(c.Subject.Object, item), c.Inherits) {
			return declaration{
				certainty: no, evidence: "the entry of " + c.Role.Manager + " has no part of " + item.String() + ", so someone else added that",
				assumption: "the item was not declared, removed by hand and added again",
			}
		}
	}
	return open
}
