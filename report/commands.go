package report

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// commandFor returns a kubectl or flux command aimed at an object's cluster and namespace.
func commandFor(cluster *verdict.Cluster, object *snapshot.Object, args ...string) string {
	args = append(make([]string, 0, 16), args...)
	if object.Namespace != "" {
		args = append(args, "-n", object.Namespace)
	}
	if cluster.Origin == snapshot.Live && !cluster.InCluster {
		flag := "--context"
		if args[0] == "flux-operator" {
			flag = "--kube-context"
		}
		args = append(args, flag, cluster.Name)
	}
	return words.Command(args...)
}

func (p *pass) kubectl(verb string, args ...string) string {
	return commandFor(p.Cluster, p.Object, append(append(make([]string, 0, 12), "kubectl", verb, p.typeAndName(p.Object)), args...)...)
}

func (p *pass) showOwners() string { return p.kubectl("get", "-o", "yaml", "--show-managed-fields") }

// fluxNouns are the Flux CLI's names for the kinds that have spec.suspend.
var fluxNouns = map[string]string{
	"Kustomization": "kustomization", "HelmRelease": "helmrelease", "GitRepository": "source git", "OCIRepository": "source oci",
	"Bucket": "source bucket", "HelmRepository": "source helm", "HelmChart": "source chart", "Alert": "alert", "Provider": "alert-provider",
	"Receiver": "receiver", "ImageRepository": "image repository", "ImagePolicy": "image policy", "ImageUpdateAutomation": "image update",
}

func hasSuspend(object *snapshot.Object) bool {
	return object.IsFlux() && (fluxNouns[object.Kind] != "" || len(verdict.Owners(object, verdict.Suspend)) > 0)
}

func (p *pass) resumeCommand() string {
	if field, _ := verdict.SuspendField(p.Object); field != verdict.Suspend {
		return p.kubectl("annotate", verdict.OperatorReconcileKey+"-")
	}
	noun := fluxNouns[p.Kind]
	if noun == "" {
		return p.kubectl("patch", "--type=merge", "-p", `{"spec":{"suspend":null}}`)
	}
	if group, kind, grouped := strings.Cut(noun, " "); grouped {
		return commandFor(p.Cluster, p.Object, "flux", "resume", group, kind, p.Name)
	}
	return commandFor(p.Cluster, p.Object, "flux", "resume", noun, p.Name)
}
