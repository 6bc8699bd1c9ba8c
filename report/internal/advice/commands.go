package advice

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

// CommandFor returns a kubectl or flux command aimed at an object's cluster and namespace.
func CommandFor(cluster *verdict.Cluster, object *snapshot.Object, args ...string) string {
	args = append(make([]string, 0, 16), args...)
	if object.Namespace != "" {
		args = append(args, "-n", object.Namespace)
	}
	// Among several clusters, a name that is no kubeconfig's is still safer than none: the command fails, and hits no other cluster.
	if cluster.Origin == snapshot.Live && !cluster.InCluster || len(cluster.Fleet.Clusters) > 1 {
		flag := "--context"
		if args[0] == "flux-operator" {
			flag = "--kube-context"
		}
		args = append(args, flag, cluster.Name)
	}
	return words.Command(args...)
}

// Kubectl returns a kubectl command for the object.
func (a Adviser) Kubectl(verb string, args ...string) string {
	return CommandFor(a.Cluster, a.Object, append(append(make([]string, 0, 12), "kubectl", verb, a.TypeAndName(a.Object)), args...)...)
}

// ShowOwners returns the command that prints the object with its managedFields.
func (a Adviser) ShowOwners() string { return a.Kubectl("get", "-o", "yaml", "--show-managed-fields") }

// fluxNouns are the Flux CLI's names for the kinds that have spec.suspend.
var fluxNouns = map[string]string{
	"Kustomization": "kustomization", "HelmRelease": "helmrelease", "GitRepository": "source git", "OCIRepository": "source oci",
	"Bucket": "source bucket", "HelmRepository": "source helm", "HelmChart": "source chart", "Alert": "alert", "Provider": "alert-provider",
	"Receiver": "receiver", "ImageRepository": "image repository", "ImagePolicy": "image policy", "ImageUpdateAutomation": "image update",
}

// HasSuspend reports whether the object is of a kind that has spec.suspend.
func HasSuspend(object *snapshot.Object) bool {
	return object.IsFlux() && (fluxNouns[object.Kind] != "" || len(ownership.Owners(object, ownership.Suspend)) > 0)
}

// ResumeCommand returns the command that lifts a suspension made by hand.
func (a Adviser) ResumeCommand() string {
	if field, _ := ownership.SuspendField(a.Object); field != ownership.Suspend {
		return a.Kubectl("annotate", field.Name()+"-")
	}
	if fluxNouns[a.Kind] == "" {
		return a.Kubectl("patch", "--type=merge", "-p", `{"spec":{"suspend":null}}`)
	}
	return a.Flux("resume")
}

// Flux returns a command of the Flux CLI for the object.
func (a Adviser) Flux(verb string) string {
	noun, kind, hasKind := strings.Cut(fluxNouns[a.Kind], " ")
	if hasKind {
		return CommandFor(a.Cluster, a.Object, "flux", verb, noun, kind, a.Name)
	}
	return CommandFor(a.Cluster, a.Object, "flux", verb, noun, a.Name)
}

// ShowReadyMessage returns the command that prints why the object is not ready.
func (a Adviser) ShowReadyMessage() string {
	return a.Kubectl("get", "-o", `jsonpath={.status.conditions[?(@.type=="Ready")].message}`)
}
