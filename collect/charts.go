package collect

import (
	"context"

	"github.com/fluxaudit/fluxaudit/collect/internal/adopt"
	"github.com/fluxaudit/fluxaudit/collect/internal/rendered"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// renderCharts builds each HelmRelease whose stored release was not at hand from its chart.
func renderCharts(ctx context.Context, snap *snapshot.Snapshot, charts *rendered.Releases, done func()) error {
	targets := map[*snapshot.Object]*snapshot.Context{}
	for target, releases := range (ValueOptions{}).remoteReleases(snap.Contexts) {
		for _, release := range releases {
			targets[release] = target
		}
	}
	needsPlaces := map[*snapshot.Context]func(*snapshot.Object) bool{}
	charts.KeepsChart = func(home *snapshot.Context, release *snapshot.Object) bool { return needsPlaces[home](release) }
	for _, home := range snap.Contexts {
		needsPlaces[home] = adopt.NeedsPlaces(home)
		for _, release := range releasesIn(home, false) {
			targets[release] = home
		}
		for _, release := range home.Objects {
			if targets[release] == nil || release.Detail.Applier.Build != nil || !home.Concerns(release) {
				continue
			}
			if err := charts.Add(release, home, targets[release]); err != nil {
				return err
			}
		}
	}
	return charts.Render(ctx, done)
}

func (o ValueOptions) addResourceSets(contexts []*snapshot.Context) {
	for _, context := range contexts {
		rendered.AddSets(context, o.ShowValues)
	}
}
