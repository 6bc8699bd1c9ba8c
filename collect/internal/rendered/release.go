// Package rendered tells what a HelmRelease or a ResourceSet has declared by rendering it again, and how far that can be trusted.
package rendered

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/opencontainers/go-digest"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// release is a HelmRelease with the inputs of its latest release.
type release struct {
	object       *snapshot.Object
	home, target *snapshot.Context
	*helmv2.HelmRelease
	latest *helmv2.Snapshot
	values chart.Values
	trust  trust
}

// trust is how far a rendering is evidence.
type trust int

const (
	// declaredFields is for a rendering that may differ anywhere. An object that agrees with Helm's entry shows which fields are declared.
	declaredFields trust = iota
	// declaredValues adds the values of those fields.
	declaredValues
	// everything adds that a field which no one owns has been removed.
	everything
)

func (r *release) trustAtMost(most trust) { r.trust = min(r.trust, most) }

// newRelease returns nil if the HelmRelease's spec and status are not at hand.
func newRelease(object *snapshot.Object, home, target *snapshot.Context) *release {
	r := &release{object: object, home: home, target: target, HelmRelease: &helmv2.HelmRelease{}, trust: everything}
	if utiljson.Unmarshal(object.Detail.Content, r.HelmRelease) != nil || len(r.Status.History) == 0 || r.Status.History[0] == nil {
		return nil
	}
	r.Name, r.Namespace, r.latest = object.Name, object.Namespace, r.Status.History[0]
	r.Spec.ReleaseName, r.Spec.TargetNamespace = r.latest.Name, r.latest.Namespace
	return r
}

var (
	errOtherValues    = errors.New("its values are not those of its last release")
	errOtherRenderers = errors.New("its post-renderers or its commonMetadata are not those of its last release")
)

// confirm holds the values and the post-renderers to the digests in the status.
func (r *release) confirm() (err error) {
	if r.values, err = chart.ValuesOf(r.HelmRelease, r.findValues); err != nil {
		return err
	}
	switch {
	case r.values.Match(r.latest.ConfigDigest):
		r.values.Partial = false // What was not at hand added nothing.
	case r.values.AreKnown() || r.Status.LastAttemptedConfigDigest != r.latest.ConfigDigest || r.object.Detail.Applier.SpecChanged:
		return errOtherValues
	case r.values.Partial:
		r.trustAtMost(declaredFields)
	default:
		r.trustAtMost(declaredValues)
	}
	return cmp.Or(
		r.confirmDigest(r.Status.ObservedPostRenderersDigest, r.Spec.PostRenderers, r.Spec.PostRenderers != nil),
		r.confirmDigest(r.Status.ObservedCommonMetadataDigest, r.Spec.CommonMetadata, r.Spec.CommonMetadata != nil),
	)
}

func (r *release) confirmDigest(observed string, spec any, isSet bool) error {
	text, _ := json.Marshal(spec) // It was decoded from JSON.
	switch {
	case observed == "" && isSet:
		r.trustAtMost(declaredFields) // An older controller records none, and any records it only on success.
	case observed != "" && observed != digest.FromBytes(append(text, '\n')).String():
		return errOtherRenderers
	}
	return nil
}

// findValues never gives a Secret's data, even if a dump holds it.
func (r *release) findValues(kind, name string) (map[string]string, chart.Presence) {
	var content struct {
		Data map[string]string `json:"data"`
	}
	object := r.home.Find(snapshot.Ref{GroupKind: snapshot.GroupKind{Kind: kind}, Namespace: r.Namespace, Name: name})
	if object == nil || object.IsSecret() || utiljson.Unmarshal(object.Details().Content, &content) != nil {
		return nil, chart.NotAtHand
	}
	return content.Data, chart.Present
}

// chartSource returns the HelmChart, OCIRepository or ExternalArtifact that serves the chart, or nil.
func (r *release) chartSource() *snapshot.Object {
	ref := snapshot.Ref{GroupKind: snapshot.GroupKind{Group: snapshot.SourceGroup, Kind: sourcev1.HelmChartKind}}
	if own := r.Spec.ChartRef; own != nil {
		ref.Kind, ref.Namespace, ref.Name = own.Kind, cmp.Or(own.Namespace, r.Namespace), own.Name
	} else {
		ref.Namespace, ref.Name = r.Status.GetHelmChart()
	}
	return r.home.Find(ref)
}

// helmChart returns the HelmChart as it was read, or else as the HelmRelease describes it. Its spec is empty for another kind of source.
func (r *release) helmChart() *sourcev1.HelmChart {
	found, source := &sourcev1.HelmChart{}, r.chartSource()
	if source != nil && source.Kind == sourcev1.HelmChartKind && utiljson.Unmarshal(source.Details().Content, found) == nil {
		found.Namespace = source.Namespace
	} else if r.Spec.Chart != nil {
		spec := r.Spec.Chart.Spec
		found.Namespace = r.Spec.Chart.GetNamespace(r.Namespace)
		found.Spec.Chart, found.Spec.SourceRef.Kind, found.Spec.SourceRef.Name = spec.Chart, spec.SourceRef.Kind, spec.SourceRef.Name
		found.Spec.ValuesFiles, found.Spec.IgnoreMissingValuesFiles = spec.ValuesFiles, spec.IgnoreMissingValuesFiles
	}
	return found
}

// isOf reports whether an artifact's revision is that of the latest release's chart.
func (r *release) isOf(source *snapshot.Object) bool {
	switch revision := source.Detail.Artifact.Revision; {
	case source.Kind == sourcev1.HelmChartKind:
		return revision == r.latest.ChartVersion
	case r.latest.OCIDigest != "":
		return strings.HasSuffix(revision, r.latest.OCIDigest)
	}
	return true // The chart's own version will tell.
}

// asReleased returns the chart under the version that Flux gave it, if it is the latest release's.
func (r *release) asReleased(loaded *chart.Chart) (*chart.Chart, error) {
	version, _, _ := strings.Cut(loaded.Version(), "+")
	released, _, _ := strings.Cut(r.latest.ChartVersion, "+")
	if loaded.Name() != r.latest.ChartName || strings.TrimPrefix(version, "v") != strings.TrimPrefix(released, "v") {
		return nil, r.otherChart()
	}
	return loaded.WithVersion(r.latest.ChartVersion), nil
}

func (r *release) otherChart() error {
	return errors.New("the chart at hand is not that of its last release, " + r.latest.ChartName + " " + r.latest.ChartVersion)
}
