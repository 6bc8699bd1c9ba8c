package live

import (
	"context"
	"slices"
	"strings"

	"k8s.io/client-go/discovery"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// discover returns the kinds that the server can list, and the groups that would not say.
func (c *client) discover(ctx context.Context) ([]snapshot.Kind, []snapshot.Unread, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http)
	if err != nil {
		return nil, nil, err
	}
	groups, lists, err := discoverer.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, nil, err
	}
	var unread []snapshot.Unread
	for version, err := range failed {
		group := snapshot.Unread{
			GroupKind: snapshot.GroupKind{Group: version.Group}, Resource: version.String(),
			Cause: snapshot.Failed, Reason: "the API group did not answer discovery: " + reasonFor(err),
		}
		if neverApplied(snapshot.Kind{GroupKind: group.GroupKind}) {
			group.Cause, group.Reason = snapshot.Skipped, group.Reason+"; Flux applies nothing in it"
		}
		unread = append(unread, group)
	}
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	kinds := map[snapshot.GroupKind]snapshot.Kind{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Name, "/") || !slices.Contains(resource.Verbs, "list") {
				continue
			}
			served := snapshot.TypeOf(list.GroupVersion, resource.Kind)
			versions := append(kinds[served.GroupKind].Versions, served.Version)
			if last := len(versions) - 1; preferred[list.GroupVersion] {
				versions[0], versions[last] = versions[last], versions[0]
			}
			kinds[served.GroupKind] = snapshot.Kind{
				GroupKind: served.GroupKind, Plural: resource.Name, ShortNames: resource.ShortNames, Versions: versions,
				Namespaced: resource.Namespaced,
			}
		}
	}
	sorted := make([]snapshot.Kind, 0, len(kinds))
	for _, kind := range kinds {
		sorted = append(sorted, kind)
	}
	slices.SortFunc(sorted, func(a, b snapshot.Kind) int { return strings.Compare(a.Resource(), b.Resource()) })
	return sorted, unread, nil
}
