package cli

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

// posted is a request to a receiver: a webhook's message, a Flux event, or metrics.
type posted struct {
	path string

	Text     string           `json:"text"`
	New      int              `json:"new"`
	Findings []report.Finding `json:"findings"`

	Object     corev1.ObjectReference `json:"involvedObject"`
	Severity   string                 `json:"severity"`
	Timestamp  time.Time              `json:"timestamp"`
	Message    string                 `json:"message"`
	Reason     string                 `json:"reason"`
	Controller string                 `json:"reportingController"`
}

// receiver answers with a status and the path that was asked for, and keeps what it accepted.
type receiver struct {
	*httptest.Server
	status   atomic.Int32
	mu       sync.Mutex
	accepted []posted
}

func receiverAt(t *testing.T, status int32) *receiver {
	r := &receiver{}
	r.status.Store(status)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		got, body, status := posted{path: request.URL.Path}, must(io.ReadAll(request.Body)), int(r.status.Load())
		if request.Header.Get("Content-Type") == "application/json" {
			if err := json.Unmarshal(body, &got); err != nil || request.Method != http.MethodPost {
				t.Errorf("%s: %v", request.Method, err)
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if status < http.StatusMultipleChoices {
			r.accepted = append(r.accepted, got)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, request.URL)
	}))
	t.Cleanup(r.Close)
	return r
}

// take returns what has come since it was last called.
func (r *receiver) take() (accepted []posted) {
	r.mu.Lock()
	defer r.mu.Unlock()
	accepted, r.accepted = r.accepted, nil
	return accepted
}

func (r *receiver) expect(t *testing.T, count int) []posted {
	t.Helper()
	got := r.take()
	if len(got) != count {
		t.Fatalf("%d requests, want %d: %.2000s", len(got), count, fmt.Sprint(got))
	}
	return got
}

func nightDump(night int) string {
	return dumpAs("prod", fmt.Sprintf("four-nights/night%d.json", night))
}

func TestOnlyWhatIsNewIsToldAndAStormIsSummarised(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		chat, flux := receiverAt(n.T, http.StatusOK), receiverAt(n.T, http.StatusAccepted)
		night := func(i int) {
			n.night(0, nightDump(i), "--whole-cluster", "--notify-webhook", chat.URL, "--notify-flux", flux.URL,
				"--audit-log", recorded(fmt.Sprintf("four-nights/audit%d.jsonl", i)))
		}
		night(0)
		chat.expect(n.T, 0)
		flux.expect(n.T, 0)

		night(1)
		fresh := slices.DeleteFunc(n.latest().Findings, func(f report.Finding) bool { return f.Change != report.New || f.Severity == report.Info })
		storm, summary := chat.expect(n.T, 1)[0], flux.expect(n.T, 1)[0]
		contains(n.T, storm.Text, fmt.Sprint(len(fresh), " new findings"), fmt.Sprint("And ", len(fresh)-5, " more"), slices.Max(n.runs()))
		contains(n.T, storm.Text, "by alice and bob.\n[error] ", "Deployment shop/apps-stopped in prod: bob scaled it to zero. Flux will undo this")
		if storm.New != len(fresh) || strings.Count(storm.Text, "\n[") != 5 || summary.Message != storm.Text ||
			summary.Reason != "AuditSummary" || summary.Object.Name != "flux-system" {
			n.Errorf("%d new, want %d: %s\n%+v", storm.New, len(fresh), storm.Text, summary)
		}

		night(2)
		message := chat.expect(n.T, 1)[0]
		i := slices.IndexFunc(message.Findings, func(f report.Finding) bool { return f.Object.Name == "twice" })
		if i < 0 || message.New != 1 || len(message.Findings[i].Users) == 0 {
			n.Fatalf("%+v", message)
		}
		who, _, _ := strings.Cut(message.Findings[i].Users[0], "@")
		contains(n.T, message.Text, "1 new finding", who, "twice in prod", "image", "until Kustomization flux-system/frozen is resumed")
		var subjects []string
		for _, event := range flux.expect(n.T, 1) {
			about := event.Object
			subjects = append(subjects, fmt.Sprint(about.APIVersion, " ", about.Kind, " ", about.Namespace, "/", about.Name))
			contains(n.T, message.Text, event.Message)
			if event.Severity != "info" || event.Reason != "AuditFinding" ||
				event.Controller != "fluxaudit" || !event.Timestamp.Equal(n.now) || event.Message == "" {
				n.Errorf("%+v", event)
			}
		}
		if !slices.Equal(subjects, []string{"kustomize.toolkit.fluxcd.io/v1 Kustomization flux-system/frozen"}) {
			n.Error(subjects)
		}

		night(2)
		chat.expect(n.T, 0)
		flux.expect(n.T, 0)
		n.expect(n.T, 0, "verify", "--archive", n.location)
	})
}

func TestNewsIsOfTheChosenSeverityAndNotWaived(t *testing.T) {
	waiver := "--config=" + writeFile(t, "config.yaml", "waivers: [{rule: out-of-band-change, reason: Known.}]")
	for flag, want := range map[string][]string{
		"--notify-severity=warning": {"out-of-band-change"}, "--notify-severity=error": nil, waiver: nil,
	} {
		n, chat := archiveAt(t, t.TempDir(), nil), receiverAt(t, http.StatusOK)
		n.night(0, registerNight(1)...)
		n.night(0, registerNight(2, "--notify-webhook", chat.URL, flag)...)
		var got []string
		for _, message := range chat.expect(t, min(len(want), 1)) {
			for _, f := range message.Findings {
				got = append(got, f.Rule)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %v", flag, got)
		}
	}
}

func TestLostCoverageIsToldOnceEachTimeItIsLost(t *testing.T) {
	n, chat, flux := archiveAt(t, t.TempDir(), nil), receiverAt(t, http.StatusOK), receiverAt(t, http.StatusAccepted)
	n.env = map[string]string{"FLUXAUDIT_NOTIFY_WEBHOOK": chat.URL + "\n", "FLUXAUDIT_NOTIFY_FLUX": flux.URL}
	edge, broken := dumpAs("edge", "four-nights/night0.json"), "--from=edge="+writeFile(t, "cut.json", `{"items":[`)
	for _, night := range []struct {
		code, messages int
		args           []string
	}{
		{0, 0, []string{nightDump(0), edge}},
		{exitIncomplete, 1, []string{nightDump(0), broken}}, {exitIncomplete, 0, []string{nightDump(0), broken}},
		{0, 0, []string{nightDump(0), edge}}, {1, 1, []string{kubeconfigOf(t, contexts{"edge": deadServer()})}},
	} {
		n.night(night.code, append(night.args, "--notify-root=ops/root")...)
		for _, message := range chat.expect(t, night.messages) {
			contains(t, message.Text, "NOT READ edge")
		}
		for _, event := range flux.expect(t, night.messages) {
			contains(t, event.Message, "NOT READ edge")
			contains(t, fmt.Sprint(event.Reason, " ", event.Object.Namespace, "/", event.Object.Name), "AuditIncomplete ops/root")
		}
	}
}

func TestAFailedDeliveryIsTriedOnTheNextRunAndItsAddressStaysSecret(t *testing.T) {
	const secret = "/services/ZQ7ZQ7?key=ZQ7ZQ7"
	inEachArchive(t, func(n *nightly) {
		chat := receiverAt(n.T, http.StatusInternalServerError)
		n.night(0, nightDump(1))
		var logs string
		for _, server := range []string{chat.URL, "http://127.0.0.1:" + must(testbed.FreePorts(1))[0]} {
			logs += n.night(1, nightDump(2), "--notify-webhook", server+secret).stderr
		}
		contains(n.T, logs, "the next run will try again", "500 Internal Server Error", "connection refused")
		logs += n.night(exitUsage, nightDump(2), "--notify-flux=ftp://127.0.0.1"+secret).stderr
		chat.status.Store(http.StatusOK)
		for _, count := range []int{1, 0} {
			logs += n.night(0, nightDump(2), "--notify-webhook="+chat.URL+secret).stderr
			for _, message := range chat.expect(n.T, count) {
				contains(n.T, message.Text, "1 new finding", "twice")
			}
		}
		for _, run := range n.runs() {
			logs += n.file(run+"/run.json") + n.file(run+"/report.json")
		}
		if i := strings.Index(logs, "ZQ7"); i >= 0 {
			n.Error(logs[max(0, i-200):i])
		}
	})
}

func TestAMessageThatIsRefusedForItsContentHoldsUpNoLaterOne(t *testing.T) {
	n, chat := archiveAt(t, t.TempDir(), nil), receiverAt(t, http.StatusBadRequest)
	contains(t, n.night(1, nightDump(1), "--notify-webhook", chat.URL).stderr, "400 Bad Request, so the message is dropped")
	chat.status.Store(http.StatusOK)
	n.night(0, nightDump(2), "--notify-webhook", chat.URL)
	contains(t, chat.expect(t, 1)[0].Text, "1 new finding")
}

func TestARunThatFailsBeforeItReadsAnythingTellsPeopleOnce(t *testing.T) {
	n, chat := archiveAt(t, t.TempDir(), nil), receiverAt(t, http.StatusOK)
	for _, count := range []int{1, 0} {
		n.night(1, "--from=missing.json", "--notify-webhook", chat.URL)
		for _, message := range chat.expect(t, count) {
			contains(t, message.Text, "every cluster", "the run failed")
		}
	}
}

func TestAnEmptyFlagTurnsOffTheAddressInTheEnvironment(t *testing.T) {
	chat, flux := receiverAt(t, http.StatusOK), receiverAt(t, http.StatusAccepted)
	n := archiveAt(t, t.TempDir(), map[string]string{"FLUXAUDIT_NOTIFY_WEBHOOK": chat.URL, "FLUXAUDIT_NOTIFY_FLUX": flux.URL})
	logged := n.night(0, nightDump(1), "--notify-flux=").stderr
	flux.expect(t, 0)
	// A first run has no baseline, so all of its findings are news.
	if told := chat.expect(t, 1)[0]; told.New == 0 || strings.Contains(logged, `"new":0`) {
		t.Errorf("it told of %d, and logged %s", told.New, logged)
	}
}

func TestFluxRefusingADuplicateIsADelivery(t *testing.T) {
	n := archiveAt(t, t.TempDir(), nil)
	n.night(0, nightDump(1), "--notify-flux", receiverAt(t, http.StatusTooManyRequests).URL)
	if waiting := must(fs.Glob(os.DirFS(n.location), "outbox/*.flux.json")); len(waiting) > 0 {
		t.Error(waiting)
	}
	n.night(1, nightDump(2), "--notify-webhook", receiverAt(t, http.StatusTooManyRequests).URL)
}

func TestARetriedJobKeepsFindingsNewAndTellsOfThemOnce(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		chat, gateway := receiverAt(n.T, http.StatusOK), receiverAt(n.T, http.StatusBadGateway)
		n.night(0, nightDump(1))
		n.now = n.now.Add(24 * time.Hour)
		for i, attempt := range []struct {
			status                int32
			code, fresh, messages int
		}{{http.StatusBadGateway, 1, 2, 1}, {http.StatusBadGateway, 1, 2, 0}, {http.StatusOK, exitFindings, 2, 0}, {http.StatusOK, 0, 0, 0}} {
			gateway.status.Store(attempt.status)
			n.now = n.now.Add(time.Minute)
			args := []string{"run", "--archive", n.location, nightDump(2), "--pushgateway", gateway.URL, "--notify-webhook", chat.URL}
			n.expect(n.T, attempt.code, append(args, "--only-new", "--fail-on=warning")...)
			fresh := slices.DeleteFunc(n.latest().Findings, func(f report.Finding) bool { return f.Change != report.New })
			chat.expect(n.T, attempt.messages)
			if len(fresh) != attempt.fresh {
				n.Errorf("attempt %d has as new %v", i, gist(fresh))
			}
		}
	})
}

func TestArchivesThatShareAPushgatewayKeepTheirOwnMetrics(t *testing.T) {
	gateway, first, second := receiverAt(t, http.StatusOK), archiveAt(t, t.TempDir(), nil), archiveAt(t, t.TempDir(), nil)
	for _, n := range []*nightly{first, first, second} {
		n.night(0, nightDump(0), "--pushgateway", gateway.URL)
	}
	second.night(0, nightDump(0), "--pushgateway", gateway.URL, "--cluster-name=edge")
	got := gateway.expect(t, 4)
	if got[0].path != got[1].path || got[0].path == got[2].path || got[3].path != "/metrics/job/fluxaudit/instance/edge" {
		t.Error(got)
	}
}

func TestNewsThatANarrowedRunLeftOutIsSentByTheNext(t *testing.T) {
	t.Parallel()
	for _, narrow := range []string{"--namespace=flux-system", "--selector=kustomize.toolkit.fluxcd.io/name=apps", "--rule=suspended",
		"--severity=error", "--exclude-namespace=shop"} {
		n, chat := archiveAt(t, t.TempDir(), nil), receiverAt(t, http.StatusOK)
		n.night(0, registerNight(1)...)
		n.night(0, registerNight(2, "--notify-webhook", chat.URL, narrow)...)
		chat.expect(t, 0)
		for _, count := range []int{1, 0} {
			n.night(0, registerNight(2, "--notify-webhook", chat.URL)...)
			for _, message := range chat.expect(t, count) {
				contains(t, message.Text, "1 new finding", "twice")
			}
		}
	}
}

func TestOverlappingRunsSendAMessageOnce(t *testing.T) {
	inEachArchive(t, func(n *nightly) {
		chat := receiverAt(n.T, http.StatusOK)
		n.night(0, registerNight(1)...)
		n.now = n.now.Add(24 * time.Hour)
		var runs sync.WaitGroup
		for range 3 {
			runs.Go(func() {
				got := n.run(n.Context(), append([]string{"run", "--archive", n.location}, registerNight(2, "--notify-webhook", chat.URL)...)...)
				if got.code != 0 {
					n.Error(got.stderr)
				}
			})
		}
		runs.Wait()
		n.night(0, registerNight(2, "--notify-webhook", chat.URL)...)
		contains(n.T, chat.expect(n.T, 1)[0].Text, "1 new finding")
	})
}

func TestAnAddressThatIsASecretNeedsItsScheme(t *testing.T) {
	chat := receiverAt(t, http.StatusOK)
	address := strings.TrimPrefix(chat.URL, "http://") + "/ZQ7"
	for _, flag := range []string{"--notify-webhook=" + address, "--notify-flux=" + address, "--pushgateway=user:ZQ7@" + address} {
		got := archiveAt(t, t.TempDir(), nil).night(exitUsage, "--demo", flag).stderr
		contains(t, got, "must begin with https://")
		if strings.Contains(got, "ZQ7") {
			t.Error(got)
		}
	}
	chat.expect(t, 0)
}
