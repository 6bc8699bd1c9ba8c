package notify

import (
	"time"

	"github.com/go-json-experiment/json"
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
	add := func(subject report.Object, reason string, lines []string) {
		// An event of severity error would also fail the commit's status.
		body, _ := json.Marshal(event{subject, "info", all.At.UTC().Truncate(time.Second), textOf(lines), reason, "fluxaudit"},
			jsontext.AllowInvalidUTF8(true)) // Its types all encode.
		bodies = append(bodies, body)
	}
	root := n.subjectOf(report.Finding{})
	if all.isStorm() {
		add(root, "AuditSummary", all.lines())
		return bodies
	}
	if len(all.gaps) > 0 {
		add(root, "AuditIncomplete", (&news{Run: all.Run, gaps: all.gaps}).lines())
	}
	var subjects []report.Object
	lines := map[report.Object][]string{}
	for _, f := range all.findings {
		subject := n.subjectOf(f)
		lines[subject] = append(lines[subject], lineOf(f))
		if len(lines[subject]) == 1 {
			subjects = append(subjects, subject)
		}
	}
	for _, subject := range subjects {
		add(subject, "AuditFinding", lines[subject])
	}
	return bodies
}
