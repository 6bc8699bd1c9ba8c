package snapshot

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// UnknownValue stands in for a value that is not at hand. It is valid as a name, a key and a label value.
const UnknownValue = "fluxaudit-unknown"

// Build is what an applier declares: a Kustomization's built source, or a HelmRelease's stored release.
type Build struct {
	// Revision is the commit or artifact that was built, where known.
	Revision string `json:"revision,omitempty"`
	// Uncommitted names the checkout's files that differ from that commit, and whose changes were not used.
	Uncommitted []string `json:"uncommitted,omitempty"`
	// Digest is that of the built manifests, as status.history records it.
	Digest string `json:"digest,omitempty"`
	// Superseded is set if someone has made a newer Helm release by hand.
	Superseded bool `json:"superseded,omitzero"`
	// Rendered is set if this is a HelmRelease's chart or a ResourceSet's templates, rendered for an audit. Its failure is no gap.
	Rendered bool `json:"rendered,omitzero"`
	// Inputs is a digest of all that the rendering depends on, by which a later run knows that it still holds.
	Inputs string `json:"inputs,omitempty"`
	// Failure is why there are no manifests.
	Failure string `json:"failure,omitempty"`
	// Unresolved names the variables whose values were not known.
	Unresolved []string `json:"unresolved,omitempty"`
	// Unnamed counts manifests left out because their name or namespace holds such a variable.
	Unnamed int `json:"unnamed,omitzero"`
	// Unset are those that are known to have no value, and Encrypted those that a Secret in the source gives one.
	Unset     []Unset  `json:"-"`
	Encrypted []string `json:"-"`
	// Lacks says what was left out of the build, so that an object which it does not hold may still be declared.
	Lacks []string `json:"lacks,omitempty"`
	// Gaps are the same, with the input that would close each.
	Gaps []Gap `json:"-"`
	// Inexact is set if the manifests cannot be the very ones that Flux builds, so that Digest proves no difference.
	Inexact bool `json:"-"`
	// Manifests is ordered by Ref.Compare.
	Manifests []Manifest `json:"manifests,omitempty"`
}

// Gap is something that a build went without.
type Gap struct {
	Reason string
	// Needs is empty if no input closes it.
	Needs inputs.Input
}

// Named words the gap, with what a program calls the input.
func (g Gap) Named(name func(inputs.Input) string) string {
	if g.Needs == "" {
		return g.Reason
	}
	return g.Reason + "; give " + name(g.Needs)
}

func (g Gap) Error() string { return g.Named(func(input inputs.Input) string { return string(input) }) }

// AddGaps records what the build went without.
func (b *Build) AddGaps(gaps ...Gap) {
	for _, gap := range gaps {
		b.Gaps, b.Lacks = append(b.Gaps, gap), append(b.Lacks, gap.Error())
	}
}

// Manifest is one object as its source declares it, after normalisation.
type Manifest struct {
	Ref
	Metadata
	Version string    `json:"version"`
	File    string    `json:"file,omitempty"`
	Fields  *FieldSet `json:"fields"`
	// Empty lists the declared fields that are an empty map or list, or that the API server does not store.
	Empty []Path `json:"empty,omitempty"`
	// Uncertain lists the fields at or under which an unresolved variable decides what is declared.
	Uncertain []Path `json:"uncertain,omitempty"`
	// Order lists the items of keyed lists with more than one item, as the manifest orders them.
	Order   []Path    `json:"order,omitempty"`
	Dropped []Dropped `json:"dropped,omitempty"`
	// Values is ordered by the text of its fields.
	Values []Value `json:"values,omitempty"`
	// Plain are a source's images and replicas, which show when it has taken up a manual change.
	Plain []Value `json:"plain,omitempty"`
	// Suspend is the declared spec.suspend.
	Suspend bool `json:"suspend,omitzero"`
	// OneReplica is set when spec.replicas is declared with its default value.
	OneReplica bool `json:"oneReplica,omitzero"`
	// Scales is the workload of an autoscaler.
	Scales *Ref `json:"scales,omitzero"`
	// HasSecretLabel is set if a label of the live object is a string that the same release puts in a Secret.
	HasSecretLabel bool `json:"-"`
	// Change is set in a Proposal.
	Change *ManifestChange `json:"-"`
}

// Dropped is a manifest's field that its kind's Go type lacks.
type Dropped struct {
	Field string `json:"field"`
	// Likely is the field that was probably meant.
	Likely string `json:"likely,omitempty"`
}

// Templates is what rendering a ResourceSet showed.
type Templates struct {
	// Disabled lists the objects that are marked reconcile: disabled, and so left out of the set.
	Disabled []Ref `json:"disabled,omitempty"`
	// Failure is why some templates could not be rendered.
	Failure string `json:"failure,omitempty"`
}

// Value is how a field's live value compares with its manifest. Only fields that the applier does not own alone have one.
type Value struct {
	Field Path       `json:"field"`
	Is    Comparison `json:"is"`
	// Declared and Live are empty if the value is absent, or may not be shown.
	Declared string `json:"declared,omitempty"`
	Live     string `json:"live,omitempty"`
	// OnRequest marks values that a report shows only if it is asked to.
	OnRequest bool `json:"onRequest,omitzero"`
}

// Comparison is the outcome of comparing two values as the API server would store them.
type Comparison string

// The outcomes.
const (
	Same       Comparison = "same"
	Different  Comparison = "different"
	Removed    Comparison = "removed"
	Undeclared Comparison = "undeclared"
)

// ValueOf returns the comparison of a field, or nil if there is none.
func (m *Manifest) ValueOf(field Path) *Value {
	if m == nil {
		return nil
	}
	if i := slices.IndexFunc(m.Values, func(v Value) bool { return v.Field == field }); i >= 0 {
		return &m.Values[i]
	}
	return nil
}
