package summary

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/report"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func byBob(kind, name string, headline report.Headline, verdict report.Verdict, ago time.Duration) report.Finding {
	return report.Finding{
		Object: report.Object{Kind: kind, Name: name}, Severity: report.Warning, Category: report.Changed, Users: []string{"bob"},
		Headline: headline, Verdict: verdict, Time: noon.Add(-ago), Message: name,
		Fields: []string{"spec.template.spec.containers[name=app].image"},
	}
}

func itemsOf(findings ...report.Finding) (texts []string) {
	for _, item := range Of(&report.Report{TakenAt: noon, Findings: slices.Values(findings)}, false).First(99) {
		texts = append(texts, strings.TrimSpace(item.Whole(3)+" "+item.Next))
	}
	return texts
}

func TestAnItemHasOneVerdictAndItsSentenceRunsForwards(t *testing.T) {
	changed, scaled := report.Headline{FieldVerb: "changed"}, report.Headline{Verb: "scaled", After: " to zero"}
	unnamed := byBob("Job", "e", changed, report.Unknown, 0)
	unnamed.Users, unnamed.Managers, unnamed.Time = nil, []string{"k9s"}, time.Time{}
	got := itemsOf(byBob("Deployment", "a", changed, report.Reverted, time.Hour), byBob("Deployment", "b", changed, report.Reverted, time.Minute),
		byBob("Deployment", "c", changed, report.Sticks, 48*time.Hour), byBob("Deployment", "c", scaled, report.Deferred, time.Hour),
		byBob("Deployment", "c", report.Headline{Before: "Two appliers apply "}, "", 0), unnamed)
	want := []string{
		"bob changed the image of container app in Deployment a and b between 11:00 and 11:59. Flux will undo this.",
		"bob changed the image of container app in Deployment c on 2026-12-23 at 12:00. Two appliers apply it. This stays.",
		"bob scaled Deployment c to zero at 11:00. Flux will undo this later, when it next applies.",
		"Someone changed the image of container app in Job e with k9s. The evidence cannot tell whether this stays.",
	}
	if !slices.Equal(got, want) {
		t.Error(strings.Join(got, "\n"))
	}
}

func TestWhatDoesMostHarmComesFirst(t *testing.T) {
	harmful := func(kind, verb string, category report.Category, harm report.Harm) report.Finding {
		f := byBob(kind, "x", report.Headline{Verb: verb}, "", 0)
		f.Category, f.Harm, f.Fields = category, harm, nil
		return f
	}
	var findings []report.Finding
	for n := range 44 {
		findings = append(findings, harmful("Service", "deleted", report.Outage, ""))
		findings[n].Object.Name, findings[n].Severity = strconv.Itoa(n), report.Error
	}
	findings = append(findings, harmful("Deployment", "paused", report.Changed, report.RolloutPaused),
		harmful("ClusterRoleBinding", "created", report.Changed, report.AdminRights),
		harmful("Namespace", "deleted", report.Outage, report.DataDeleted))
	want := []string{
		"bob deleted Namespace x at 12:00.", "bob created ClusterRoleBinding x at 12:00.", "bob paused Deployment x at 12:00.",
		"bob deleted Service 0, 1, 2, and 41 more at 12:00.",
	}
	if got := itemsOf(findings...); !slices.Equal(got, want) {
		t.Error(strings.Join(got, "\n"))
	}
	b := Of(&report.Report{Findings: slices.Values(findings)}, false)
	if b.Conclusion != "1 Namespace deleted, 1 binding to cluster-admin, 1 rollout paused, and 44 other objects deleted. By bob." || !b.Alarming {
		t.Error(b.Conclusion)
	}
}

func TestARowSaysItInThePlaceOfTheName(t *testing.T) {
	for headline, want := range map[report.Headline]string{
		{Verb: "paused", Before: "the rollout of "}:              "Paused its rollout",
		{Verb: "scaled", After: " to zero"}:                      "Scaled it to zero",
		{Before: "The suspension of ", After: " holds a change"}: "Its suspension holds a change",
	} {
		if got := What(&report.Finding{Headline: headline}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
