package rules_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
	. "github.com/fluxaudit/fluxaudit/report/internal/fixture"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

func TestTheMostHarmfulChangesAreMarked(t *testing.T) {
	binding, shop, other := A("ClusterRoleBinding", "admins"), A("Namespace", "shop"), A("Namespace", "other")
	bound := func(role string, objects ...Object) *snapshot.Snapshot {
		snap := Cluster(objects...)
		snap.Contexts[0].Find(binding.Ref()).Detail = &snapshot.Detail{Role: "ClusterRole " + role}
		return snap
	}
	made := []Object{Apps.Lists(Web), Web.Under(Apps), binding.Entry("kubectl-create Update", "roleRef", "subjects")}
	for _, c := range []struct {
		snap       *snapshot.Snapshot
		rule, says string
		want       model.Harm
	}{
		{bound("cluster-admin", made...), "unmanaged-object", "gives the ClusterRole cluster-admin", model.AdminRights},
		{bound("view", made...), "unmanaged-object", "gives the ClusterRole view", ""},
		{
			bound("cluster-admin", Apps.Lists(binding), binding.Entry("kubectl-edit Update", "subjects").Under(Apps)),
			"out-of-band-change", "gives the ClusterRole cluster-admin", model.AdminRights,
		},
		{Applied(Apps, Web.Entry("kubectl-rollout Update", "spec.paused")), "out-of-band-change", "is paused", model.RolloutPaused},
		{Applied(Apps, Web.Entry("kubectl Apply", "spec.paused")), "out-of-band-change", "spec.paused", ""},
		{Cluster(Apps.Lists(shop, other), shop.Under(Apps)), "object-missing", "deleted", model.DataDeleted},
		{Cluster(Apps.Lists(Web, A("Deployment", "gone")), Web.Under(Apps)), "object-missing", "deleted", ""},
	} {
		if f := Only(t, c.snap, report.Options{}, c.rule); f.Harm != c.want || !strings.Contains(f.Message, c.says) {
			t.Errorf("%q, want %q: %s", f.Harm, c.want, f.Message)
		}
	}
}
