package cli

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/report"
)

// shopChart has a value of each sort that the API server stores in another form.
func shopChart(t *testing.T, space string) *chart {
	return newChart(t, space, "shop",
		manifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {}}, spec: {replicas: 2, paused: false,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {tolerations: [], securityContext: {}, hostNetwork: false,
    containers: [{name: app, image: "app:1.0.0", args: [%[1]s], ports: [{containerPort: 80}], resources: {limits: {cpu: 1000m, memory: 1024Mi}},
      env: [{name: PASSWORD, value: %[1]s}, {name: EMPTY, value: ""}]}]}}}}`, canary),
		manifest(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: calm, level: info}}`),
		manifest(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: %s}}`, canary),
		manifest(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], selector: {a: b}}}`))
}

func (c *chart) report(code int, more ...string) document {
	c.t.Helper()
	return jsonOf(c.t, code, slices.Concat([]string{"report"}, c.input(), more)...)
}

func messagesOf(findings []report.Finding) (text string) {
	for _, f := range findings {
		text += fmt.Sprintln(f.Severity, f.Rule, f.Object.Name, f.Verdict, f.Values, f.Message)
	}
	return text
}

func TestAReleaseShowsEditsDeletionsAndOutagesAndNothingElse(t *testing.T) {
	for way, flag := range map[string]string{"client": "--server-side=false", "server": "--server-side=true"} {
		c := shopChart(t, "release-"+way)
		c.objects = append(c.objects, manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}}`, c.namespace))

		c.release(flag)
		c.kubectl("set", "resources", "deploy/web", "--limits=cpu=2")
		c.kubectl("set", "resources", "deploy/web", "--limits=cpu=1")
		if found := c.report(0, "--helm-releases", "--include-secrets").Findings; len(found) > 0 {
			t.Errorf("%s-side, a cluster that is as declared gave:\n%s", way, messagesOf(found))
		}
		c.kubectl("set", "image", "deploy/web", "app=app:hotfix")
		c.kubectl("scale", "deploy/web", "--replicas=0")
		c.kubectl("patch", "cm/settings", "--type=merge", "-p", `{"data":{"mode":"loud","level":null}}`)
		c.kubectl("delete", "service/web")
		got := c.report(0, "--helm-releases")
		contains(t, messagesOf(got.Findings), "is app:hotfix, and the chart says app:1.0.0", "scaled it to zero", "removed the declared data.level",
			"object-missing web deferred")
		if text := messagesOf(got.Findings); strings.Contains(text, "loud") || strings.Contains(text, "unknown") {
			t.Error(text)
		}
		contains(t, messagesOf(c.report(0, "--helm-releases", "--show-values").Findings), "{data.mode calm loud}")

		blind := c.report(0, "--helm-releases=false")
		contains(t, messagesOf(blind.Findings), "out-of-band-change web deferred [] Someone changed "+appContainer+".image", "scaled it to zero")
		if notes := fmt.Sprint(blind.Coverage[0].Notes); strings.Count(notes, `resources: ["secrets"]`) != 1 {
			t.Errorf("the report does not say once what to grant: %s", notes)
		}
		contains(t, expect(t, 0, append([]string{"explain", "hr/shop", "--helm-releases"}, c.input()...)...).stdout,
			"app:hotfix", "data.level", "Service")
	}
}

func TestOnlyTheCurrentReleaseIsRead(t *testing.T) {
	c := shopChart(t, "release-history")
	for range 3 {
		c.release()
	}
	proxy := proxyTo(t, c.home, nil)
	expect(t, 0, "report", kubeconfigOf(t, contexts{"prod": proxy.config}), "-n", c.namespace, "--helm-releases")
	var selectors []string
	for _, request := range proxy.seen() {
		if address := must(url.Parse(request)); strings.Contains(address.Path, "/secrets") {
			selectors = append(selectors, address.Path+" "+address.Query().Get("labelSelector")+" "+address.Query().Get("limit"))
		}
	}
	const want = "/api/v1/namespaces/release-history/secrets owner=helm,status!=superseded,name in (shop) 25"
	if !slices.Equal(selectors, []string{want}) {
		t.Errorf("it asked for %q", selectors)
	}
}

func TestAReleaseThatIsDeniedOrDamagedIsAGapAndOneThatIsGoneIsNot(t *testing.T) {
	c := shopChart(t, "release-gaps")
	c.release()
	rules := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps", "services"}}, {
		APIGroups: []string{"apps", "helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io"}, Resources: []string{"*"},
	}}
	denied := kubeconfigOf(t, contexts{"prod": userWith(t, c.home, "no-secrets", c.namespace, rules...)})
	contains(t, fmt.Sprint(jsonOf(t, 4, "report", denied, "-n", c.namespace, "--helm-releases").Coverage[0].Gaps),
		"release-gaps/shop", "403", `resources: ["secrets"]`)
	c.kubectl("patch", "secret/sh.helm.release.v1.shop.v1", "-p", `{"stringData":{"release":"H4sIAAAA"}}`)
	contains(t, fmt.Sprint(c.report(4, "--helm-releases").Coverage[0].Gaps), "release-gaps/shop", "damaged")
	c.kubectl("delete", "secret/sh.helm.release.v1.shop.v1")
	contains(t, messagesOf(c.report(0, "--helm-releases").Findings), "helm-by-hand shop reverted", "deleted its Secrets")
}

var remoteTarget = clusterServing("", false)

func TestARemoteReleaseIsReadWhereItIsStored(t *testing.T) {
	c := shopChart(t, "release-remote")
	c.target, c.spec = remoteTarget(t), "kubeConfig: {secretRef: {name: edge}}"
	applyAs(t, c.target, "setup", namespace(c.namespace))
	c.release()
	c.kubectl("set", "image", "deploy/web", "app=app:hotfix")
	both := kubeconfigOf(t, contexts{"hub": c.home.Config, "edge": c.target.Config})
	contains(t, messagesOf(jsonOf(t, 0, "report", both, "--all-contexts", "-n", c.namespace, "--helm-releases").Findings), "the chart says app:1.0.0")
}

func TestNoReleaseLeaksAValueThatMayBeSecret(t *testing.T) {
	for space, spec := range map[string]string{"release-canary": "", "release-values-from": "valuesFrom: [{kind: Secret, name: values}]"} {
		c, mode := shopChart(t, space), "loud"
		if c.spec = spec; spec != "" {
			mode, c.objects[1].Object["data"] = canary+"2", map[string]any{"mode": canary}
		}
		c.objects = append(c.objects,
			manifest(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: inner}, spec: {values: {image: %s}}}`, canary))
		c.release("--set=password=" + canary)
		c.kubectl("set", "env", "deploy/web", "PASSWORD=x"+canary, "ADDED="+canary)
		c.kubectl("patch", "deploy/web", "-p", `{"spec":{"template":{"spec":{"containers":[{"name":"app","args":["x`+canary+`"]}]}}}}`)
		c.kubectl("patch", "secret/db", "-p", `{"stringData":{"password":"`+canary+`x"}}`)
		c.kubectl("patch", "cm/settings", "-p", `{"data":{"mode":"`+mode+`"}}`)
		c.kubectl("patch", "helmrelease/inner", "--type=merge", "-p", `{"spec":{"values":{"image":"x`+canary+`"}}}`)
		dump := writeFile(t, "dump.json", c.kubectl("get", "deploy,cm,secret,svc,helmreleases", "-o", "json", "--show-managed-fields"))
		for _, input := range [][]string{append(c.input(), "--helm-releases"), {"-f", dump}} {
			output := everyOutput(t, nil, append(input, "--show-values", "--include-secrets")...)
			contains(t, output, "env[name=PASSWORD].value", "data.password", "spec.values.image", "deferred")
			noCanary(t, space, output)
		}
	}
}

func TestARetryingReleaseReachesWhatHelmWritesBeforeItFails(t *testing.T) {
	for name, failing := range map[string]*unstructured.Unstructured{
		"create": manifest(`{apiVersion: v1, kind: Service, metadata: {name: new}, spec: {ports: [{port: 0}]}}`),
		"change": manifest(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 0}]}}`),
	} {
		for way, flags := range map[string]string{"client": "--server-side=false", "server": "--server-side=true --force-conflicts"} {
			c := shopChart(t, "retry-"+name+"-"+way)
			c.spec = "upgrade: {strategy: {name: RetryOnFailure}}"
			c.release(strings.Fields(flags)...)
			c.objects = append(slices.DeleteFunc(c.objects, func(o *unstructured.Unstructured) bool {
				return o.GetKind() == "Service" && o.GetName() == failing.GetName()
			}), failing)
			retry := func() string { return c.helm(asHelmController(t, c.target), strings.Fields(flags)...) }
			c.record("failed", fmt.Sprintf(`{type: Ready, status: "False", reason: UpgradeFailed, message: %q}`, retry()))
			c.kubectl("set", "image", "deploy/web", "app=app:hotfix")
			c.kubectl("patch", "cm/settings", "-p", `{"data":{"mode":"hotfix"}}`)
			found := c.report(0, "--helm-releases").Findings
			retry()
			for _, object := range []string{"deployment/web", "configmap/settings"} {
				want := report.Reverted
				if strings.Contains(c.kubectl("get", object, "-o", "json"), "hotfix") {
					want = report.Deferred
				}
				if !slices.ContainsFunc(found, func(f report.Finding) bool {
					return strings.EqualFold(f.Object.Kind+"/"+f.Object.Name, object) && f.Verdict == want
				}) {
					t.Errorf("%s: the change to %s was %s:\n%s", c.namespace, object, want, messagesOf(found))
				}
			}
			contains(t, messagesOf(found), "not-applying shop", "fails on Service")
		}
	}
}
