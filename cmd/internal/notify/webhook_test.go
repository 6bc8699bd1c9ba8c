package notify

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/report"
)

// Each of these returns what its chat would show of a body, which is nothing if the chat refuses or drops it.

func shownInSlackOrGoogleChat(body []byte) string {
	var message struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(body, &message, json.RejectUnknownMembers(true)) != nil || utf8.RuneCountInString(message.Text) > 4096 {
		return ""
	}
	return message.Text
}

func shownInDiscord(body []byte) string {
	var message struct {
		Content string `json:"content"`
	}
	if json.Unmarshal(body, &message) != nil || utf8.RuneCountInString(message.Content) > 2000 ||
		!strings.Contains(string(body), `"allowed_mentions":{"parse":[]}`) {
		return ""
	}
	return message.Content
}

func shownInTeams(body []byte) (shown string) {
	var message struct {
		Attachments []struct {
			ContentType string
			Content     struct {
				Type string
				Body []struct{ Inlines []struct{ Text string } }
			}
		}
	}
	if json.Unmarshal(body, &message, json.MatchCaseInsensitiveNames(true)) != nil || len(body) > 28_000 {
		return ""
	}
	for _, card := range message.Attachments {
		for _, block := range card.Content.Body {
			if card.ContentType == "application/vnd.microsoft.card.adaptive" && card.Content.Type == "AdaptiveCard" {
				shown += block.Inlines[0].Text + "\n"
			}
		}
	}
	return shown
}

// chat keeps what it showed. It refuses a request that comes too soon after the last, and names no time to try again.
type chat struct {
	show  func([]byte) string
	pause time.Duration
	mu    sync.Mutex
	last  time.Time
	shown []string
}

func (c *chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, _ := io.ReadAll(r.Body) // A cut one is not shown.
	if time.Since(c.last) < c.pause {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	c.last, c.shown = time.Now(), append(c.shown, c.show(body))
}

func runWith(sequence, findings int) Run {
	var all []report.Finding
	for i := range findings {
		all = append(all, report.Finding{
			ID: fmt.Sprint(sequence, i), Severity: report.Error, Change: report.New, Message: "@everyone " + strings.Repeat("é😀*", 300),
		})
	}
	return Run{ID: fmt.Sprint("run-", sequence), Sequence: sequence, Report: &report.Report{Findings: slices.Values(all)}}
}

func TestEachChatShowsABacklogOfLongMessages(t *testing.T) {
	for format, receiver := range map[Format]*chat{
		Slack: {show: shownInSlackOrGoogleChat, pause: time.Second}, GoogleChat: {show: shownInSlackOrGoogleChat, pause: time.Second},
		Discord: {show: shownInDiscord}, Teams: {show: shownInTeams},
	} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(receiver)
			defer server.Close()
			address, _ := url.Parse(server.URL)
			files, err := store.At(t.TempDir(), store.Options{})
			n, outbox := Notifier{Webhook: address, Format: format, Severity: report.Warning}, state.Outbox{Store: files}
			err = cmp.Or(err, n.Queue(t.Context(), outbox, runWith(1, 1)), n.Queue(t.Context(), outbox, runWith(2, 20)),
				n.Deliver(t.Context(), outbox))
			if err != nil || len(receiver.shown) != 2 {
				t.Fatalf("%d messages, and %v", len(receiver.shown), err)
			}
			listed := strings.Count(receiver.shown[1], "[error]")
			if !strings.Contains(receiver.shown[0], "1 new finding") || strings.Contains(receiver.shown[0], "@everyone") || listed == 0 ||
				!strings.Contains(receiver.shown[1], fmt.Sprintf("And %d more, in the report of the run run-2", 20-listed)) {
				t.Errorf("%q", receiver.shown)
			}
		})
	}
}

func TestAnAddressTellsItsChat(t *testing.T) {
	for text, want := range map[string]Format{
		"https://hooks.slack.com/services/T0/B0/x": Slack, "https://chat.example.com/services/T0/B0/x": JSON,
		"https://discord.com/api/webhooks/1/x?wait=true": Discord, "https://chat.googleapis.com/v1/spaces/A/messages?key=k": GoogleChat,
		"https://prod-1.westeurope.logic.azure.com:443/workflows/a/triggers/manual/paths/invoke?sig=s":              Teams,
		"https://a.environment.api.powerplatform.com/powerautomate/direct/workflows/a/triggers/manual/paths/invoke": Teams,
		"https://example.com/api/webhooks/flux": JSON,
	} {
		address, _ := url.Parse(text)
		if got := FormatOf(address); got != want {
			t.Errorf("%s is %s", text, got)
		}
	}
}

func TestFluxGetsAnErrorAsAnError(t *testing.T) {
	of := func(applier string, severity report.Severity) report.Finding {
		return report.Finding{Severity: severity, Change: report.New, Applier: &report.Applier{Kind: "Kustomization", Name: applier}}
	}
	few := []report.Finding{of("apps", report.Warning), of("apps", report.Error), of("infra", report.Warning)}
	for want, findings := range map[string][]report.Finding{"apps error;infra info;": few, " error;": slices.Repeat(few, 10)} {
		got := ""
		for _, body := range (Notifier{}).fluxBodies(newsOf(Run{Report: &report.Report{Findings: slices.Values(findings)}}, report.Info,
			&state.Told{})) {
			var e event
			if err := json.Unmarshal(body, &e); err != nil {
				t.Fatal(err)
			}
			got += e.Object.Name + " " + e.Severity + ";"
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
