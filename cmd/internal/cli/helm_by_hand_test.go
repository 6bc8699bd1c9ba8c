package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

func (c *chart) setImage(image string) {
	field := must(snapshot.ParsePath(appContainer + ".image"))
	at(c.objects[0].Object, field)["image"] = image
}

func (c *chart) byHand(args ...string) {
	c.t.Helper()
	if failure := c.runHelm(c.target.Config, args...); failure != "" {
		c.t.Fatal(failure)
	}
}

func TestHelmRunByHandIsNamedLiveAndInADump(t *testing.T) {
	upgrade := func(flags ...string) func(*chart) {
		return func(c *chart) {
			c.setImage("app:hotfix")
			if failure := c.helm(c.target.Config, flags...); failure != "" {
				c.t.Fatal(failure)
			}
		}
	}
	for name, test := range map[string]struct {
		flags string
		act   func(*chart)
		// says is in the HelmRelease's finding, and under is the rule of the Deployment's, if it has one.
		says, under string
	}{
		"upgrade": {"--server-side=true", upgrade("--force-conflicts"), "revision 2, and Helm then made revision 3 (upgrade)",
			"out-of-band-change"},
		"upgrade-client": {"--server-side=false", upgrade("--server-side=false"), "3 (upgrade)", "out-of-band-change"},
		"rollback": {"--server-side=true", func(c *chart) { c.byHand("rollback", c.name, "1", "--force-conflicts") },
			"3 (rollback)", "out-of-band-change"},
		"failed-rollback": {"--server-side=true", func(c *chart) {
			contains(c.t, c.runHelm(c.target.Config, "rollback", c.name, "1"), "conflict")
		}, "3 (rollback, failed)", ""},
		"uninstall": {"--server-side=true", func(c *chart) { c.byHand("uninstall", c.name) }, "uninstalled the release with Helm.",
			"object-missing"},
		"keep-history": {"--server-side=true", func(c *chart) { c.byHand("uninstall", c.name, "--keep-history") }, "uninstalled", "object-missing"},
	} {
		t.Run(name, func(t *testing.T) {
			c := shopChart(t, "by-hand-"+name)
			c.release(test.flags)
			c.setImage("app:1.1.0")
			c.release(test.flags)
			c.kubectl("patch", "cm/settings", "-p", `{"data":{"mode":"loud"}}`)
			if name == "failed-rollback" {
				c.kubectl("set", "image", "deploy/web", "app=app:conflicting")
			}
			test.act(c)
			// A dump shows that an object is missing only if it holds others of its kind.
			c.kubectl("create", "deployment", "other", "--image=other")
			dump := writeFile(t, "dump.json", c.kubectl("get", "deploy,cm,secret,svc,helmreleases", "-o", "json", "--show-managed-fields"))
			for _, input := range [][]string{c.input(), {"-f", dump, "--whole-cluster"}} {
				if name == "uninstall" && input[0] == "-f" {
					c.kubectl("create", "secret", "generic", "sh.helm.release.v1.other.v1", "--from-literal=release=")
					input[1] = writeFile(t, "dump.json", c.kubectl("get", "deploy,cm,secret,svc,helmreleases", "-o", "json", "--show-managed-fields"))
				}
				found := jsonOf(t, 0, slices.Concat([]string{"report", "--helm-releases"}, input)...).Findings
				checkHelmByHand(t, found, test.says, test.under)
			}
			contains(t, expect(t, 0, slices.Concat([]string{"explain", "deploy/web", "--helm-releases"}, c.input())...).stdout,
				"after Helm is run by hand")
		})
	}
}

func checkHelmByHand(t *testing.T, found []report.Finding, says, under string) {
	t.Helper()
	found = slices.DeleteFunc(found, func(f report.Finding) bool { return f.Rule == "unmanaged-object" })
	i := slices.IndexFunc(found, func(f report.Finding) bool { return f.Rule == "helm-by-hand" })
	if i < 0 || !strings.Contains(found[i].Message, says) ||
		slices.ContainsFunc(found, func(f report.Finding) bool { return f.Verdict != report.Reverted }) {
		t.Fatalf("wanted %q, and everything reverted:\n%s", says, messagesOf(found))
	}
	if under != "" && !slices.ContainsFunc(found, func(f report.Finding) bool {
		return f.Rule == under && f.Object.Kind == "Deployment" && f.PartOf == found[i].ID
	}) {
		t.Errorf("the Deployment has no %s under the command:\n%s", under, messagesOf(found))
	}
}

func TestWithoutHelmsSecretsAnUninstallIsNotCalledDeferred(t *testing.T) {
	c := shopChart(t, "by-hand-blind")
	c.release()
	c.byHand("uninstall", c.name)
	contains(t, messagesOf(c.report(0, "--helm-releases=false").Findings), "object-missing web unknown", "whether the release was uninstalled")
	contains(t, expect(t, 0, append([]string{"explain", "deploy/web", "--helm-releases=false"}, c.input()...)...).stdout,
		"It is missing.", "Cannot tell")
}

func TestTheControllersOwnNewerReleaseIsNotByHand(t *testing.T) {
	c := shopChart(t, "by-hand-not")
	c.release()
	if failure := c.helm(asHelmController(t, c.target)); failure != "" { // Its status has not caught up.
		t.Fatal(failure)
	}
	if found := c.report(0, "--helm-releases").Findings; len(found) > 0 {
		t.Error(messagesOf(found))
	}
}

func TestAnAutoscaledWorkloadAtZeroIsReportedUntilItsAdviceIsFollowed(t *testing.T) {
	c := shopChart(t, "autoscaled-zero")
	delete(at(c.objects[0].Object, snapshot.PathOf("spec", "replicas")), "replicas")
	c.objects = append(c.objects, manifest(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`))
	c.release("--server-side=true")
	c.kubectl("scale", "deploy/web", "--replicas=0")
	contains(t, messagesOf(c.report(0).Findings), "scaled it to zero", "leaves a workload at zero alone")
	contains(t, messagesOf(c.report(0, "--helm-releases").Findings), "warning out-of-band-change web sticks")
	contains(t, expect(t, 0, append([]string{"explain", "deploy/web", "--field=spec.replicas", "--helm-releases"}, c.input()...)...).stdout,
		"The workload is at zero", "--replicas=1")
	c.kubectl("scale", "deploy/web", "--replicas=1")
	if text := messagesOf(c.report(0).Findings); strings.Contains(text, "zero") {
		t.Error(text)
	}
}
