package decode

import (
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// condition is an item of status.conditions.
type condition struct{ status, reason string }

// readCondition returns the first condition of the wanted type.
func (d *Decoder) readCondition(wanted string) (found condition, err error) {
	err = d.eachItem(func() error {
		var kind, status, reason []byte
		err := d.pick(member{"type", &kind}, member{"status", &status}, member{"reason", &reason})
		if string(kind) == wanted && found == (condition{}) {
			found = condition{d.share(status), d.share(reason)}
		}
		return err
	})
	return found, err
}

// release is what a HelmRelease's status says of its latest release.
type release struct {
	seen                         bool
	action, status, chartVersion string
}

// readStatus reads the status of any applier. Statuses are most of what is read of a cluster, and the cursor is quickest.
func (d *Decoder) readStatus(text []byte, item *Item, applier *snapshot.Applier) (latest release, err error) {
	err = d.eachMemberOf("status", text, func(name []byte) (err error) {
		switch string(name) {
		case "conditions":
			var ready condition
			ready, err = d.readCondition("Ready")
			applier.Ready, applier.Reason = ready.status, ready.reason
		case "lastAppliedRevision":
			applier.Revision, err = d.sharedString()
		case "lastAttemptedRevision":
			applier.AttemptedRevision, err = d.sharedString()
		case "lastAttemptedReleaseAction":
			latest.action, err = d.sharedString()
		case "inventory":
			applier.Inventory, err = d.readInventory()
		case "history":
			err = d.eachItem(func() error { return d.readRun(applier, &latest) })
		default:
			err = d.skip()
		}
		return err
	})
	for _, run := range applier.History {
		item.Newest = max(item.Newest, run.Ended)
	}
	return latest, err
}

// readInventory returns nil only for null, since an empty inventory proves something.
func (d *Decoder) readInventory() ([]string, error) {
	if d.peek() == 'n' {
		return nil, d.skip()
	}
	d.ids = d.ids[:0]
	err := d.eachMember(func(name []byte) error {
		if string(name) != "entries" {
			return d.skip()
		}
		return d.eachItem(func() error {
			var id []byte
			err := d.pick(member{"id", &id})
			d.ids = append(d.ids, string(id))
			return err
		})
	})
	return slices.Clip(append([]string{}, d.ids...)), err
}

// readRun reads an item of status.history: a reconciliation or, for a HelmRelease, a release.
func (d *Decoder) readRun(applier *snapshot.Applier, latest *release) error {
	var first, last, duration, result, digest, status, chartVersion []byte
	err := d.pick(
		member{"firstReconciled", &first}, member{"lastReconciled", &last}, member{"lastReconciledDuration", &duration},
		member{"lastReconciledStatus", &result}, member{"digest", &digest}, member{"status", &status}, member{"chartVersion", &chartVersion},
	)
	if !latest.seen {
		latest.seen = true
		latest.status = d.share(status)
		latest.chartVersion = d.share(chartVersion)
	}
	ended, _ := parseTime(last) // A run without both its times proves nothing, and is left out.
	if ended == 0 {
		return err
	}
	if took, durationErr := time.ParseDuration(string(duration)); durationErr == nil {
		run := snapshot.Reconciliation{Ended: ended, Status: d.share(result), Digest: string(digest)}
		run.First, _ = parseTime(first)
		// The last whole second before the start keeps "began after the edit" on the safe side.
		run.Began = snapshot.Time(ended.UTC().Add(-took - 1).Unix())
		applier.History = append(applier.History, run)
	}
	return err
}
