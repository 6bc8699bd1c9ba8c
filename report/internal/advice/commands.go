package advice

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// CommandFor returns a kubectl or flux command aimed at an object's cluster and namespace.
func CommandFor(cluster *verdict.Cluster, object *snapshot.Object, args ...string) string {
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
	return object.IsFlux() && (fluxNouns[object.Kind] != "" || len(verdict.Owners(object, verdict.Suspend)) > 0)
}

// ResumeCommand returns the command that lifts a suspension made by hand.
func (a Adviser) ResumeCommand() string {
	if field, _ := verdict.SuspendField(a.Object); field != verdict.Suspend {
		return a.Kubectl("annotate", field.Name()+"-")
	}
	noun := fluxNouns[a.Kind]
	if noun == "" {
		return a.Kubectl("patch", "--type=merge", "-p", `{"spec":{"suspend":null}}`)
	}
	if group, kind, grouped := strings.Cut(noun, " "); grouped {
		return CommandFor(a.Cluster, a.Object, "flux", "resume", group, kind, a.Name)
	}
	return CommandFor(a.Cluster, a.Object, "flux", "resume", noun, a.Name)
}

// ExplainCommand returns the command that explains an object, ending with the arguments that give it its input.
func ExplainCommand(object model.Object, input []string) string {
	args := []string{"fluxaudit", "explain", strings.ToLower(object.Kind) + "/" + object.Name}
	if object.Namespace != "" {
		args = append(args, "-n", object.Namespace)
	}
	return words.Command(append(args, input...)...)
}
