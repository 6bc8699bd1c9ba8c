package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/cmd/internal/job"
	"github.com/fluxaudit/fluxaudit/cmd/internal/notify"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

func (a *app) rbacCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "rbac", Short: "Print the least ClusterRole that an audit of these clusters or dumps needs", Args: cobra.NoArgs,
		Long: `Print the least ClusterRole that an audit of these clusters or dumps needs.

It can read Flux's kinds, and every kind that Flux applies. It has Secrets only with --include-secrets or --helm-releases.
Its label adds it to the account that deploy/ installs.`,
		Example: `  fluxaudit rbac | kubectl apply -f -
  fluxaudit rbac --all-contexts --helm-releases > rbac.yaml`,
	}
	var name string
	command.Flags().StringVar(&name, "name", "fluxaudit-inventory", "the ClusterRole's name")
	in := a.inputFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := in.check(); err != nil {
			return err
		}
		// The flags ask for the right, which whoever runs this may not have yet.
		secrets := in.cluster.IncludeSecrets || in.evidence.values.HelmReleases
		in.cluster.IncludeSecrets, in.evidence = false, evidenceFlags{}
		snap, err := in.readObjects(command.Context())
		if err == nil {
			err = job.RequireSomething(snap)
		}
		if err != nil {
			return err
		}
		text, err := kubeyaml.Marshal(rbacv1.ClusterRole{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole"},
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{notify.AggregateLabel: "true"}}, Rules: leastRules(snap, secrets),
		})
		if err == nil {
			_, err = a.Stdout.Write(text)
		}
		return cmp.Or(err, a.requireComplete(withoutListedKinds(report.CoverageOf(snap))))
	}
	return command
}

// withoutListedKinds keeps only the gaps that can hide an inventory.
func withoutListedKinds(coverage []report.Coverage) []report.Coverage {
	for i, c := range coverage {
		coverage[i].Gaps = slices.DeleteFunc(c.Gaps, func(gap report.Gap) bool { return c.Read && !strings.Contains(gap.Resource, "fluxcd") })
		coverage[i].Complete = len(coverage[i].Gaps) == 0
	}
	return coverage
}

// alwaysRead are the kinds that tell of Flux's controllers, of autoscalers, and of served versions.
var alwaysRead = []snapshot.GroupKind{
	{Kind: "Namespace"}, {Group: "apps", Kind: "Deployment"}, {Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

func neededKinds(context *snapshot.Context) map[snapshot.GroupKind]bool {
	kinds := map[snapshot.GroupKind]bool{}
	for _, kind := range alwaysRead {
		kinds[kind] = true
	}
	for _, kind := range context.Kinds {
		kinds[kind.GroupKind] = kinds[kind.GroupKind] || kind.IsFlux() || kind.Kind == "ScaledObject"
	}
	for _, object := range context.Objects {
		// An older HelmRelease has no inventory, and then its entries must do.
		kinds[object.GroupKind] = kinds[object.GroupKind] || object.IsFlux() || object.Details().Scales != nil ||
			slices.ContainsFunc(object.Entries, func(e snapshot.Entry) bool { return snapshot.IsApplierManager(e.Manager) })
		for _, id := range cmp.Or(object.Details().Applier, new(snapshot.Applier)).Inventory {
			if ref, ok := snapshot.ParseInventoryID(id); ok {
				kinds[ref.GroupKind] = true
			}
		}
	}
	return kinds
}

func leastRules(snap *snapshot.Snapshot, secrets bool) (rules []rbacv1.PolicyRule) {
	served := &snapshot.Context{} // A hub lists kinds that only its spoke serves.
	for _, context := range snap.Contexts {
		served.Kinds = append(served.Kinds, context.Kinds...)
	}
	resources := map[string][]string{}
	for _, context := range snap.Contexts {
		for groupKind, needed := range neededKinds(context) {
			kind, _ := served.Kind(groupKind)
			// An inventory is text from a cluster, and must not widen the role with a wildcard.
			if needed && !kind.IsSecret() && len(validation.IsDNS1123Subdomain(kind.Resource())) == 0 && !strings.Contains(kind.Plural, ".") {
				resources[kind.Group] = append(resources[kind.Group], kind.Plural)
			}
		}
	}
	if secrets {
		resources[""] = append(resources[""], "secrets")
	}
	for _, group := range slices.Sorted(maps.Keys(resources)) {
		slices.Sort(resources[group])
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{group}, Resources: slices.Compact(resources[group]), Verbs: []string{"get", "list"},
		})
	}
	return rules
}
