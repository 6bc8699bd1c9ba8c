package cli

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func withPlugin(server *rest.Config, command string) *rest.Config {
	config := rest.CopyConfig(server)
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: command, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		InstallHint: "Install it with\n  brew install sign-in", Env: []clientcmdapi.ExecEnvVar{{Name: "PASS", Value: "opensesame"}},
	}
	return config
}

func TestAPluginThatFailsSaysWhy(t *testing.T) {
	server := &rest.Config{Host: deadServer().Host}
	failing := writeFile(t, "plugin", "#!/bin/sh\necho \"The SSO session has expired for $PASS with ZQ7xZQ7xZQ7x\" >&2; exit 255")
	for command, want := range map[string]string{
		failing:                  "exit status 255: The SSO session has expired for ... with ...",
		t.TempDir() + "/missing": "is not installed. Install it with brew install sign-in",
	} {
		got := expect(t, 1, "report", kubeconfigOf(t, contexts{"prod": withPlugin(server, command)})).stderr
		contains(t, got, "prod: credential plugin", want)
		if strings.Contains(got, "opensesame") || strings.Contains(got, "ZQ7") {
			t.Error(got)
		}
	}
}

func TestAPluginRunsAgainOnlyWhenItsTokenExpiresOrIsRefused(t *testing.T) {
	const future, past, many = "2999-01-01T00:00:00Z", "2001-01-01T00:00:00Z", 1 << 20
	for name, c := range map[string]struct {
		// expires is of the first token, which is good for so many requests. Later ones last.
		expires, ownToken string
		goodFor           int32
		refuseAll         bool
		code, runs        int
	}{
		"it lasts":                   {expires: future, goodFor: many, runs: 1},
		"it has expired":             {expires: past, goodFor: many, runs: 2},
		"it is refused at once":      {expires: future, runs: 2},
		"it is revoked midway":       {expires: future, goodFor: 5, runs: 2},
		"every token is refused":     {expires: future, refuseAll: true, code: 1, runs: 2},
		"the kubeconfig has a token": {expires: future, ownToken: "own"},
	} {
		t.Run(name, func(t *testing.T) {
			var used atomic.Int32
			front := proxyTo(t, spoke(t), func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
				refuse := c.refuseAll || token == "" || token == "first" && used.Add(1) > c.goodFor
				r.Header.Del("Authorization")
				if refuse {
					w.WriteHeader(http.StatusUnauthorized)
				}
				return refuse
			})
			runs := writeFile(t, "runs", "")
			config := withPlugin(front.config, writeFile(t, "plugin", fmt.Sprintf(`#!/bin/sh
if [ -s %[1]q ]; then token=later expires=%[2]s; else token=first expires=%[3]s; fi
echo >>%[1]q
printf '{"status":{"token":"%%s","expirationTimestamp":"%%s"}}' $token $expires`, filepath.ToSlash(runs), future, c.expires)))
			config.BearerToken = c.ownToken
			expect(t, c.code, "report", kubeconfigOf(t, contexts{"spoke": config}))
			if got := len(readFile(runs)); got != c.runs {
				t.Errorf("the plugin ran %d times, want %d", got, c.runs)
			}
		})
	}
}
