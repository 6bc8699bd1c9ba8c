package cli

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

// distinctArtifacts counts the digests among the recording's twelve artifacts.
const distinctArtifacts = 5

// handEdits are what the real controllers did with each edit in the recording.
var handEdits = map[string]report.Verdict{
	"prod-only": report.Reverted, "in-base": report.Reverted, "by-variable": report.Reverted, "retagged": report.Reverted,
	"by-value": report.Reverted, "with-token": report.Reverted, "templated": report.Reverted,
	"by-default": report.Deferred, "release-in-base": report.Deferred, "client-side": report.Deferred, "label-removed": report.Deferred,
	"service-deleted": report.Deferred, "opted-out-later": report.Sticks, "label-added": report.Sticks,
}

// artifactServer serves the recording's artifacts, and damages the one whose path has that text.
type artifactServer struct {
	mu      sync.Mutex
	damaged string
	asked   []string
}

func (s *artifactServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, path.Base(path.Dir(r.URL.Path)))
	if s.damaged != "" && strings.Contains(r.URL.Path, s.damaged) {
		fmt.Fprint(w, "no archive")
		return
	}
	http.FileServer(http.Dir(recorded("hand-edits/artifacts"))).ServeHTTP(w, r)
}

// next returns the sources that were asked for since the last call, and says what to damage from now on.
func (s *artifactServer) next(damaged string) (asked []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked, s.asked, s.damaged = s.asked, nil, damaged
	return asked
}

func expectHandEdits(t *testing.T, got document) {
	t.Helper()
	for name, want := range handEdits {
		if !slices.ContainsFunc(got.Findings, func(f report.Finding) bool {
			return f.Object.Name == name && f.Verdict == want && (f.Rule == "out-of-band-change" || f.Rule == "object-missing")
		}) {
			t.Errorf("no finding says of %s: %s", name, want)
		}
	}
	quiet := slices.ContainsFunc(got.Findings, func(f report.Finding) bool {
		return strings.HasPrefix(f.Object.Name, "quiet-") && f.Severity != report.Info
	})
	if t.Failed() || quiet || got.Coverage[0].DesiredState.Unknown > 0 {
		t.Errorf("%+v\n%s", got.Coverage[0], messagesOf(got.Findings))
	}
}

func TestWithNoFlagsTheClusterItselfGivesEveryVerdict(t *testing.T) {
	cluster, artifacts := clusterServing("hand-edits/dump.json", true)(t), new(artifactServer)
	check(cluster.Load(t.Context(), must(testbed.ReadList(recorded("hand-edits/releases.json")))))
	t.Cleanup(must(cluster.ServeArtifacts(t.Context(), artifacts)))
	admin := kubeconfigOf(t, contexts{"prod": cluster.Config})
	account := kubeconfigOf(t, contexts{"prod": must(cluster.InstallAccount(t.Context(), repository+"deploy/account"))})

	t.Run("with Secrets", func(t *testing.T) {
		expectHandEdits(t, jsonOf(t, 0, "report", admin, "--severity=info"))
		// Stored releases need no chart, but the place of a changed field does.
		if asked := artifacts.next(""); !slices.Equal(asked, []string{"fleet", "shop-label-removed", "shop-release-in-base"}) {
			t.Errorf("it fetched %v", asked)
		}
	})
	t.Run("as the default account", func(t *testing.T) {
		expectHandEdits(t, jsonOf(t, 0, "report", account, "--severity=info"))
		if asked := artifacts.next(""); len(asked) != distinctArtifacts {
			t.Errorf("it fetched %v", asked)
		}
	})
	t.Run("explain fetches its own", func(t *testing.T) {
		// A changed value of a release has its line in the source of the HelmRelease.
		for name, want := range map[string][]string{"by-value": {"shop-by-value", "fleet"}, "in-base": {"fleet"},
			"quiet-patched": {"shop-quiet-patched"}} {
			expect(t, 0, "explain", "deploy/"+name, "-n", "shop", account)
			if asked := artifacts.next(""); !slices.Equal(asked, want) {
				t.Errorf("for %s it fetched %v", name, asked)
			}
		}
	})
	t.Run("a damaged artifact", func(t *testing.T) {
		artifacts.next("/fleet/")
		tried := jsonOf(t, 0, "report", account).Coverage[0]
		contains(t, fmt.Sprint(tried.Notes), "GitRepository flux-system/fleet", "digest")
		contains(t, fmt.Sprint(jsonOf(t, exitIncomplete, "report", account, "--source-artifacts").Coverage[0].Gaps), "flux-system/fleet", "digest")
		if tried.DesiredState.Unknown != 2 {
			t.Errorf("it cost more than the two Kustomizations: %+v", tried.DesiredState)
		}
	})
	t.Run("no route, or turned off", func(t *testing.T) {
		artifacts.next("")
		reader := kubeconfigOf(t, contexts{"prod": userWith(t, cluster, "no-forward", "",
			rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"namespaces", "services", "pods", "configmaps"}},
			rbacv1.PolicyRule{Resources: []string{"*"}, APIGroups: []string{
				"apps", "fluxcd.controlplane.io", "helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io", "source.toolkit.fluxcd.io",
				"image.toolkit.fluxcd.io", "notification.toolkit.fluxcd.io",
			}})})
		contains(t, jsonOf(t, 0, "report", reader).Coverage[0].DesiredState.Step, "in namespace flux-system", "pods/portforward")
		contains(t, fmt.Sprint(jsonOf(t, exitIncomplete, "report", reader, "--source-artifacts").Coverage[0].Gaps),
			"Service flux-system/source-controller")
		off := jsonOf(t, 0, "report", admin, "--source-artifacts=false", "--helm-releases=false").Coverage[0].DesiredState
		if asked := artifacts.next(""); off.Known > 1 || asked != nil {
			t.Errorf("turned off, it knows %+v and fetched %v", off, asked)
		}
	})
}
