package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestAnAuditOfNothingIsNeverClean(t *testing.T) {
	const unrelated = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","managedFields":[{"manager":"x","operation":"Update"}]}}`
	dump, live := dumpAs("hub", "incidents/hub.json"), kubeconfigOf(t, contexts{"hub": hub(t).Config})
	for want, args := range map[string][]string{
		"empty list if it is denied": {"-f", writeFile(t, "empty.yaml", "apiVersion: v1\nitems: []\nkind: List\n")},
		"holds no Flux object":       {dump, "-f", writeFile(t, "other.json", unrelated)},
		"in namespace shpo":          {dump, "-n", "shpo"},
		"in namespace shpo:":         {live, "-n", "shop,shpo"},
		"with labels no=such":        {dump, "-l", "no=such"},
		"not namespaces *":           {dump, "-n", "shop", "--exclude-namespace", "*"},
	} {
		got := expect(t, 4, append([]string{"report", "--rule=dropped-field", "-o", "markdown"}, args...)...)
		contains(t, got.stderr, "nothing to audit", want)
		if strings.Contains(got.stdout, "no errors or warnings") {
			t.Error(got.stdout)
		}
	}
	expect(t, 0, append([]string{"report", "-n", "flux-system"}, incidents()...)...) // One cluster of a fleet has it.
}

func TestAClusterThatLeavesTheInputIsAGapUntilItIsRetired(t *testing.T) {
	for _, retire := range []string{"--retire=sp*", "--config=" + writeFile(t, "config.yaml", "retired: [spoke]")} {
		n, hubOnly := archiveAt(t, t.TempDir(), nil), dumpAs("hub", "incidents/hub.json")
		n.night(0, incidents()...)
		for range 2 {
			contains(t, n.night(4, hubOnly, "--keep=1").stderr, "not read: spoke", "--retire")
		}
		n.night(0, incidents()...)
		if got := n.latest().Findings; slices.ContainsFunc(got, func(f report.Finding) bool { return f.Change != report.Unchanged }) {
			t.Errorf("back again, it has %v", gist(got))
		}
		n.night(0, hubOnly, retire)
		n.night(0, hubOnly)
	}
}

// dumpWithout writes the hub's dump without the objects that pass the test.
func dumpWithout(t *testing.T, drop func(unstructured.Unstructured) bool) string {
	var text []byte
	for _, object := range slices.DeleteFunc(must(testbed.ReadList(recorded("incidents/hub.json"))), drop) {
		text = append(text, must(object.MarshalJSON())...)
	}
	return "--from=" + writeFile(t, "hub.json", string(text))
}

func TestAThinnerReadingResolvesNothingAndCostsNoAge(t *testing.T) {
	hub, spoke, whole := dumpAs("hub", "incidents/hub.json"), dumpAs("spoke", "incidents/spoke.json"), "--whole-cluster"
	source, log := "--source="+recorded("incidents/source"), "--audit-log=hub="+recorded("incidents/hub-audit.jsonl")
	events := strings.SplitAfter(readFile(recorded("incidents/hub-audit.jsonl")), "\n")
	ofKind := func(kind string) string {
		return dumpWithout(t, func(o unstructured.Unstructured) bool { return o.GetKind() == kind })
	}
	thin := map[string][]string{
		"no source":            {hub, spoke, whole, log},
		"no source-controller": {hub, spoke, whole, log, "--source-artifacts", "--source-controller", deadServer().Host},
		"no hub":               {spoke, whole, source},
		"no log":               {hub, spoke, whole, source},
		"not whole":            {hub, spoke, source, log},
		"no ConfigMaps":        {ofKind("ConfigMap"), spoke, whole, source, log},
		"no Kustomizations":    {ofKind("Kustomization"), spoke, log},
		"no autoscalers":       {ofKind("HorizontalPodAutoscaler"), spoke, whole, source, log},
		"no definitions":       {ofKind("CustomResourceDefinition"), spoke, whole, source, log},
		"no namespace":         {dumpWithout(t, func(o unstructured.Unstructured) bool { return o.GetNamespace() == "shop" }), spoke, source, log},
	}
	for i, part := range [][]string{events[:len(events)/2], events[len(events)/2:]} {
		thin[fmt.Sprint("half the log ", i)] = []string{hub, spoke, whole, source, "--audit-log=hub=" + writeFile(t, "log", strings.Join(part, ""))}
	}
	for name, args := range thin {
		n := archiveAt(t, t.TempDir(), nil)
		n.night(0, hub, spoke, whole, source, log)
		first := n.latest()
		for range 2 {
			n.now = n.now.Add(24 * time.Hour)
			if got := n.run(t.Context(), append([]string{"run", "--archive", n.location}, args...)...); got.code != 0 && got.code != 4 {
				t.Fatalf("%s: %s", name, got.stderr)
			}
			if resolved := n.latest().Resolved; len(resolved) > 0 {
				t.Errorf("%s resolved %v", name, gist(resolved))
			}
		}
		n.night(0, hub, spoke, whole, source, log)
		changed := slices.DeleteFunc(n.latest().Findings, func(f report.Finding) bool { return f.Change == report.Unchanged })
		if len(changed) > 0 || len(n.latest().Findings) != len(first.Findings) {
			t.Errorf("after %s, these are new: %v", name, gist(changed))
		}
	}
}

func TestAnOutputNeverOverwritesAnInput(t *testing.T) {
	dump := readFile(recorded("incidents/spoke.json"))
	for name, args := range map[string]func(file string) []string{
		"kubeconfig":    func(file string) []string { return []string{"report", "--kubeconfig", file} },
		"KUBECONFIG":    func(string) []string { return []string{"snapshot", "--demo"} },
		"configuration": func(file string) []string { return []string{"report", "--demo", "--config", file} },
		"log": func(file string) []string {
			return []string{"report", "--demo", "--audit-log", "hub=" + filepath.Dir(file) + "/*.json"}
		},
		"input folder": func(file string) []string { return []string{"snapshot", "-f", filepath.Dir(file)} },
		"baseline": func(file string) []string {
			return []string{"explain", "ks/a", "--demo", "--baseline", filepath.Dir(file)}
		},
		"checkout":   func(file string) []string { return []string{"report", "--demo", "--source", filepath.Dir(file)} },
		"definition": func(file string) []string { return []string{"preview", "--demo", "--file", file} },
	} {
		file, env := writeFile(t, "input.json", dump), map[string]string{}
		env[name] = file
		contains(t, invocation{env: env}.expect(t, 2, append(args(file), "-o", file)...).stderr, "would overwrite")
		if readFile(file) != dump {
			t.Errorf("the %s was overwritten", name)
		}
	}
	checkout := t.TempDir()
	for range 2 { // A report may replace the last one.
		expect(t, 0, "report", "--demo", "--source", checkout, "-o", checkout+"/a.json", "-o", checkout+"/a.md", "-o", checkout+"/a.csv")
	}
}

func TestLocationsAndAliasesThatWouldLoseFilesAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, args := range [][]string{
		{"run", "--demo", "--archive", "ftp://x"}, {"snapshot", "--demo", "-o", "az://x/y"}, {"report", "--demo", "-o", "s3://x/y.csv"},
		{"report", "--demo", "--split-by=context", "-o", "a.csv", "--config", writeFile(t, "config.yaml", "aliases: {hub: spoke}")},
		{"run", "--demo", "--archive", "a", "--config", writeFile(t, "config.yaml", "aliases: {hub: x, spoke: x}")},
	} {
		expect(t, 2, args...)
		if len(namesIn(".")) > 0 {
			t.Errorf("%v left %v", args, namesIn("."))
		}
	}
}
