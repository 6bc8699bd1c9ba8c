package rules

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

var unmanagedObject = &check.Rule{
	Rule: model.Rule{
		ID: "unmanaged-object", Family: model.Source, Severity: "warning for workloads, network exposure and RBAC; else info",
		Summary:     "A person made an object that nothing applies and no object owns.",
		Explanation: "It is at cluster scope, or in a namespace where Flux applies something.",
		Remedy:      "Add it to a source, or remove it.",
	},
	Evidence: check.Object | check.Appliers, Count: notCounted, Run: checkUnmanagedObject,
}

// riskyKinds run code, open the network or give rights. Every kind of riskyGroups does.
var (
	riskyKinds = []string{
		"Pod", "ReplicationController", "Service", "ServiceAccount", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob",
		"Rollout", "DeploymentConfig", "Ingress", "NetworkPolicy", "CiliumNetworkPolicy", "CiliumClusterwideNetworkPolicy", "Route",
		"IngressRoute", "IngressRouteTCP", "HTTPProxy",
	}
	riskyGroups = []string{"rbac.authorization.k8s.io", "gateway.networking.k8s.io", "networking.istio.io"}
)

func checkUnmanagedObject(p *check.Pass) {
	creator := p.UnmanagedCreator()
	if creator == nil || p.Is(snapshot.Deleting) {
		return
	}
	users, tool := p.UsersOf(creator), advice.Tool(creator.Manager)
	d := check.Draft{
		Severity: model.Info, Entry: creator, Evidence: []string{"no inventory lists it, and it has no owner reference"},
		Headline: model.Headline{Verb: "created", After: " by hand"},
		Summary:  p.Phrase(advice.Who(users), " made it with ", tool, ", and nothing applies it"),
		Opening:  p.Phrase(advice.WhoFirst(users), " made it with ", tool, "."),
		Message:  "It is in no source that Flux applies, so Flux will not change or remove it, and a rebuilt cluster would not have it.",
		Advice: advice.Say("If it is needed, add it to a source that Flux applies.").Then("If not, ask its maker to remove it. Look at it first.").
			Run(p.ShowOwners()),
	}
	nameRole(p, &d)
	installed := creator.Manager == "flux" || p.Labels.Get("app.kubernetes.io/part-of") == "flux"
	if !installed && !p.IsFlux() && (slices.Contains(riskyKinds, p.Kind) || slices.Contains(riskyGroups, p.Group)) {
		d.Severity = model.Warning
	}
	if !installed {
		d.Category = model.Changed
	}
	if !p.Cluster.Whole {
		d.Assumptions = []string{"no applier that is missing from the dump lists it"}
	}
	p.Report(d)
}
