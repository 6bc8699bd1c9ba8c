package verdict

import (
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/blame"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// These have moved to packages of their own.
const (
	ReadingSlack = blame.ReadingSlack
	StopsApply   = optout.StopsApply
	StopsPrune   = optout.StopsPrune
	PruneKey     = optout.PruneKey
	ReconcileKey = optout.ReconcileKey
	SSAKey       = optout.SSAKey
)

// So have these.
var (
	Owners           = ownership.Owners
	HasBookkeeping   = ownership.HasBookkeeping
	Labels           = ownership.Labels
	Annotations      = ownership.Annotations
	IsOwnerLabel     = ownership.IsOwnerLabel
	OperatorDisabled = optout.OperatorDisabled
	WrittenBy        = ownership.WrittenBy
	SSAMerge         = optout.SSAMerge
	Suspend          = ownership.Suspend
	Replicas         = ownership.Replicas
	SuspendField     = ownership.SuspendField
	IfNotPresent     = optout.IfNotPresent
	Substantial      = ownership.Substantial
	IsSubstantial    = ownership.IsSubstantial
	LastApplied      = ownership.LastApplied
	IsBootstrap      = ownership.IsBootstrap
	PruneDisabled    = optout.PruneDisabled
)
