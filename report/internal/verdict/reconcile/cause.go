package reconcile

import (
	"cmp"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Cause is why an applier does not apply. The zero value is none.
type Cause struct {
	Kind CauseKind
	// Detail is the Ready reason, the release's status, the controller or the time, for the kinds whose words have one.
	Detail string
	// Objects are the dependencies that it waits for, or the object that it fails on. A circle starts with the applier itself.
	Objects []snapshot.Ref
}

// CauseKind is one reason for not applying.
type CauseKind uint8

// The kinds, in groups: meant, not watched, waiting, and failing.
const (
	Suspended CauseKind = iota + 1
	NoTimer

	NoShard
	ControllerOff
	Idle

	Waits
	WaitsInCircle
	WaitsForMissing
	WaitsForFailing
	WaitsForSuspended

	FailsBeforeApply
	FailsDryRun
	FailsDuringApply
	FailsDriftCheck
	RolledBack
	NoRetryLeft
	NotDeployed
	RetriesBeforeApply
	RollsBackForEver
	Retries
	RetriesOnObject
)

// causeWords end a sentence that begins with the applier. They take the cause's detail or objects.
var causeWords = [...]string{
	Suspended:          "is suspended",
	NoTimer:            "has an interval of 0s, so it never reconciles on a timer",
	NoShard:            "is not watched: no %s takes its labels and namespace",
	ControllerOff:      "is not watched: %s is scaled to zero",
	Idle:               "last ran at %s, several intervals ago, so no controller seems to watch it",
	Waits:              "waits for %s",
	WaitsInCircle:      "waits in a circle: it depends on %s",
	WaitsForMissing:    "waits for %s, which does not exist",
	WaitsForFailing:    "waits for %s, which is not ready",
	WaitsForSuspended:  "waits for %s, which is suspended",
	FailsBeforeApply:   "fails before it applies (%s)",
	FailsDryRun:        "fails on the dry run of %s",
	FailsDuringApply:   "fails during its apply (%s)",
	FailsDriftCheck:    "cannot check %s for drift, because its dry run fails",
	RolledBack:         "failed to upgrade, was rolled back, and has given up",
	NoRetryLeft:        "has failed (%s), and has no retry left",
	NotDeployed:        "has a release that is %s",
	RetriesBeforeApply: "tries again and again, but fails before it applies: its chart does not render, or a hook fails",
	RollsBackForEver:   "fails to upgrade, and is rolled back again and again",
	Retries:            "tries again and again, and fails",
	RetriesOnObject:    "tries again and again, and fails on %s",
}

// IsUnwatched reports whether no controller reconciles the applier.
func (c Cause) IsUnwatched() bool { return c.Kind >= NoShard && c.Kind <= Idle }

// IsWait reports whether the applier waits for a dependency.
func (c Cause) IsWait() bool { return c.Kind >= Waits && c.Kind <= WaitsForSuspended }

// Names returns the names of the cause's objects.
func (c Cause) Names() (names []string) {
	for _, ref := range c.Objects {
		names = append(names, ref.String())
	}
	return names
}

// String ends a sentence that begins with the applier.
func (c Cause) String() string {
	detail := cmp.Or(c.Detail, strings.Join(c.Names(), " or "))
	switch {
	case c.Kind == Waits && detail == "":
		detail = "a dependency"
	case c.Kind == WaitsInCircle && len(c.Objects) == 1:
		detail = "itself"
	case c.Kind == WaitsInCircle:
		detail = strings.Join(append(c.Names()[1:], "it"), ", which depends on ")
	}
	return strings.Replace(causeWords[c.Kind], "%s", detail, 1)
}

// ending says what ends it, in words that follow the applier.
func (c Cause) ending() string {
	switch {
	case c.Kind == Suspended:
		return "is resumed"
	case c.Kind == NoTimer:
		return "is changed or asked to reconcile"
	case c.IsUnwatched():
		return "is watched by a controller again"
	case c.IsWait():
		return "has its dependencies ready"
	}
	return "is repaired"
}
