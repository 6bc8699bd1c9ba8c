package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/report"
)

// follower audits one namespace of the playground, and pastes advice into a shell.
type follower struct {
	t         *testing.T
	namespace string
}

// expect checks the warnings and errors, as "rule verdict", and returns them.
func (f follower) expect(want ...string) []report.Finding {
	f.t.Helper()
	kubeconfig := kubeconfigOf(f.t, contexts{"prod": playground(f.t).Config})
	found := jsonOf(f.t, 0, "report", kubeconfig, "-n", f.namespace, "--severity=warning").Findings
	var got []string
	for _, finding := range found {
		got = append(got, strings.TrimSpace(finding.Rule+" "+string(finding.Verdict)))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("want %q, and got:\n%s", want, messagesOf(found))
	}
	return found
}

func (f follower) paste(command string) string {
	f.t.Helper()
	shell := exec.CommandContext(f.t.Context(), "sh", "-c", command)
	kubeconfig := strings.TrimPrefix(kubeconfigOf(f.t, contexts{"prod": playground(f.t).Config}), "--kubeconfig=")
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + scratch, "KUBECONFIG=" + kubeconfig}
	output, err := shell.CombinedOutput()
	if err != nil || command == "" {
		f.t.Fatalf("%q: %v: %s", command, err, output)
	}
	return string(output)
}

// underFlux returns a Deployment that Flux's library applies.
func underFlux(t *testing.T, space string) (*trial, follower) {
	c := &trial{t: t, cluster: playground(t), name: "web"}
	c.source = manifest("{metadata: {namespace: %s, name: web}, %s}", space, trialKinds[0].base)
	applyAs(t, c.cluster, "setup", namespace(space))
	putKustomization(t, c.cluster, space, "web", "path: ./web", space+"_web_apps_Deployment")
	c.reconcile()
	return c, follower{t, space}
}

func TestTheAdviceOnAHotfixKeepsItAndThenLeadsBackToAQuietReport(t *testing.T) {
	c, f := underFlux(t, "advice-hotfix")
	f.paste("kubectl -n advice-hotfix set image deploy/web app=app:hotfix")
	hotfix := f.expect("out-of-band-change reverted")[0]
	if !strings.HasPrefix(hotfix.Advice, "To keep the change, make it in the source") || !strings.Contains(hotfix.Advice, "The audit warns of that") {
		t.Error(hotfix.Advice)
	}
	f.paste(hotfix.Command)
	c.reconcile()
	contains(t, f.paste("kubectl -n advice-hotfix get deploy/web -o yaml"), "app:hotfix")
	f.paste(f.expect("exemption-active")[0].Command)
	c.reconcile()
	f.expect()
}

func TestTheAdvisedRestartHappensOnce(t *testing.T) {
	c, f := underFlux(t, "advice-restart")
	f.paste("kubectl -n advice-restart rollout restart deploy/web")
	advised := f.expect("out-of-band-change reverted")[0].Command
	c.reconcile()
	f.paste(advised)
	c.reconcile()
	contains(t, f.paste("kubectl -n advice-restart get deploy/web -o yaml"), "restartedAt")
	f.expect()
}

func TestTheAdviceOnAnAdoptedReleaseDropsHelmsEntryAndNoValue(t *testing.T) {
	c, f := shopChart(t, "advice-adopted"), follower{t, "advice-adopted"}
	if c.objects = c.objects[:1]; c.helm(c.target.Config, "--server-side=false") != "" {
		t.Fatal("helm did not install it")
	}
	f.paste("sleep 3") // The adoption must be later than helm's entry, to the second.
	c.release("--server-side=true", "--force-conflicts")
	const spec = "kubectl -n advice-adopted get deploy/web -o jsonpath={.spec}"
	before := f.paste(spec)
	f.paste(f.expect("stale-applier")[0].Command)
	f.expect()
	if f.paste(spec) != before {
		t.Error("a value has changed")
	}
}

func TestAnUpgradeByHandIsAChangeThatTheControllersNextReleaseUndoes(t *testing.T) {
	c, f := shopChart(t, "advice-by-hand"), follower{t, "advice-by-hand"}
	c.release("--server-side=false")
	c.objects[1].Object["data"] = map[string]any{"mode": "loud", "level": "info"}
	if failure := c.helm(c.target.Config, "--server-side=false"); failure != "" {
		t.Fatal(failure)
	}
	f.expect("out-of-band-change reverted", "helm-by-hand reverted")
	contains(t, messagesOf(c.report(0, "--helm-releases", "--show-values").Findings), "reverted [{data.mode calm loud}]")
	c.objects[1].Object["data"] = map[string]any{"mode": "calm", "level": "info"}
	c.release("--server-side=false")
	f.expect()
}

func TestACommitThatASuspensionHoldsBackIsSeenLive(t *testing.T) {
	const space = "held-back"
	appliedDeployment(t, playground(t), space)
	source := filepath.Dir(writeFile(t, "web.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: held-back},
  spec: {replicas: 6, selector: {matchLabels: {app: web}},
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`))
	kubectl(t, playground(t), "patch", "kustomization/apps", "-n", space, "--type=merge", "-p", `{"spec":{"suspend":true,"path":"./"}}`)
	input := []string{kubeconfigOf(t, contexts{"prod": playground(t).Config}), "-n", space, "--source", space + "/fleet=" + source}
	const held = "holds back a change to spec.replicas that the source has. Now replicas is 2, and the source says 6."
	contains(t, messagesOf(jsonOf(t, 0, append([]string{"report"}, input...)...).Findings), held)
	contains(t, expect(t, 0, append([]string{"explain", "ks/apps"}, input...)...).stdout, "It also brings:",
		"Deployment held-back/web: The suspension")
}

func TestEachKubectlCommandThatUndoesAChangeLeadsBackToTheDeclaredState(t *testing.T) {
	const space = "advice-undo"
	f := follower{t, space}
	const declared = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: advice-undo},
  spec: {replicas: 3, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`
	edits := map[string]string{
		"down": "scale deploy/down --replicas=0", "scaled": "scale deploy/scaled --replicas=5", "hotfix": "set image deploy/hotfix app=app:2",
		"labelled": "label deploy/labelled tier=gold", "annotated": "annotate deploy/annotated example.com/note=hello",
	}
	applyAs(t, playground(t), "setup", namespace(space))
	var inventory, manifests []string
	for name := range edits {
		inventory, manifests = append(inventory, space+"_"+name+"_apps_Deployment"), append(manifests, fmt.Sprintf(declared, name))
	}
	putKustomization(t, playground(t), space, "web", "path: ./", inventory...)
	for name := range edits {
		(&trial{t: t, cluster: playground(t), name: "web", source: manifest(declared, name)}).reconcile()
	}
	const state = "kubectl -n advice-undo get deploy -o jsonpath='{.items[*].spec}{.items[*].metadata.labels}{.items[*].metadata.annotations}'"
	before := f.paste(state)
	for _, edit := range edits {
		f.paste("kubectl -n advice-undo " + edit)
	}
	source := filepath.Dir(writeFile(t, "web.yaml", strings.Join(manifests, "\n---\n")))
	audit := []string{"report", kubeconfigOf(t, contexts{"prod": playground(t).Config}), "-n", space, "--source", source, "--severity=warning"}
	for _, finding := range jsonOf(t, 0, audit...).Findings {
		if !strings.HasPrefix(finding.Undo, "kubectl ") || finding.Object.Name == "down" && finding.Command != finding.Undo {
			t.Fatalf("%s: %q: %s", finding.Object, finding.Undo, finding.Advice)
		}
		f.paste(finding.Undo)
	}
	if after := f.paste(state); after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	if left := jsonOf(t, 0, audit...).Findings; len(left) > 0 {
		t.Error(messagesOf(left))
	}
}
