package auditlog_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	auditEvent = `{"kind":"Event","auditID":"1","stage":"ResponseComplete","verb":"patch",` +
		`"requestURI":"/api/v1/namespaces/shop/configmaps/a?fieldManager=kubectl-edit",` +
		`"user":{"username":"alice"},"userAgent":"kubectl/v1.34","objectRef":{"resource":"configmaps","namespace":"shop","name":"a"},` +
		`"responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"2026-12-25T10:00:00.1Z","stageTimestamp":"2026-12-25T10:00:00.2Z"}`
	googleEntry = `{"insertId":"1","timestamp":"2026-12-25T10:00:00.2Z","protoPayload":{"methodName":"io.k8s.core.v1.configmaps.patch",` +
		`"resourceName":"core/v1/namespaces/shop/configmaps/a",` +
		`"authenticationInfo":{"principalEmail":"alice"},"requestMetadata":{"callerSuppliedUserAgent":"kubectl/v1.34"},"status":{}}}`
)

func withLogs(dump string, logs ...string) (*snapshot.Context, error) {
	snap := Must(Load(dump))
	var files []collect.File
	for _, log := range logs {
		files = append(files, FileOf("audit.log", log))
	}
	return snap.Contexts[0], collect.AddAuditLogs(context.Background(), snap, files)
}

func usersIn(c *snapshot.Context) (users string) {
	for _, by := range c.Objects[0].Details().Attributions {
		users += by.User + ";"
	}
	return users
}

func TestEachServicesExportIsRead(t *testing.T) {
	quote := func(text string) string { return string(Must(json.Marshal(text))) }
	quoted := quote(auditEvent)
	for name, log := range map[string]string{
		"JSON lines": auditEvent + "\n", "gzip": Gzipped(auditEvent), "still being written": auditEvent + "\n" + auditEvent[:90],
		"EventList":                    `{"kind":"EventList","items":[` + auditEvent + "]}",
		"through a data frame":         strings.NewReplacer("25T10", "25 10", `Z"`, `+0000"`, ":200}", ":200.0}").Replace(auditEvent),
		"numbers as text":              strings.Replace(auditEvent, ":200}", `:"200"}`, 1),
		"CloudWatch filter-log-events": Indented(`{"events":[{"timestamp":1798192800000,"message":` + quoted + `}],"searchedLogStreams":[]}`),
		"CloudWatch subscription":      `{"messageType":"DATA_MESSAGE","logEvents":[{"id":"1","message":` + quoted + `}]}`,
		"CloudWatch export to S3":      "2026-12-25T10:00:00.300Z " + auditEvent + "\n",
		"Logs Insights results":        `{"results":[[{"field":"@timestamp","value":"x"},{"field":"@message","value":` + quoted + `}]]}`,
		"Logs Insights download":       `[{"@timestamp":"2026-12-25 10:00:00.300","@message":` + auditEvent + `}]`,
		"Cloud Logging read":           Indented("[" + googleEntry + "]"), "Cloud Logging sink": googleEntry + "\n",
		"Firehose":          Gzipped(`{"messageType":"CONTROL_MESSAGE","logEvents":[]}`) + Gzipped(`{"logEvents":[{"message":`+quoted+`}]}`),
		"a container's log": "2026-12-25T10:00:00.200000000Z stdout F " + auditEvent + "\n",
		"oc adm node-logs":  "master-0.example.com " + auditEvent + "\n",
		"Fluent Bit":        `{"date":1798192800.2,"log":` + quoted + `}`, "logcli": `{"labels":{"job":"audit"},"line":` + quoted + `}`,
		"Loki's answer":             `{"status":"success","data":{"result":[{"stream":{},"values":[["1",` + quoted + `],[]]}]}}`,
		"an Elasticsearch document": `{"_id":"1","_source":` + auditEvent + `}`,
		"Elasticsearch's answer":    Indented(`{"hits":{"total":{"value":1},"hits":[{"_source":{"log":{"offset":1},"message":` + quoted + `}}]}}`),
		"Splunk's export":           `{"preview":false,"result":{"_raw":` + quoted + `}}`,
		"Splunk's results":          `{"results":[{"_raw":` + quoted + `}]}`,
		"Azure storage":             `{"category":"kube-audit","time":"x","properties":{"log":` + quoted + `,"stream":"stdout"}}`,
		"Azure event hub":           `{"records":[{"category":"kube-audit","properties":{"log":` + quoted + `}}]}`,
		"AzureDiagnostics": `{"tables":[{"name":"PrimaryResult","columns":[{"name":"Category"},{"name":"log_s"}],"rows":[["kube-audit",` +
			quoted + `]]}]}`,
		"AKSAudit": `[{"AuditId":"1","Stage":"ResponseComplete","Verb":"patch","RequestUri":"/x?fieldManager=kubectl-edit","User":` +
			quote(`{"username":"alice"}`) +
			`,"ObjectRef":` + quote(`{"resource":"configmaps","namespace":"shop","name":"a"}`) +
			`,"ResponseStatus":{"code":200},"RequestReceivedTime":"2026-12-25T10:00:00.1Z","StageReceivedTime":"2026-12-25T10:00:00.2Z"}]`,
	} {
		got, err := withLogs(ConfigMap("a"), log, log)
		if err != nil || usersIn(got) != "alice;" || fmt.Sprint(got.AuditLog.Writes) != "[{kubectl-edit alice 1}]" || got.AuditLog.To.Hour() != 10 {
			t.Errorf("%s gave %q, %+v, %v", name, usersIn(got), got.AuditLog, err)
		}
	}
}

func TestOnlyTheWriteBehindAnEntryNamesItsUser(t *testing.T) {
	for _, c := range [][3]string{
		{`"code":200`, `"code":403`, ""}, {"kubectl-edit", "kubectl-edit&dryRun=All", ""}, {`"patch"`, `"get"`, ""},
		{"ResponseComplete", "RequestReceived", ""},
		{"T10:00:00", "T09:00:00", ""}, {"=kubectl-edit", "=other", ""}, {`"name":"a"`, `"name":"b"`, ""},
		{`"name":"a"`, `"name":"a","subresource":"status"`, ""},
		{
			`?fieldManager=kubectl-edit","user":{"username":"alice"},"userAgent":"kubectl`,
			`","user":{"username":"alice"},"userAgent":"kubectl-edit`, "alice;",
		},
		{`"userAgent"`, `"impersonatedUser":{"username":"admin"},"userAgent"`, "alice (as admin);"},
		{`"alice"`, `"admin","extra":{"arn":["arn:aws:sts::1:assumed-role/Admin/alice"]}`, "alice (as admin);"},
		{`"alice"`, `"sso:a-b.org","extra":{"arn":["arn:aws:sts::1:assumed-role/Admin/a@b.org"]}`, "sso:a-b.org;"},
	} {
		if got := Must(withLogs(ConfigMap("a"), strings.ReplaceAll(auditEvent, c[0], c[1]))); usersIn(got) != c[2] {
			t.Errorf("with %s the users are %q, want %q", c[1], usersIn(got), c[2])
		}
	}
}

func TestAnEntryWithNoTimeHasAUserOnlyIfTheLogIsCurrent(t *testing.T) {
	timeless := strings.Replace(ConfigMap("a"), `"time":"2026-12-25T10:00:00Z",`, "", 1) + ConfigMap("b")
	earlier := strings.NewReplacer("alice", "bob", "T10:", "T09:").Replace(auditEvent)
	if got := usersIn(Must(withLogs(timeless, auditEvent, earlier))); got != "alice;" {
		t.Errorf("the users are %q", got)
	}
	if got := usersIn(Must(withLogs(timeless, earlier))); got != "" {
		t.Errorf("a log that ends an hour early gave %q", got)
	}
}

func TestWhatIsNoAuditLogIsRefused(t *testing.T) {
	if _, err := withLogs(ConfigMap("a"), ConfigMap("a")); err == nil ||
		!strings.Contains(err.Error(), "audit.log: it holds no Kubernetes audit events") {
		t.Errorf("a dump gave %v", err)
	}
	endless := collect.File{Path: "audit.log", Open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(`{"a":"`), repeated('x'))), nil
	}}
	snap := Must(Load(ConfigMap("a")))
	Must(0, collect.AddAuditLogs(t.Context(), snap, []collect.File{endless}))
	if gaps := snap.Contexts[0].AuditLog.Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, "limit of 16 MiB") {
		t.Errorf("an endless line gave %v", gaps)
	}
}

type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

func TestADryRunOnGKENamesNoOne(t *testing.T) {
	dryRun := strings.Replace(googleEntry, "{", `{"labels":{"command.gke.io/dryRun":"All"},`, 1)
	if got := usersIn(Must(withLogs(ConfigMap("a"), dryRun))); got != "" {
		t.Error(got)
	}
}

func TestALineThatIsCutAnywhereCostsNoOther(t *testing.T) {
	other := strings.NewReplacer(`"alice"`, `"bob","groups":["a"]`, `"name":"a"`, `"name":"b"`).Replace(auditEvent)
	for _, prefix := range []string{"", "2026-12-25T10:00:00.300Z ", "ip-10-0-1-2.ec2.internal "} {
		for length := 1; length < len(other); length++ {
			got, err := withLogs(ConfigMap("a"), prefix+other+"\n"+prefix+other[:length]+"\n"+prefix+auditEvent+"\n")
			if err != nil || usersIn(got) != "alice;" || got.AuditLog.Unreadable != 1 {
				t.Fatalf("after %s: %q, %+v, %v", other[:length], usersIn(got), got.AuditLog, err)
			}
		}
	}
}

func TestGKENamesTheTargetOfEachRequest(t *testing.T) {
	for request, want := range map[string]string{
		"deployments.deletecollection apps/v1/namespaces/shop/deployments":        "[delete Deployment shop/]",
		"clusterroles.deletecollection rbac.authorization.k8s.io/v1/clusterroles": "[delete ClusterRole ]",
		"namespaces.delete core/v1/namespaces/shop":                               "[delete Namespace shop]",
		"namespaces.finalize.update core/v1/namespaces/shop/finalize":             "[]",
	} {
		method, resource, _ := strings.Cut(request, " ")
		entry := strings.NewReplacer("configmaps.patch", method, "core/v1/namespaces/shop/configmaps/a", resource).Replace(googleEntry)
		var got []string
		for _, write := range Must(withLogs(ConfigMap("a"), entry)).AuditLog.Logged {
			got = append(got, string(write.Action), write.Object.String())
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s gave %v, want %s", request, got, want)
		}
	}
}
