package notify

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/report"
)

// event is what Flux's notification-controller takes.
type event struct {
	Object     report.Object `json:"involvedObject"`
	Severity   string        `json:"severity"`
	Timestamp  time.Time     `json:"timestamp"`
	Message    string        `json:"message"`
	Reason     string        `json:"reason"`
	Controller string        `json:"reportingController"`
}

var applierVersions = map[string]string{
	"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2",
}

// subjectOf returns the object that a team's Alert would name: Alerts match only Flux's own kinds.
func (n Notifier) subjectOf(f report.Finding) report.Object {
	subject := f.Object
	if f.Applier != nil && applierVersions[subject.Kind] == "" {
		subject = report.Object{Kind: f.Applier.Kind, Namespace: f.Applier.Namespace, Name: f.Applier.Name}
	}
	if applierVersions[subject.Kind] == "" {
		subject = n.Root
	}
	subject.APIVersion = applierVersions[subject.Kind]
	return subject
}

// fluxBodies is an event for each applier or, in a storm, one summary.
func (n Notifier) fluxBodies(all *news) (bodies []jsontext.Value) {
	// An event has no revision, so an error fails no commit's status.
	add := func(subject report.Object, reason string, isError bool, lines []string) {
		e := event{subject, "info", all.At.UTC().Truncate(time.Second), textOf(lines), reason, "fluxaudit"}
		if isError {
			e.Severity = "error"
		}
		bodies = append(bodies, bodyOf(e)...)
	}
	root := n.subjectOf(report.Finding{})
	if all.isStorm() {
		add(root, "AuditSummary", all.errors > 0, all.lines(mostListed))
		return bodies
	}
	if len(all.gaps) > 0 {
		add(root, "AuditIncomplete", false, (&news{Run: all.Run, gaps: all.gaps, denied: all.denied}).lines(mostListed))
	}
	var subjects []report.Object
	lines, hasError := map[report.Object][]string{}, map[report.Object]bool{}
	for _, f := range all.findings {
		subject := n.subjectOf(f)
		if lines[subject] == nil {
			subjects = append(subjects, subject)
		}
		lines[subject], hasError[subject] = append(lines[subject], lineOf(f)), hasError[subject] || f.Severity == report.Error
	}
	for _, subject := range subjects {
		add(subject, "AuditFinding", hasError[subject], lines[subject])
	}
	return bodies
}
