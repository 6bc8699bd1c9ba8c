package decode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// condition is an item of status.conditions. Its texts are parts of the object's.
type condition struct{ status, reason, message, since, generation []byte }

func (c condition) is(status string) bool { return string(c.status) == status }

// conditions are the ones that are read.
type conditions struct{ ready, released, reconciling, stalled, available, fetchFailed condition }

func (d *Decoder) readConditions() (all conditions, err error) {
	err = d.eachItem(func() error {
		var kind []byte
		var c condition
		err := d.pick(member{"type", &kind}, member{"status", &c.status}, member{"reason", &c.reason}, member{"message", &c.message},
			member{"lastTransitionTime", &c.since}, member{"observedGeneration", &c.generation})
		switch string(kind) {
		case "Ready":
			all.ready = c
		case "Released":
			all.released = c
		case "Reconciling":
			all.reconciling = c
		case "Stalled":
			all.stalled = c
		case "FetchFailed":
			all.fetchFailed = c
		case "Available":
			all.available = c
		}
		return err
	})
	return all, err
}

func (all *conditions) failure() *snapshot.Failure {
	if !all.ready.is("False") && (!all.ready.is("Unknown") || !all.released.is("False")) {
		return nil
	}
	t := &snapshot.Failure{Stalled: all.stalled.is("True"), Retrying: string(all.reconciling.reason) == "ProgressingWithRetry"}
	t.Since, _ = parseTime(all.ready.since) // Without it, a finding gives no time.
	message := all.ready.message
	if all.released.is("False") {
		t.Released = string(all.released.reason)
		// While a release is retried, and after a rollback, only this condition tells what failed.
		if reason := string(all.ready.reason); all.ready.is("Unknown") || strings.HasPrefix(reason, "Rollback") ||
			strings.HasPrefix(reason, "Uninstall") {
			message = all.released.message
		}
	}
	// The other reasons come before the apply, and their messages name no object that it failed on.
	if !slices.Contains([]string{"BuildFailed", "ArtifactFailed", "DependencyNotReady", "ValuesError"}, string(all.ready.reason)) {
		readFailure(t, string(message))
	}
	return t
}

const objectName = `([A-Z]\w*)/(?:([a-z0-9-]+)/)?([\w.:-]+)`

var (
	// The first match of each comes before any value that the message quotes.
	fluxObject    = regexp.MustCompile(objectName + ` (dry-run failed|namespace not specified|not found:|apply failed|immutable field)`)
	awaitedObject = regexp.MustCompile(objectName + ` status: '`)
	helmObject    = regexp.MustCompile(`for object ([a-z0-9-]*)/([\w.:-]+) \S*, Kind=(\w+)`)
	patchedObject = regexp.MustCompile(`cannot patch "([\w.:-]+)" with kind (\w+)`)
	invalidObject = regexp.MustCompile(`([A-Z]\w*)(?:\.[a-z0-9.]+)? "([\w.:-]+)" is invalid`)
	refusedField  = regexp.MustCompile(`(?:^|[ \[])\.?([a-zA-Z]\w*(?:\.\w+|\[[^\]]*\])*): ` +
		`(Required value|Invalid value|Forbidden|Duplicate value|Unsupported value|Not found|Too long|field not declared in schema)`)
	cannotChange = regexp.MustCompile(`immutable|updates to statefulset spec|cannot change roleRef|may not (be )?change|updates to \w+ are forbidden`)
	listItem     = regexp.MustCompile(`\[[^\]]*\]`)

	failedBefore = regexp.MustCompile(`templates/|parse error|execution error|post.?render|values don't meet|unable to build kubernetes objects|` +
		`pre-(install|upgrade)|[Uu]nable to continue with|chart requires kubeVersion`)
	failedAfter = regexp.MustCompile(`health check failed|timeout waiting for|timed out waiting|context deadline exceeded$|` +
		`failed early due to stalled|resource .*not ready|post-(install|upgrade)|Helm test failed`)
)

// readFailure keeps where a message says that the applier failed, and on which object and field.
func readFailure(t *snapshot.Failure, message string) {
	message, _, _ = strings.Cut(message, "\n\nLast Helm logs")
	name := func(kind, namespace, name string) {
		t.Objects = append(t.Objects, snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: kind}, Namespace: namespace, Name: name})
	}
	t.Step = snapshot.AtWrite
	if strings.Contains(message, "failed to create resource") {
		t.Step = snapshot.AtCreate
	}
	flux, helm, patched := fluxObject.FindStringSubmatch(message), helmObject.FindStringSubmatch(message), patchedObject.FindStringSubmatch(message)
	switch invalid := invalidObject.FindStringSubmatch(message); {
	case flux != nil:
		name(flux[1], flux[2], flux[3])
		if flux[4] != "apply failed" {
			t.Step = snapshot.AtDryRun
		}
	case failedBefore.MatchString(message) && helm == nil && patched == nil || strings.Contains(message, "pre-upgrade hooks failed"):
		t.Step = snapshot.BeforeApply
	case helm != nil && !strings.Contains(message, "hooks failed"):
		name(helm[3], helm[1], helm[2])
	case patched != nil:
		name(patched[2], "", patched[1])
	case failedAfter.MatchString(message):
		t.Step = snapshot.AfterApply
		const most = 20
		for _, awaited := range awaitedObject.FindAllStringSubmatch(message, most) {
			name(awaited[1], awaited[2], awaited[3])
		}
	case invalid != nil:
		name(invalid[1], "", invalid[2])
	default:
		t.Step = ""
	}
	if len(t.Objects) > 0 && t.Step != snapshot.AfterApply {
		readRefusal(t, message)
	}
}

// readRefusal keeps which field the API server refused, and why.
func readRefusal(t *snapshot.Failure, message string) {
	if field := refusedField.FindStringSubmatch(message); field != nil {
		t.Field, t.Refusal = listItem.ReplaceAllString(field[1], "[]"), field[2]
	}
	switch {
	case cannotChange.MatchString(message):
		t.Refusal = snapshot.RefusedAsImmutable
	case t.Field == "" && strings.Contains(message, "is forbidden: User"):
		t.Refusal = snapshot.RefusedAccess
	}
}
