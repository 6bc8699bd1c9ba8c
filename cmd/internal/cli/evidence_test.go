package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The recording has a HelmRelease into whose values its parent substitutes the password from a Secret.
const substituted, substitutedPassword = "testdata/substituted.json.gz", "hunter2CANARY"

func TestASubstitutedSecretReachesNoOutput(t *testing.T) {
	check(os.WriteFile(recorded("substituted.json"), []byte(unpacked(substituted)), 0o644))
	live := kubeconfigOf(t, contexts{"prod": clusterServing("substituted.json", true)(t).Config})
	for _, input := range [][]string{
		{"-f", substituted}, {live, "--helm-releases"}, {"-f", repository + "collect/snapshot/testdata/v2-secret.snapshot"},
	} {
		input, chat := append(input, "--show-values"), receiverAt(t, http.StatusOK)
		for output, text := range map[string]string{
			"archive":  everyOutput(t, nil, append(input, "--notify-webhook", chat.URL)...),
			"webhook":  fmt.Sprint(chat.take()),
			"explain":  invocation{}.run(t.Context(), append([]string{"explain", "cm/subst", "-n", "default"}, input...)...).stdout,
			"register": invocation{}.run(t.Context(), append([]string{"register", "-o", "json"}, input...)...).stdout,
		} {
			if !strings.Contains(text, "subst") || strings.Contains(text, substitutedPassword) {
				t.Errorf("from %s, the %s lacks the edit or has the password: %.2000s", input, output, text)
			}
		}
	}
}

func TestOneClustersLogDoesNotStopTheFleetsRun(t *testing.T) {
	const event = `{"verb":"get","stageTimestamp":"2026-12-25T10:00:00Z"}` + "\n"
	sound := writeFile(t, "audit.log", event)
	for _, log := range []string{
		t.TempDir(), filepath.Join(t.TempDir(), "absent"), writeFile(t, "audit.log", "\x00\x00"+event),
		writeFile(t, "audit.log.gz", readFile(substituted)[:5]),
	} {
		n := archiveAt(t, t.TempDir(), nil)
		expect(t, exitIncomplete, withIncidents("run", "--archive", n.location, "--audit-log", "hub="+sound, "--audit-log", "spoke="+log)...)
		if got := n.latest().Coverage; !got[0].Complete || got[1].Complete || !strings.Contains(fmt.Sprint(got[1].Gaps), log) {
			t.Errorf("with %s the coverage is %+v", log, got)
		}
	}
}
