package helmrelease

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Storage returns how the store differs from what the controller left of a HelmRelease's release, or nil if it does not.
// The store must hold every version of that release from the controller's on, if there is any.
func (r *Reader) Storage(release *snapshot.Object, store Store) *snapshot.HelmStorage {
	applier, current := release.Detail.Applier, store.Current(release)
	// While the controller is at work its status lags behind its Secrets.
	busy := applier.Ready == "Unknown" || release.Is(snapshot.Deleting) || applier.Failure != nil && applier.Failure.Retrying
	var storage snapshot.HelmStorage
	absent := current == nil
	for _, stored := range slices.Backward(store[IDOf(release)]) {
		// After an uninstall, versions start again at 1.
		isLater := stored.Version > applier.Helm.Version || current == nil && stored.byOthers && stored.status != "superseded"
		absent = absent && !isLater
		if isLater && (stored.byOthers || !stored.byController && !busy) || stored == current && stored.isUninstalled() && !busy {
			storage.ByHand = append(storage.ByHand, snapshot.HelmRevision{
				Version: stored.Version, Action: r.actionOf(stored), Failed: stored.status == "failed", Time: stored.written,
			})
		}
	}
	storage.Absent = absent && !busy
	if !storage.Absent && storage.ByHand == nil {
		return nil
	}
	return &storage
}

// actionOf goes by Helm's description of the revision. That can quote a value, and is not kept.
func (r *Reader) actionOf(stored *Stored) snapshot.HelmAction {
	content, _ := r.Open(stored) // One that is damaged is judged by its labels.
	switch description := content.Info.Description; {
	case stored.isUninstalled():
		return snapshot.HelmUninstall
	case strings.HasPrefix(description, "Rollback") || stored.status == "pending-rollback":
		return snapshot.HelmRollback
	case stored.Version == 1 || strings.HasPrefix(description, "Install"):
		return snapshot.HelmInstall
	}
	return snapshot.HelmUpgrade
}
