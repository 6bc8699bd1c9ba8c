package snapshot

// Proposal is what a change to the sources would have one context's appliers declare. It is never stored.
type Proposal struct {
	Context string
	Against ComparedWith
	// Appliers are the Kustomizations and ResourceSets, each after the one that defines it.
	Appliers []*Proposed
	// Releases are the HelmReleases whose charts the change reaches.
	Releases []*ProposedRelease
	// Only, if set, is the one applier that was asked about. Those that it defines are part of the preview.
	Only *Ref
	// BaseGaps are what the base lacked of the appliers that the change reaches, and the change does not.
	BaseGaps []ApplierGap
}

// ApplierGap is a gap of one applier.
type ApplierGap struct {
	Applier Ref
	Gap     Gap
}

// Preview is a proposal with the snapshot that holds its context.
type Preview struct {
	Snapshot *Snapshot
	*Proposal
}

// ProposedRelease is a HelmRelease's chart, rendered before and after a change.
type ProposedRelease struct {
	Ref
	// Was and Is are nil for a side that does not exist, or that was not rendered. Unbuilt says why one that is needed was not.
	Was, Is *Build
	Unbuilt *Gap
	// LacksValues is set if a whole file of values was not at hand.
	LacksValues bool
	// IsRenamed is set if the chart gets another name, which uninstalls the release first.
	IsRenamed bool
	// IgnoredValues are the keys that are new, or that the old chart may have known, and that the new chart does not use.
	IgnoredValues []string
}

// ComparedWith is what a proposal is compared with.
type ComparedWith string

// What a proposal can be compared with.
const (
	TheCluster ComparedWith = "the cluster"
	// ABase is another checkout, and the context is made from its manifests.
	ABase   ComparedWith = "the base"
	Nothing ComparedWith = "nothing"
)

// Proposed is an applier with its new spec, its live status and its new Build.
type Proposed struct {
	*Object
	// Parent is the applier whose build defines it. It is nil for one that keeps its live spec.
	Parent *Proposed
	// Unbuilt is why it has no Build, or nil.
	Unbuilt *Gap
	// Was is its build in the base, if there is one.
	Was *Build
	// IsUntouched is set if all that its build depends on is the same in the base.
	IsUntouched bool
}

// ManifestChange is how a proposed manifest differs from what is there. It is never stored.
type ManifestChange struct {
	// Fingerprint is equal for equal manifests.
	Fingerprint [32]byte
	// Compared is set if the values of the object that is there were at hand.
	Compared bool
	// Differences are those in fields whose change starts a Helm upgrade.
	Differences []Value
	Refusals    []Refusal
	// Changed are the declared fields that get another value. Declared is the new one, and Live the old.
	Changed []Value
	// References are what an applier cannot run without.
	References []Ref
	// IsUnsure is set for a chart's object that depends as a whole on something that is not at hand.
	IsUnsure bool
	// Null are the fields that it sets to null, and that have no value in the object as far as is known.
	Null []Path
	// Unset are the variables in it that have no value.
	Unset []Unset
	// Object is the manifest as the cluster would hold it, if it is one of Flux's or a controller.
	Object *Object
	// Defines is the kind of a CRD, with the versions that it serves.
	Defines *Kind
	// ChartVersion is that of a HelmRelease's chart, if the checkout holds the chart.
	ChartVersion string
}

// Unsure is the outcome of comparing a value that holds an unresolved variable.
const Unsure Comparison = "unsure"

// Unset is a variable that has no value and no default, and the file and the field that use it.
type Unset struct {
	Name, File string
	Field      Path
	// IsApplied is set if the object already has what the field becomes without it.
	IsApplied bool
}

// Refusal is one reason for which the API server may refuse a manifest.
type Refusal struct {
	Cause RefusalCause
	Field Path
	// Detail depends on the cause.
	Detail string
	// Dropped are the parts of the field that the manifest lacks. They leave the object only if no one else owns them.
	Dropped []Path
}

// RefusalCause is the kind of a Refusal.
type RefusalCause uint8

// The causes.
const (
	ImmutableChanges RefusalCause = iota
	ImmutableDropped
	ClaimShrinks
	ClaimNotBound
	// StoredVersionDropped has the version as its Detail.
	StoredVersionDropped
	// RollingUpdateStays is no refusal if the apply removes the field.
	RollingUpdateStays
	// ItemHalved has the managers that keep the item as its Detail.
	ItemHalved
	// InvalidValue has the rule that is broken as its Detail.
	InvalidValue
	// WrongType has what the field takes as its Detail.
	WrongType
	// NoSuchField and NoSuchFluxField have the field that was probably meant as their Detail.
	NoSuchField
	NoSuchFluxField
	NotDecrypted
)

// SourceSpec is what a source's spec says of its files.
type SourceSpec struct {
	// Ignore is spec.ignore.
	Ignore   *string   `json:"ignore,omitzero"`
	Includes []Include `json:"includes,omitempty"`
	// Generates are the artifacts of an ArtifactGenerator.
	Generates []Generated `json:"generates,omitempty"`
	// Address is the host and path of its URL, and Pin its spec.ref. Neither is stored.
	Address string `json:"-"`
	Pin     string `json:"-"`
}

// Include is an item of a GitRepository's spec.include.
type Include struct {
	Repository string `json:"repository"`
	From       string `json:"from,omitempty"`
	To         string `json:"to"`
}

// Generated is an ExternalArtifact that is copied together from other sources.
type Generated struct {
	Name   string `json:"name"`
	Copies []Copy `json:"copies"`
}

// Copy is one step of making a Generated artifact. From is a path or a glob in the source.
type Copy struct {
	Source   Ref      `json:"source"`
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude,omitempty"`
	Strategy string   `json:"strategy,omitempty"`
}
