package decode

import (
	"slices"
	"strconv"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// release is what a HelmRelease's status says of its latest release.
type release struct {
	seen                         bool
	action, status, chartVersion string
	name, storageNamespace       string
	version                      int
	deployed                     snapshot.Time
}

// readStatus reads the status of any applier. Statuses are most of what is read of a cluster, and the cursor is quickest.
func (d *Decoder) readStatus(p *parts, item *Item, applier *snapshot.Applier) (latest release, err error) {
	err = d.eachMemberOf("status", p.status, func(name []byte) (err error) {
		switch string(name) {
		case "conditions":
			var all conditions
			all, err = d.readConditions()
			applier.Ready, applier.Reason, applier.Failure = d.share(all.ready.status), d.share(all.ready.reason), all.failure()
			if observed, _ := strconv.Atoi(string(all.ready.generation)); observed > 0 && item.Object.Is(snapshot.Suspended) {
				applier.SpecChanged = p.generation > observed+1 // One change is the suspension.
			}
		case "storageNamespace":
			latest.storageNamespace, err = d.sharedString()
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
	var first, last, duration, result, digest, status, chartVersion, name, version, deployed []byte
	err := d.pick(
		member{"firstReconciled", &first}, member{"lastReconciled", &last}, member{"lastReconciledDuration", &duration},
		member{"lastReconciledStatus", &result}, member{"digest", &digest}, member{"status", &status}, member{"chartVersion", &chartVersion},
		member{"name", &name}, member{"version", &version}, member{"lastDeployed", &deployed},
	)
	if !latest.seen {
		latest.seen = true
		latest.status = d.share(status)
		latest.chartVersion = d.share(chartVersion)
		if name != nil {
			latest.name = d.share(name)
			latest.version, _ = strconv.Atoi(string(version)) // Without these, no stored release is found.
			latest.deployed, _ = parseTime(deployed)
		}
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
