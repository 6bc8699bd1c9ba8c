package verdict

import "github.com/fluxaudit/fluxaudit/collect/snapshot"

// controllerAssumption says what was taken for granted about a controller that was not seen, if anything.
func (a *Applier) controllerAssumption() string {
	switch read, versioned := a.RunBy.Deployment != nil, a.RunBy.Version != nil; {
	case a.RunBy.Unwatched:
		return "every Deployment of " + a.Role.Manager + " was read"
	case read && versioned:
		return ""
	case versioned:
		return "the Deployment of " + a.Role.Manager + " was not read, so it is taken to have no --override-manager"
	case read:
		return "the version of " + a.Role.Manager + " is not known, so it is taken to be that of " + a.Traits().AssumedRelease
	}
	return unseenControllers[a.Role]
}

var unseenControllers = func() map[*snapshot.ApplierKind]string {
	texts := map[*snapshot.ApplierKind]string{}
	for _, role := range snapshot.ApplierKinds {
		texts[role] = "the Deployment of " + role.Manager + " was not read, so it is taken to have the version of " +
			behaviours[role].traits().AssumedRelease +
			" and no --override-manager"
	}
	return texts
}()

// HasController reports whether the Deployment of the applier's controller was read.
func (a *Applier) HasController() bool { return a.RunBy.Deployment != nil || a.RunBy.Unwatched }

// CanMigrateVersions reports whether the controller is known to have the MigrateAPIVersion gate. One that lacks it exits if it is set.
func (a *Applier) CanMigrateVersions() bool {
	return a.Traits().MigratesVersions != nil && a.RunBy.AtLeast(a.Traits().MigratesVersions)
}
