// Package helmrelease reads the Secrets in which Helm stores a release.
package helmrelease

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Stored is one release as its Secret holds it.
type Stored struct {
	ID
	Version int
	// status is Helm's word for it, and written when that was set.
	status  string
	written snapshot.Time
	// byController is set if helm-controller has written the Secret, and byOthers if only others have.
	byController, byOthers bool
	// packed is nil if the Secret's data is not base64 twice over.
	packed []byte
}

// ID names a release in a cluster, by the namespace that stores it.
type ID struct{ Namespace, Name string }

// IDOf returns the ID of a HelmRelease's release. Its Name is empty if there has been none.
func IDOf(release *snapshot.Object) ID {
	helm := release.Detail.Applier.Helm
	return ID{helm.StorageNamespace, helm.Release}
}

// NewStored takes a Secret with its data.release, which Helm and Kubernetes have each encoded.
func NewStored(secret *snapshot.Object, data []byte) *Stored {
	name := strings.TrimPrefix(secret.Name, "sh.helm.release.v1.")
	at := max(strings.LastIndex(name, ".v"), 0)
	s := &Stored{ID: ID{secret.Namespace, name[:at]}, status: secret.Labels.Get("status"), written: secret.Created}
	s.byController = slices.ContainsFunc(secret.Entries, func(e snapshot.Entry) bool { return e.Manager == snapshot.HelmRelease.Manager })
	s.byOthers = !s.byController && len(secret.Entries) > 0
	if s.isUninstalled() {
		s.written = secret.Newest(math.MaxInt64)
	}
	s.Version, _ = strconv.Atoi(strings.TrimPrefix(name[at:], ".v")) // No HelmRelease asks for version 0.
	if once, err := base64.StdEncoding.AppendDecode(nil, data); err == nil {
		if twice, err := base64.StdEncoding.AppendDecode(nil, once); err == nil {
			s.packed = twice
		}
	}
	return s
}

func (s *Stored) isUninstalled() bool { return s.status == "uninstalled" || s.status == "uninstalling" }

// Store holds the newest few versions of each release, and the newest that the controller made. The zero value is empty.
type Store map[ID][]*Stored

// versionsKept allows for an upgrade and a rollback by hand after the controller's own release.
const versionsKept = 4

// Add keeps a release, unless there are enough newer versions of it.
func (s *Store) Add(release *Stored) {
	if *s == nil {
		*s = Store{}
		schema.Preload()
	}
	versions := append((*s)[release.ID], release)
	slices.SortFunc(versions, func(a, b *Stored) int { return b.Version - a.Version })
	versions = slices.CompactFunc(versions, func(a, b *Stored) bool { return a.Version == b.Version })
	if len(versions) > versionsKept {
		dropped := versionsKept
		if slices.IndexFunc(versions, func(v *Stored) bool { return v.byController }) == dropped {
			dropped--
		}
		versions = slices.Delete(versions, dropped, dropped+1)
	}
	(*s)[release.ID] = versions
}

// Current returns the version that the HelmRelease last made, or nil.
func (s Store) Current(release *snapshot.Object) *Stored {
	for _, stored := range s[IDOf(release)] {
		if stored.Version == release.Detail.Applier.Helm.Version {
			return stored
		}
	}
	return nil
}
