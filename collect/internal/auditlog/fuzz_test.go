package auditlog

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func FuzzAuditLog(f *testing.F) {
	const (
		native = `{"verb":"patch","requestURI":"/?fieldManager=m","user":{"username":"u"},"responseStatus":{"code":200},` +
			`"objectRef":{"resource":"configmaps","namespace":"shop","name":"a"},"stageTimestamp":"2026-12-25T10:00:00Z"}`
		google = `{"timestamp":"2026-12-25T10:00:00Z","protoPayload":{"methodName":"io.k8s.core.v1.configmaps.patch",` +
			`"resourceName":"core/v1/namespaces/shop/configmaps/a","requestMetadata":{"callerSuppliedUserAgent":"m/1"}}}`
	)
	for _, log := range []string{
		native + "\n" + native, "\x00\x00node-0 " + native, "2026-12-25T10:00:00Z " + google, `{"records":[{"properties":{"log":` + native + `}}]}`,
		`{"tables":[{"columns":[{"name":"log_s"}],"rows":[[` + native + `]]}]}`, `{"results":[[{"field":"@message","value":` + native + `}]]}`,
	} {
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		const ten = 1798192800 // 2026-12-25T10:00:00Z
		object := &snapshot.Object{
			Type: new(snapshot.TypeOf("v1", "ConfigMap")), Namespace: "shop", Name: "a",
			Entries: []snapshot.Entry{{Writer: &snapshot.Writer{Manager: "m"}, Time: ten, Fields: snapshot.NewFieldSet()}},
		}
		context := &snapshot.Context{Objects: []*snapshot.Object{object}}
		matcher := NewMatcher(context, nil)
		if matcher.Read("audit.log", strings.NewReader(log)) != nil {
			return
		}
		_ = matcher.Finish(nil) // An export of several clusters may be refused.
		period := context.AuditLog
		if len(object.Details().Attributions) > 0 && (period.From.Unix() > ten+1 || period.To.Unix() < ten-1) {
			t.Fatalf("a log of %s to %s names the user of a write outside it", period.From, period.To)
		}
		if _, err := snapshot.FileChecksum(&snapshot.Snapshot{Contexts: []*snapshot.Context{context}}); err != nil {
			t.Fatalf("what was read cannot be stored: %v", err)
		}
	})
}
