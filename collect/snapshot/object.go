package snapshot

import (
	"strings"
	"time"
)

// Object is the part of a Kubernetes object that the rules read.
// Its Type, Labels, Annotations and entries' contents are shared with other objects: never change them.
type Object struct {
	*Type
	Namespace, Name string
	Created         Time
	Labels          Pairs
	// Annotations hold their values only where a rule reads them; the others hold a Digest.
	Annotations Pairs
	Entries     []Entry
	// Detail is nil for most objects.
	Detail *Detail
	Flags  Flags
}

// Ref returns the object's identity.
func (o *Object) Ref() Ref { return Ref{o.GroupKind, o.Namespace, o.Name} }

// Is reports whether the flag is set.
func (o *Object) Is(flag Flags) bool { return o.Flags&flag != 0 }

// Flags are yes-or-no facts about an object.
type Flags uint16

// The flags, whose values are part of the file format.
const (
	// Suspended is spec.suspend on a Flux object.
	Suspended Flags = 1 << iota
	Deleting
	// Recent marks an object that was written after its cluster's appliers were read.
	Recent
	// Damaged marks an object with a managedFields entry that could not be read.
	Damaged
	// Carried marks an object of a baseline that comes from an earlier run, because the last one could not read it.
	Carried
	// Owned marks an object with an owner reference.
	Owned
	// ScaledToZero and RunsUnowned mark a workload whose spec.replicas has no owner, and is known to be 0 or not to be.
	ScaledToZero
	RunsUnowned
	// MayHoldSecrets marks an object whose labels are stored as digests, because a Secret or SOPS may have filled them in. It is never stored.
	MayHoldSecrets Flags = 1 << 15
)

// Time is seconds since the Unix epoch, as precise as managedFields. Zero means absent.
type Time int64

// UTC converts the time; an absent one becomes the zero time.Time.
func (t Time) UTC() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(int64(t), 0).UTC()
}

// Operation is how an entry's fields were written.
type Operation string

// The operations that the API server records.
const (
	Apply  Operation = "Apply"
	Update Operation = "Update"
)

// Writer is what tells one managedFields entry of an object from another.
type Writer struct {
	Manager     string    `json:"manager"`
	Operation   Operation `json:"operation"`
	Subresource string    `json:"subresource,omitempty"`
	APIVersion  string    `json:"apiVersion,omitempty"`
}

// Entry is one item of metadata.managedFields.
type Entry struct {
	*Writer
	Time   Time
	Fields *FieldSet
}

// Detail holds what is kept beyond metadata, for the few kinds that need it.
type Detail struct {
	Applier    *Applier    `json:"applier,omitzero"`
	Controller *Controller `json:"controller,omitzero"`
	Artifact   *Artifact   `json:"artifact,omitzero"`
	Source     *SourceSpec `json:"source,omitzero"`
	Fetch      *Fetch      `json:"fetch,omitzero"`
	// Scales is the workload of an autoscaler, and ScalesToZero is set by its minReplicas: 0.
	Scales       *Ref `json:"scales,omitzero"`
	ScalesToZero bool `json:"scalesToZero,omitzero"`
	// Role is what a RoleBinding or ClusterRoleBinding gives, such as "ClusterRole view".
	Role string `json:"role,omitempty"`
	// OperatorVersion comes from a FluxReport.
	OperatorVersion string `json:"operatorVersion,omitempty"`
	// ProviderStatus is the status of a ResourceSetInputProvider. It is never stored.
	ProviderStatus []byte `json:"-"`
	// UID is a Kustomization's. It is never stored, so it can salt a digest that is.
	UID string `json:"-"`
	// Content is the object as JSON, from when it is read until its values are compared. It is never stored.
	Content []byte `json:"-"`
	// LastApplied is the fields that kubectl's last-applied annotation lists.
	LastApplied  *FieldSet     `json:"lastApplied,omitzero"`
	Attributions []Attribution `json:"attributions,omitempty"`
}

// Details returns a copy of the object's Detail, which is empty if it has none.
func (o *Object) Details() Detail {
	if o.Detail == nil {
		return Detail{}
	}
	return *o.Detail
}

// Controller is the Deployment of one of Flux's appliers, or of a controller of sources.
type Controller struct {
	Name             string   `json:"name"`
	Version          string   `json:"version,omitempty"`
	OverrideManagers []string `json:"overrideManagers,omitempty"`
	WatchSelector    string   `json:"watchSelector,omitempty"`
	OwnNamespaceOnly bool     `json:"ownNamespaceOnly,omitzero"`
	ScaledToZero     bool     `json:"scaledToZero,omitzero"`
	Unavailable      bool     `json:"unavailable,omitzero"`
	UnavailableSince Time     `json:"unavailableSince,omitzero"`
	// FeatureGates are those that an argument turns on.
	FeatureGates []string `json:"featureGates,omitempty"`
	// DisabledGates are those that an argument turns off.
	DisabledGates []string `json:"disabledGates,omitempty"`
	// EarlyKinds are those of --custom-apply-stage-kinds, without their groups.
	EarlyKinds []string `json:"earlyKinds,omitempty"`
}

// Fetch is how a Flux source's fetching stands.
type Fetch struct {
	// NotReady is the reason of a Ready condition that is not true, and Since when the failure began at the latest.
	NotReady string `json:"notReady,omitempty"`
	Since    Time   `json:"since,omitzero"`
	// Unobserved is set if no controller has looked at the present spec.
	Unobserved bool `json:"unobserved,omitzero"`
	// From is a HelmChart's source, and Version that of the chart that it has fetched.
	From    *Ref   `json:"from,omitzero"`
	Version string `json:"version,omitempty"`
}

// Artifact is what a Flux source last fetched.
type Artifact struct {
	Path     string `json:"path"`
	Revision string `json:"revision"`
	Digest   string `json:"digest"`
	// URL is never stored.
	URL string `json:"-"`
	// Ignore is the source's spec.ignore, which replaces the default exclusions.
	Ignore *string `json:"ignore,omitzero"`
}

// Newest returns the latest time on the object that is not after the limit.
func (o *Object) Newest(limit Time) (newest Time) {
	see := func(t Time) {
		if t <= limit {
			newest = max(newest, t)
		}
	}
	see(o.Created)
	for _, entry := range o.Entries {
		see(entry.Time)
	}
	if o.Detail != nil && o.Detail.Applier != nil {
		for _, run := range o.Detail.Applier.History {
			see(run.Ended)
		}
	}
	return newest
}

// IsHelmStorage reports whether the object is a Secret in which Helm stores a release.
func (o *Object) IsHelmStorage() bool {
	return o.IsSecret() && strings.HasPrefix(o.Name, "sh.helm.release.v1.")
}
