// Package chart renders a HelmRelease as helm-controller does, with Helm's own engine. It reaches no cluster, network or other file.
// Helm's warnings quote values, and go to the standard logger, which the program must silence.
package chart

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// Chart is a chart with its subcharts. It never changes, so any number of goroutines may render it.
type Chart struct {
	helm *helmchart.Chart
}

// FromArchive loads a packed chart. Its error is a *Failure.
func FromArchive(packed io.Reader) (*Chart, error) {
	files, err := archive.LoadArchiveFiles(packed)
	switch {
	case err != nil && strings.Contains(err.Error(), "larger than the maximum"):
		return nil, &Failure{Cause: ChartTooLarge}
	case err != nil:
		return nil, &Failure{Cause: Damaged, Detail: "it is not a packed chart"}
	}
	return fromFiles(files)
}

func fromFiles(files []*archive.BufferedFile) (*Chart, error) {
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, loadFailure(err)
	}
	for each := range withSubcharts(loaded) {
		each.Raw = nil
		for _, template := range each.Templates {
			template.Data = addCheckpoints(template.Data)
		}
	}
	return &Chart{loaded}, nil
}

// Name is the one in Chart.yaml.
func (c *Chart) Name() string { return c.helm.Name() }

// Version is the one that templates see.
func (c *Chart) Version() string { return c.helm.Metadata.Version }

// Defaults returns a copy of the chart's own values, with those of each subchart under its name.
func (c *Chart) Defaults() map[string]any {
	defaults, _ := util.MergeValues(c.helm, nil) // With no other values nothing can clash.
	return defaults
}

// WithVersion returns the chart under another version.
func (c *Chart) WithVersion(version string) *Chart {
	changed := clone(c.helm)
	changed.Metadata.Version = version
	return &Chart{changed}
}

// WithBuildMetadata returns the chart with what Flux puts after the + of its version: a revision, a digest or a generation.
func (c *Chart) WithBuildMetadata(metadata string) *Chart {
	version, _, _ := strings.Cut(c.Version(), "+")
	return c.WithVersion(version + "+" + metadata)
}

// clone copies all that Helm changes as it enables, renames and imports from subcharts.
func clone(original *helmchart.Chart) *helmchart.Chart {
	copied, metadata := *original, *original.Metadata
	copied.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	copied.SetDependencies()
	for _, subchart := range original.Dependencies() {
		copied.AddDependency(clone(subchart))
	}
	return &copied
}

func withSubcharts(root *helmchart.Chart) func(yield func(*helmchart.Chart) bool) {
	return func(yield func(*helmchart.Chart) bool) {
		for queue := []*helmchart.Chart{root}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].Dependencies()...)
		}
	}
}

// mentions reports whether a template holds the text.
func (c *Chart) mentions(text string) bool {
	for each := range withSubcharts(c.helm) {
		if slices.ContainsFunc(each.Templates, func(file *common.File) bool { return bytes.Contains(file.Data, []byte(text)) }) {
			return true
		}
	}
	return false
}
