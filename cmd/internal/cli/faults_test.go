package cli

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// fault may answer a request itself, and reports whether it did. server is the real one.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler) bool

type proxy struct {
	config   *rest.Config
	mu       sync.Mutex
	requests []string
}

func (p *proxy) seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// inFrontOf returns a way to the cluster on which each request goes through the handler.
func inFrontOf(t *testing.T, cluster *testbed.Cluster, handle func(w http.ResponseWriter, r *http.Request, forward http.Handler)) *rest.Config {
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(cluster.Config.Host)))
	forward.Transport = must(rest.TransportFor(cluster.Config))
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, forward) }))
	t.Cleanup(front.Close)
	config := &rest.Config{Host: front.URL}
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	return config
}

func proxyTo(t *testing.T, cluster *testbed.Cluster, inject fault) *proxy {
	p := &proxy{}
	p.config = inFrontOf(t, cluster, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		p.mu.Lock()
		p.requests = append(p.requests, r.URL.RequestURI())
		p.mu.Unlock()
		if r.Method != http.MethodGet {
			t.Errorf("fluxaudit sent %s %s", r.Method, r.URL)
		}
		if inject == nil || !inject(w, r, forward) {
			forward.ServeHTTP(w, r)
		}
	})
	return p
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// awaitAccess waits for the authorizer's cache to see a new binding.
func awaitAccess(t *testing.T, cluster *testbed.Cluster, user, namespace string) {
	eventually(t, user+" has access", func() bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: "list", Group: "apps", Resource: "deployments",
			},
		}}
		return cluster.Client.Create(t.Context(), review) == nil && review.Status.Allowed
	})
}

func isAppliers(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/kustomizations") }

// onAppliers misbehaves on the second page of Kustomizations, that many times.
func onAppliers(times int32, misbehave fault) fault {
	var count atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) bool {
		return isAppliers(r) && r.URL.Query().Has("continue") && count.Add(1) <= times && misbehave(w, r, server)
	}
}

func answering(code int, retryAfter string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(code)
		return true
	}
}

func halfAPage(then func(*http.Request)) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) bool {
		page := httptest.NewRecorder()
		server.ServeHTTP(page, r)
		_, _ = w.Write(page.Body.Bytes()[:page.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
		then(r)
		return true
	}
}

func TestEachFaultEndsInTheRightReportOrANamedGap(t *testing.T) {
	// A stall ends at the deadline, or when there is no time left to try again.
	const always, stalled = 1000, "deadline|stopped responding"
	cut := halfAPage(func(*http.Request) { panic(http.ErrAbortHandler) })
	stall := halfAPage(func(r *http.Request) { <-r.Context().Done() })
	resumable := func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		w.WriteHeader(http.StatusGone)
		fmt.Fprintf(w, `{"kind":"Status","metadata":{"continue":%q},"reason":"Expired"}`, r.URL.Query().Get("continue"))
		return true
	}
	want := jsonOf(t, 0, withIncidents("report", "--context=hub")...)
	for name, c := range map[string]struct {
		inject fault
		gap    string
	}{
		"429 once": {onAppliers(1, answering(429, "")), ""}, "429 with Retry-After once": {onAppliers(1, answering(429, "1")), ""},
		"503 twice":            {onAppliers(2, answering(503, "")), ""},
		"500 with a date once": {onAppliers(1, answering(500, "Mon, 02 Jan 2006 15:04:05 GMT")), ""},
		"an expired token":     {onAppliers(1, answering(410, "")), ""}, "an expired token with a fresh one": {onAppliers(1, resumable), ""},
		"a cut once": {onAppliers(1, cut), ""},
		"401":        {onAppliers(always, answering(401, "")), "401"}, "403": {onAppliers(always, answering(403, "")), "403"},
		"429":                   {onAppliers(always, answering(429, "")), "429"},
		"429 past the deadline": {onAppliers(always, answering(429, "3600")), "429"}, "500": {onAppliers(always, answering(500, "")), "500"},
		"503 with Retry-After":      {onAppliers(always, answering(503, "0")), "503"},
		"tokens that always expire": {onAppliers(always, answering(410, "")), "410"},
		"a cut":                     {onAppliers(always, cut), "ended early"},
		"a short answer":            {onAppliers(always, halfAPage(func(*http.Request) {})), "not a whole list"},
		"a stall":                   {onAppliers(always, stall), stalled}, "a redirect": {onAppliers(always, answering(302, "")), "302"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			code, timeout := 4*min(len(c.gap), 1), "2m"
			if c.gap == stalled {
				timeout = "30s"
			}
			got := jsonOf(t, code, "report", kubeconfigOf(t, contexts{"hub": proxyTo(t, hub(t), c.inject).config}), "--page-size=20",
				"--timeout", timeout)
			if c.gap == "" {
				sameFindings(t, got.Findings, want.Findings)
				return
			}
			checkUnreadAppliers(t, got, want, c.gap)
		})
	}
}

func checkUnreadAppliers(t *testing.T, got, want document, gap string) {
	t.Helper()
	if gaps := fmt.Sprint(got.Coverage[0].Gaps); !regexp.MustCompile(`kustomizations.kustomize.toolkit.fluxcd.io [^}]*(` + gap +
		")").MatchString(gaps) {
		t.Errorf("no gap says %q: %s", gap, gaps)
	}
	for _, effect := range effectsOf(got) {
		if strings.HasPrefix(effect, "stale-applier") && !slices.Contains(effectsOf(want), effect) || effect == "stale-applier orphan" {
			t.Errorf("an applier that was not read is called gone: %s", effect)
		}
	}
	if all := gist(got.Findings); len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) ||
		!slices.Contains(effectsOf(got), "out-of-band-change payments") {
		t.Errorf("findings are doubled or lost: %v", all)
	}
}

func TestRefusedCredentialsAreAGap(t *testing.T) {
	refused := rest.AnonymousClientConfig(hub(t).Config)
	refused.BearerToken = "token-never-shown"
	got := jsonOf(t, 4, "report", "--all-contexts", kubeconfigOf(t, contexts{"hub": refused, "spoke": spoke(t).Config}))
	contains(t, fmt.Sprint(got.Coverage[0]), "credentials")
	if got.Coverage[0].Read || strings.Contains(fmt.Sprint(got), "token-never-shown") {
		t.Errorf("%+v", got.Coverage[0])
	}
}

func TestRequestsArePagedFewAndPaced(t *testing.T) {
	front, began := proxyTo(t, hub(t), nil), time.Now()
	expect(t, 0, "report", kubeconfigOf(t, contexts{"hub": front.config}), "--qps=25")
	seen := front.seen()
	unpaged := slices.DeleteFunc(slices.Clone(seen), func(uri string) bool { return strings.Contains(uri, "limit=") })
	// A slow machine only makes the run longer, so the bound on its length is from below.
	if len(unpaged) > 4 || len(seen) > 110 || time.Since(began) < time.Duration(len(seen)-25)*time.Second/25 {
		t.Errorf("%d requests in %s, of which these are not paged: %q", len(seen), time.Since(began), unpaged)
	}
}

func TestRealBrokenAPIsAreNamedGaps(t *testing.T) {
	cluster := playground(t)
	appliedDeployment(t, cluster, "broken")
	doomed := testbed.Define("doomed.example.com/v1", "Gadget")
	converted := testbed.Define("converted.example.com/v1", "Gizmo")
	must(envtest.InstallCRDs(cluster.Config, envtest.CRDInstallOptions{CRDs: append(testbed.FluxKinds()[:0], doomed, converted)}))
	applyAs(t, cluster, "setup", manifest("{apiVersion: converted.example.com/v1, kind: Gizmo, metadata: {namespace: broken, name: a}}"))
	const version = "{name: %s, served: true, storage: %v, schema: {openAPIV3Schema: {type: object}}}"
	webhook := manifest(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gizmos.converted.example.com},
spec: {versions: [`+version+", "+version+`],
conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "%s"}}}}}`, "v1", true, "v2", false, deadServer().Host)
	// With no such Service the server calls no one, and marks the group stale.
	stale := manifest(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.stale.example.com},
spec: {group: stale.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
  insecureSkipTLSVerify: true, service: {namespace: broken, name: absent}}}`)
	metrics := stale.DeepCopy()
	metrics.SetName("v1.metrics.k8s.io")
	check(unstructured.SetNestedField(metrics.Object, "metrics.k8s.io", "spec", "group"))
	applyAs(t, cluster, "setup", webhook, stale, metrics)
	audit := []string{"report", "-n", "broken", "-o", "json"}
	direct := append(slices.Clip(audit), kubeconfigOf(t, contexts{"prod": cluster.Config}))
	defer func() {
		check(errors.Join(cluster.Client.Delete(t.Context(), stale), cluster.Client.Delete(t.Context(), metrics)))
		// A definition cannot be deleted while its objects cannot be listed.
		applyAs(t, cluster, "setup", manifest("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "+
			"gizmos.converted.example.com}, spec: {conversion: {strategy: None}, versions: ["+version+"]}}", "v1", true))
		eventually(t, "the cluster is sound again", func() bool { return invocation{}.run(t.Context(), direct...).code == 0 })
	}()
	eventually(t, "two are gaps, and the metrics a note", func() bool {
		got := parsed(invocation{}.run(t.Context(), direct...).stdout).Coverage[0]
		return len(got.Gaps) == 2 && strings.Contains(fmt.Sprint(got.Notes), "metrics.k8s.io/v1")
	})
	front := proxyTo(t, cluster, func(_ http.ResponseWriter, r *http.Request, server http.Handler) bool {
		if strings.HasSuffix(r.URL.Path, "/gadgets") && cluster.Client.Delete(t.Context(), doomed) == nil {
			eventually(t, "the kind is gone", func() bool {
				answer := httptest.NewRecorder()
				server.ServeHTTP(answer, r)
				return answer.Code == http.StatusNotFound
			})
		}
		return false
	})
	got := parsed(expect(t, 4, append(audit, kubeconfigOf(t, contexts{"prod": front.config}))...).stdout).Coverage[0]
	contains(t, fmt.Sprint(got.Gaps), "stale.example.com/v1", "gizmos.converted.example.com", "gadgets.doomed.example.com", "deleted during the run")
	if got.Objects < 2 {
		t.Errorf("%+v", got)
	}
}

func TestAnObjectCreatedDuringTheRunIsNoOrphan(t *testing.T) {
	cluster, appliersRead := playground(t), make(chan struct{})
	appliedDeployment(t, cluster, "race")
	const late = "{apiVersion: v1, kind: ConfigMap, data: {a: b}, metadata: {namespace: race, name: %s, labels: " +
		"{kustomize.toolkit.fluxcd.io/name: %s, kustomize.toolkit.fluxcd.io/namespace: race}}}"
	applyAs(t, cluster, "kustomize-controller", manifest(late, "orphan", "gone"))
	var once sync.Once
	front := proxyTo(t, cluster, func(w http.ResponseWriter, r *http.Request, server http.Handler) bool {
		if isAppliers(r) {
			server.ServeHTTP(w, r)
			once.Do(func() { close(appliersRead) })
			return true
		}
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			<-appliersRead
			applyAs(t, cluster, "kustomize-controller", manifest(late, "of-a-new-applier", "new"), manifest(late, "of-an-old-applier", "apps"))
		}
		return false
	})
	got := slices.DeleteFunc(effectsOf(jsonOf(t, 0, "report", kubeconfigOf(t, contexts{"prod": front.config}), "--rule=stale-applier")),
		func(e string) bool {
			return !strings.Contains(e, " o")
		})
	if !slices.Equal(got, []string{"stale-applier orphan"}) {
		t.Error(got)
	}
}

func TestCredentialPluginsWorkOrAreNamedGaps(t *testing.T) {
	pidFile := t.TempDir() + "/pid"
	plugged := func(script string, mode clientcmdapi.ExecInteractiveMode) *rest.Config {
		config := rest.AnonymousClientConfig(spoke(t).Config)
		config.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: writeFile(t, "plugin", "#!/bin/sh\n"+script), InteractiveMode: mode,
		}
		return config
	}
	credential := fmt.Sprintf(`{"status":{"clientCertificateData":%q,"clientKeyData":%q}}`, spoke(t).Config.CertData, spoke(t).Config.KeyData)
	result := expect(t, 4, "report", "--all-contexts", "-o", "json", kubeconfigOf(t, contexts{
		"fails": plugged("echo token-never-shown; echo token-never-shown >&2; exit 7", "Never"), "prompts": plugged("read answer", "Always"),
		"silent": plugged("true", "IfAvailable"), "works": plugged("cat <<'EOF'\n"+credential+"\nEOF", "Never"),
	}))
	got := parsed(result.stdout).Coverage
	for i, cause := range []string{"exit status 7", "wants a terminal", "printed no credential"} {
		contains(t, fmt.Sprint(got[i].Gaps), cause)
	}
	if !got[3].Complete || strings.Contains(result.stdout+result.stderr, "token-never-shown") {
		t.Errorf("%+v\n%s", got[3], result.stderr)
	}
	hanging := kubeconfigOf(t, contexts{"hangs": plugged("sleep 600 & echo $! >"+pidFile+"; wait", "Never")})
	contains(t, expect(t, 1, "report", "--timeout=10s", hanging).stderr, "hangs: credential plugin", "before the deadline")
	child := must(strconv.Atoi(strings.TrimSpace(readFile(pidFile))))
	eventually(t, "the plugin's child has ended", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child)) // With no one to reap it, it stays as a zombie.
		return syscall.Kill(child, 0) != nil || bytes.Contains(status, []byte(") Z "))
	})
}
