package verdict

import (
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/optout"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/reconcile"
)

// behaviour is what one of Flux's controllers does. Each has a file of its own.
type behaviour interface {
	// outcomeFor says what becomes of a change, given facts that the caller has settled or is trying both ways.
	outcomeFor(claim *Claim, edit Edit, given facts) Outcome
	// takesOver reports whether the controller folds a writer's entry into its own, and so removes its fields.
	takesOver(applier *Applier, writer *snapshot.Writer) bool
	// honours reports whether an opt-out meant for this controller works where it stands.
	honours(claim *Claim, marker optout.Marker) bool
	// unlisted says how the controller stands to an object that has its labels or its entry, and that the applier, which may be nil, does not list.
	unlisted(subject *Subject, applier *Applier) (Relation, string)
	traits() *Traits
}

// Relation is how an applier stands to an object.
type Relation uint8

// The relations.
const (
	// Applied is an ordinary object of its manifests or, if it is not listed, a former one.
	Applied Relation = iota
	// Unrelated is an object that it made once and never touches again.
	Unrelated
	// Skipped is still in its manifests, under an opt-out.
	Skipped
	// MaybeSkipped is either that, or dropped.
	MaybeSkipped
	// Hook and Generated are made by the controller outside any inventory.
	Hook
	Generated
)

// Traits are the facts about a controller that judging and advice need. None has a default that fits another controller.
type Traits struct {
	// PathNoun is what an applier's Path is: a path or a chart.
	PathNoun string
	// Declarer is what declares its objects, as in "the chart says".
	Declarer string
	// Needs is what would show whether an applier declares a field that someone else holds.
	Needs model.Need
	// AssumedRelease is the release that verdicts assume when the controller's version is not known.
	AssumedRelease string
	// KeepMarker, written in the source, protects an object from deletion.
	KeepMarker string
	// Orphans is the setting that keeps the objects of an applier that is deleted, if it has one. It then has prune too.
	Orphans string
	// Freeze is the opt-out that keeps the controller from undoing changes to one object, and FreezeStops what it stops. There may be none.
	Freeze      *optout.OptOut
	FreezeStops string
	// WithoutFreeze is the advice if there is no Freeze.
	WithoutFreeze string
	// WritesUnlisted is set if the controller also makes objects for itself, which carry no owner labels.
	WritesUnlisted bool
	// MayUnlistSkipped is set if some of its releases leave a skipped object out of the inventory.
	MayUnlistSkipped bool

	// MigratesVersions is the first release with the MigrateAPIVersion feature gate, if there is one.
	MigratesVersions *version.Version
	// IgnoreSetting is where its ignore rules go, if it has any, and IgnoresSince the release that brought them, if that matters.
	IgnoreSetting string
	IgnoresSince  *version.Version
	// Stamps are opt-outs of other controllers that this one puts on its objects itself.
	Stamps []*optout.OptOut
}

// Applier is one of Flux's appliers, in its fleet.
type Applier struct {
	reconcile.Applier
	Cluster *Cluster

	// previewed makes the applier's Build the truth, and the applier run.
	previewed  bool
	knownState atomic.Pointer[reconcile.State]
	byHandOnce sync.Once
	byHand     *HelmByHand
}

func unreadApplier(cluster *Cluster, ref snapshot.Ref) *Applier {
	applier := &Applier{Cluster: cluster, Applier: cluster.index().flux.NewApplier(&snapshot.Object{
		Type: &snapshot.Type{GroupKind: ref.GroupKind}, Namespace: ref.Namespace, Name: ref.Name,
		Detail: &snapshot.Detail{Applier: &snapshot.Applier{}},
	})}
	applier.Unread = true
	applier.FindController()
	return applier
}

// behaviours has one for each of snapshot.ApplierKinds.
var behaviours = map[*snapshot.ApplierKind]behaviour{
	snapshot.Kustomization: kustomizeController{},
	snapshot.HelmRelease:   helmController{},
	snapshot.ResourceSet:   fluxOperator{},
	snapshot.FluxInstance:  fluxOperator{instance: true},
}

func (a *Applier) behaviour() behaviour { return behaviours[a.Role] }

// Traits describes the applier's controller.
func (a *Applier) Traits() *Traits { return a.behaviour().traits() }

// takenOverByAll reports whether both kustomize-controller and the operator take the writer over.
func takenOverByAll(writer *snapshot.Writer) bool {
	return strings.HasPrefix(writer.Manager, "kubectl") ||
		writer.Operation == snapshot.Update && strings.HasPrefix(writer.Manager, "before-first-apply")
}

// TakesOver reports whether the applier's controller would fold the writer's entry into its own.
func (a *Applier) TakesOver(writer *snapshot.Writer) bool {
	return writer.Subresource == "" && a.behaviour().takesOver(a, writer)
}

// inventoryIsCurrent reports whether an object's absence from the inventory shows that the applier dropped it.
func (a *Applier) inventoryIsCurrent() bool {
	return a.Spec.Inventory != nil && (a.Spec.Ready == "True" || a.Spec.Ready == "" || reconcile.HasApplied(a.Spec.Reason))
}
