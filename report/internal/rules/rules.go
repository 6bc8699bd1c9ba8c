// Package rules has a file for each rule of an audit.
package rules

import (
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// All lists the rules of an audit, in the order of the docs.
var All = []*check.Rule{
	notApplying,
	sourceStalled,
	suspendDeclared,
	outOfBandChange,
	objectMissing,
	helmByHand,
	unmanagedObject,
	sharedField,
	multipleAppliers,
	autoscalerConflict,
	controllerConflict,
	fieldFlapping,
	staleApplier,
	staleAPIVersion,
	noManagedFields,
	exemptionActive,
	exemptionIneffective,
	templateDisabled,
	suspended,
	heldBack,
	anonymousManager,
	borrowedManager,
	droppedField,
}

// The counts that a rule's findings can add to.

func byVerdict(c *model.Counts, v model.Verdict) *int {
	return map[model.Verdict]*int{model.Reverted: &c.Undone, model.Deferred: &c.Deferred, model.Sticks: &c.Stays, model.Unknown: &c.CannotTell}[v]
}

func deadOptOuts(c *model.Counts, _ model.Verdict) *int  { return &c.DeadOptOuts }
func twoOwners(c *model.Counts, _ model.Verdict) *int    { return &c.TwoOwners }
func unattributed(c *model.Counts, _ model.Verdict) *int { return &c.Unattributed }
func notCounted(*model.Counts, model.Verdict) *int       { return nil }
