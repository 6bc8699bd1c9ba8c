package values

import (
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/internal/blockyaml"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func parsed(t *testing.T, text string) map[string]any {
	object, err := new(blockyaml.Parser).Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestValuesAreEqualAsTheAPIServerStoresThem(t *testing.T) {
	const container = "spec.template.spec.containers[name=app]."
	for _, c := range []struct {
		field, declared, live string
		same                  bool
	}{
		{container + "resources.limits.cpu", "1000m", `"1"`, true},
		{container + "resources.limits.cpu", "0.5", "500m", true},
		{container + "resources.requests.memory", "1024Mi", "1Gi", true},
		{container + "resources.requests.memory", "1G", "1Gi", false},
		{container + "resources.limits.cpu", `"1e999999999"`, `"1"`, false},
		{container + "workingDir", "1000m", `"1"`, false},
		{container + "args", "[a, b]", "[b, a]", false},
		{container + "livenessProbe.httpGet.port", "80", `"80"`, false},
		{container + "env[name=A].valueFrom.fieldRef", "{fieldPath: a}", "{fieldPath: a, apiVersion: v1}", true},
		{"spec.selector", "{matchLabels: {a: b}}", "{matchLabels: {a: b, c: d}}", false},
		{"spec.paused", "false", "null", true},
	} {
		field, err := snapshot.ParsePath(c.field)
		both := parsed(t, "{declared: "+c.declared+", live: "+c.live+"}")
		if err != nil || equal(snapshot.GroupKind{Group: "apps", Kind: "Deployment"}, field, both["declared"], both["live"]) != c.same {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAnItemIsFoundByItsKeysInAnyOrder(t *testing.T) {
	service := parsed(t, "spec: {ports: [{port: 53, protocol: UDP, name: udp}, {port: 53, name: tcp}]}")
	for path, want := range map[string]any{
		"spec.ports[port=53,protocol=TCP].name": "tcp", "spec.ports[port=53,protocol=UDP].name": "udp", "spec.ports[port=80,protocol=TCP].name": nil,
	} {
		if field, err := snapshot.ParsePath(path); err != nil || lookUp(service, field) != want {
			t.Errorf("%s is %v: %v", path, lookUp(service, field), err)
		}
	}
}
