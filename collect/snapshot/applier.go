package snapshot

import "github.com/go-json-experiment/json/jsontext"

// Applier is the spec and status of a Kustomization, HelmRelease, ResourceSet or FluxInstance.
type Applier struct {
	// Interval, RetryInterval and Timeout are as written in the spec.
	Interval      string `json:"interval,omitempty"`
	RetryInterval string `json:"retryInterval,omitempty"`
	Timeout       string `json:"timeout,omitempty"`
	// Path is a Kustomization's spec.path or a HelmRelease's chart.
	Path   string `json:"path,omitempty"`
	Source *Ref   `json:"source,omitzero"`
	// Remote is set by spec.kubeConfig: the inventory describes another cluster.
	Remote bool `json:"remote,omitzero"`
	Prune  bool `json:"prune,omitzero"`
	// DeletionPolicy and Force are a Kustomization's.
	DeletionPolicy string `json:"deletionPolicy,omitempty"`
	Force          bool   `json:"force,omitzero"`
	// Inputs are the chart source, ConfigMaps and Secrets that a HelmRelease is made from.
	Inputs []Ref `json:"inputs,omitempty"`
	// Decrypts is set by spec.decryption.
	Decrypts bool `json:"decrypts,omitzero"`
	// InputsFrom names a ResourceSet's input providers. An empty name stands for a selector.
	InputsFrom []string `json:"inputsFrom,omitempty"`
	// Waits is set by spec.wait or spec.healthChecks, and HasSteps by a ResourceSet's spec.steps.
	Waits     bool  `json:"waits,omitzero"`
	HasSteps  bool  `json:"hasSteps,omitzero"`
	DependsOn []Ref `json:"dependsOn,omitempty"`
	// Awaits are the dependencies that are of another kind, or have their own test of readiness.
	Awaits []Ref        `json:"awaits,omitempty"`
	Ignore []IgnoreRule `json:"ignore,omitempty"`
	// Common is spec.commonMetadata.
	Common    *Metadata  `json:"common,omitzero"`
	Helm      *Helm      `json:"helm,omitzero"`
	BuildSpec *BuildSpec `json:"recipe,omitzero"`

	// Ready and Reason are the status and reason of the Ready condition.
	Ready             string           `json:"ready,omitempty"`
	Reason            string           `json:"reason,omitempty"`
	Revision          string           `json:"revision,omitempty"`
	AttemptedRevision string           `json:"attemptedRevision,omitempty"`
	History           []Reconciliation `json:"history,omitempty"`
	// SpecChanged is set if the applier is suspended, and its spec has changed in some other way too since it last ran.
	SpecChanged bool `json:"specChanged,omitzero"`
	// Failure is nil while the applier is Ready.
	Failure *Failure `json:"trouble,omitzero"`
	// Inventory is nil if the status has none, which differs from an empty one.
	Inventory []string `json:"inventory,omitzero"`

	Build     *Build     `json:"build,omitzero"`
	Templates *Templates `json:"templates,omitzero"`
	// Places are those of the declared fields that a finding may be about.
	Places []Place `json:"places,omitempty"`
}

// Metadata is labels and annotations, kept as on an Object.
type Metadata struct {
	Labels      Pairs `json:"labels,omitempty"`
	Annotations Pairs `json:"annotations,omitempty"`
}

// Helm holds what only a HelmRelease has.
type Helm struct {
	DriftMode string `json:"driftMode,omitempty"`
	// Force is upgrade.force.
	Force bool `json:"force,omitzero"`
	// RetryEvery is set when a failed release is tried again unprompted.
	RetryEvery string `json:"retryEvery,omitempty"`
	// ReplacesCRDs is set when an upgrade applies the chart's crds folder.
	ReplacesCRDs bool `json:"replacesCRDs,omitzero"`
	// Status is that of the latest release.
	Status string `json:"status,omitempty"`
	// Deployed is when the latest release was made.
	Deployed Time `json:"deployed,omitzero"`
	// Release names the latest release, and the namespace of its Secret.
	Release          string `json:"release,omitempty"`
	Version          int    `json:"version,omitzero"`
	StorageNamespace string `json:"storageNamespace,omitempty"`
	// SkipsCRDs is upgrade.crds: Skip, SkipsHooks upgrade.disableHooks, and ServerSideApply upgrade.serverSideApply.
	SkipsCRDs       bool   `json:"skipsCRDs,omitzero"`
	SkipsHooks      bool   `json:"skipsHooks,omitzero"`
	ServerSideApply string `json:"serverSideApply,omitempty"`
	// InstallSkipsCRDs is install.crds: Skip.
	InstallSkipsCRDs bool `json:"installSkipsCRDs,omitzero"`
	// HasStrategy is set if the spec names a strategy for the last action, and Retries is that action's remediation.retries.
	HasStrategy bool `json:"hasStrategy,omitzero"`
	Retries     int  `json:"retries,omitzero"`
	// Target is the release's storage namespace, namespace and name, as the spec gives them. A change uninstalls the release.
	Target string `json:"target,omitempty"`
	// RenamesInPlace is set if a change of the chart's name does not uninstall the release.
	RenamesInPlace bool `json:"renamesInPlace,omitzero"`
	// FollowsRevision is set if each new revision of the chart's source is an upgrade.
	FollowsRevision bool `json:"followsRevision,omitzero"`
	// SecretValues is set if valuesFrom names a Secret.
	SecretValues bool `json:"secretValues,omitzero"`
	// Storage is nil unless Helm's Secrets were read, and differ from what the controller left.
	Storage *HelmStorage `json:"storage,omitzero"`
}

// HelmStorage is how a release's Secrets differ from what helm-controller left.
type HelmStorage struct {
	// Absent is set if the Secrets that were read hold neither the controller's revision nor a later one.
	Absent bool `json:"absent,omitzero"`
	// ByHand are the revisions that Helm itself has made since, oldest first.
	ByHand []HelmRevision `json:"byHand,omitempty"`
}

// HelmRevision is one line of `helm history`.
type HelmRevision struct {
	Version int        `json:"version"`
	Action  HelmAction `json:"action"`
	Failed  bool       `json:"failed,omitzero"`
	Time    Time       `json:"time,omitzero"`
}

// HelmAction is a command of Helm's.
type HelmAction string

// The commands that change a release.
const (
	HelmInstall   HelmAction = "install"
	HelmUpgrade   HelmAction = "upgrade"
	HelmRollback  HelmAction = "rollback"
	HelmUninstall HelmAction = "uninstall"
)

// IgnoreRule is an item of spec.ignore or spec.driftDetection.ignore.
type IgnoreRule struct {
	Paths  []string `json:"paths"`
	Target Selector `json:"target,omitzero"`
}

// Selector picks the objects of an IgnoreRule.
type Selector struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// Reconciliation is an item of status.history.
type Reconciliation struct {
	// First is when these manifests were first reconciled; Began and Ended bound the latest run.
	First  Time   `json:"first,omitzero"`
	Began  Time   `json:"began"`
	Ended  Time   `json:"ended"`
	Status string `json:"status"`
	Digest string `json:"digest,omitempty"`
}

// BuildSpec is the part of a Kustomization's spec that shapes its build.
type BuildSpec struct {
	// Redacted gives the same fields as the spec does, but holds none of its patches' or variables' values.
	Redacted jsontext.Value `json:"redacted"`
	// Exact is never stored.
	Exact jsontext.Value `json:"-"`
}
