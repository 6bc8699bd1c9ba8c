package cli

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// pasteFlux runs a command of the real flux, and keeps the status that it waits for. It returns the applier's annotations.
func (f follower) pasteFlux(command string, kind *snapshot.ApplierKind, version, name string) map[string]string {
	f.t.Helper()
	if !strings.HasPrefix(command, "flux ") {
		f.t.Fatalf("%q is no command of flux", command)
	}
	cluster := playground(f.t)
	read := func() *unstructured.Unstructured {
		applier := manifest("{apiVersion: %s/%s, kind: %s}", kind.Group, version, kind.Kind)
		check(cluster.Client.Get(f.t.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, applier))
		return applier
	}
	answer := func(context.Context) {
		applier := read()
		patchStatus(f.t, cluster, applier, `{observedGeneration: %d, lastHandledReconcileAt: %q,
  conditions: [{type: Ready, status: "True", observedGeneration: %[1]d}]}`,
			applier.GetGeneration(), applier.GetAnnotations()[meta.ReconcileRequestAnnotation])
	}
	ctx, stop := context.WithCancel(f.t.Context())
	var controller sync.WaitGroup
	controller.Go(func() { wait.UntilWithContext(ctx, answer, 100*time.Millisecond) })
	defer controller.Wait()
	defer stop()
	f.paste(command)
	return read().GetAnnotations()
}

func TestTheAdvisedReconcileReachesItsKustomizationAndLeavesNoFinding(t *testing.T) {
	c, f := underFlux(t, "advice-reconcile")
	f.paste("kubectl -n advice-reconcile delete deploy/web")
	undo := f.expect("object-missing reverted")[0].Undo
	if f.pasteFlux(undo, snapshot.Kustomization, "v1", "web")[meta.ReconcileRequestAnnotation] == "" {
		t.Errorf("%q asked for no reconciliation", undo)
	}
	c.reconcile()
	f.expect()
}

func TestTheAdvisedReconcileForcesOnlyAReleaseThatIgnoresDrift(t *testing.T) {
	for mode, verdict := range map[string]string{"enabled": "reverted", "disabled": "deferred"} {
		c, f := shopChart(t, "advice-drift-"+mode), follower{t, "advice-drift-" + mode}
		c.spec = "driftDetection: {mode: " + mode + "}"
		c.release()
		c.kubectl("patch", "configmap/"+c.objects[1].GetName(), "-p", `{"data":{"mode":"loud"}}`)
		undo := f.expect("out-of-band-change " + verdict)[0].Undo
		asked := f.pasteFlux(undo, snapshot.HelmRelease, "v2", c.name)
		if at := asked[meta.ReconcileRequestAnnotation]; at == "" || (asked[meta.ForceRequestAnnotation] == at) != (mode == "disabled") {
			t.Errorf("with drift detection %s, %q asked for %v", mode, undo, asked)
		}
		c.release("--force-conflicts")
		f.expect()
	}
}

func TestTheAdvisedResumeEndsASuspension(t *testing.T) {
	_, f := underFlux(t, "advice-resume")
	audit := []string{"report", kubeconfigOf(t, contexts{"prod": playground(t).Config}), "-n", f.namespace, "--rule=suspended", "--severity=info"}
	f.paste("flux suspend kustomization web -n advice-resume")
	found := jsonOf(t, 0, audit...).Findings
	if len(found) != 1 {
		t.Fatal(messagesOf(found))
	}
	f.pasteFlux(found[0].Command, snapshot.Kustomization, "v1", "web")
	if left := jsonOf(t, 0, audit...).Findings; len(left) > 0 {
		t.Error(messagesOf(left))
	}
}
