package desired

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fluxaudit/fluxaudit/collect/internal/chart"
	"github.com/fluxaudit/fluxaudit/collect/internal/upstream"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// Charts finds the chart that a HelmRelease names, as source-controller would.
type Charts struct {
	// Manifest returns that of a source, or nil.
	Manifest     func(snapshot.Ref) values.Object
	Files        Fetcher
	Repositories *upstream.Client
}

// Decode reads a manifest into its Go type. Its error is a snapshot.Gap.
func Decode[T any](ref snapshot.Ref, manifest values.Object) (*T, error) {
	typed := new(T)
	if manifest == nil {
		return nil, snapshot.Gap{Reason: "the manifest of " + ref.String() + " is not at hand"}
	} else if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, typed) != nil {
		return nil, snapshot.Gap{Reason: ref.String() + " has a value that is not at hand, or is of the wrong type"}
	}
	return typed, nil
}

func sourceRef(kind, namespace, name string) snapshot.Ref {
	return snapshot.Ref{GroupKind: snapshot.GroupKind{Group: sourcev1.GroupVersion.Group, Kind: kind}, Namespace: namespace, Name: name}
}

// Load takes the given version from a repository, if there is one. Its error is a snapshot.Gap, unless Flux would fail too.
func (c Charts) Load(ctx context.Context, release *helmv2.HelmRelease, version string) (*chart.Chart, error) {
	if template := release.Spec.Chart; template != nil {
		spec := template.Spec
		return c.build(ctx, cmp.Or(spec.SourceRef.Namespace, release.Namespace), sourcev1.HelmChartSpec{
			Chart: spec.Chart, Version: cmp.Or(version, spec.Version), ValuesFiles: spec.ValuesFiles,
			IgnoreMissingValuesFiles: spec.IgnoreMissingValuesFiles,
			SourceRef:                sourcev1.LocalHelmChartSourceReference{Kind: spec.SourceRef.Kind, Name: spec.SourceRef.Name},
		})
	}
	named := cmp.Or(release.Spec.ChartRef, new(helmv2.CrossNamespaceSourceReference))
	switch ref := sourceRef(named.Kind, cmp.Or(named.Namespace, release.Namespace), named.Name); ref.Kind {
	case sourcev1.HelmChartKind:
		own, err := Decode[sourcev1.HelmChart](ref, c.Manifest(ref))
		if err != nil {
			return nil, err
		}
		own.Spec.Version = cmp.Or(version, own.Spec.Version)
		return c.build(ctx, ref.Namespace, own.Spec)
	case sourcev1.OCIRepositoryKind:
		return c.fromOCIRepository(ctx, ref, version)
	default:
		return nil, snapshot.Gap{Reason: "a chart from " + ref.String() + " is not fetched"}
	}
}

func (c Charts) fromOCIRepository(ctx context.Context, ref snapshot.Ref, version string) (*chart.Chart, error) {
	repository, err := Decode[sourcev1.OCIRepository](ref, c.Manifest(ref))
	if err != nil {
		return nil, err
	}
	return c.fetch(ctx, addressInRegistry(repository.Spec, version))
}

func (c Charts) build(ctx context.Context, namespace string, spec sourcev1.HelmChartSpec) (loaded *chart.Chart, err error) {
	var files *chart.Source
	if ref := sourceRef(spec.SourceRef.Kind, namespace, spec.SourceRef.Name); ref.Kind == sourcev1.HelmRepositoryKind {
		loaded, err = c.fromHelmRepository(ctx, ref, spec)
	} else if files, err = c.filesOf(ctx, ref, spec.Chart); err == nil {
		loaded, err = files.Load(spec.Chart)
	}
	if err != nil || len(spec.ValuesFiles) == 0 {
		return loaded, err
	}
	return loaded.WithValuesFiles(files, spec.ValuesFiles, spec.IgnoreMissingValuesFiles)
}

func (c Charts) fromHelmRepository(ctx context.Context, ref snapshot.Ref, spec sourcev1.HelmChartSpec) (*chart.Chart, error) {
	repository, err := Decode[sourcev1.HelmRepository](ref, c.Manifest(ref))
	if err != nil {
		return nil, err
	}
	return c.fetch(ctx, upstream.Address{Repository: repository.Spec.URL, Name: spec.Chart, Version: spec.Version,
		PlainHTTP: repository.Spec.Insecure})
}

func (c Charts) filesOf(ctx context.Context, ref snapshot.Ref, path string) (*chart.Source, error) {
	if strings.Contains(path, snapshot.UnknownValue) {
		return nil, snapshot.Gap{Reason: "its chart's path holds a variable that could not be resolved", Needs: inputs.Variable}
	}
	tree, err := c.Files.Fetch(ctx, ref, "")
	if gap, isGap := gapOf(err); isGap {
		return nil, gap
	} else if err != nil {
		return nil, snapshot.Gap{Reason: err.Error()}
	}
	if gaps := tree.GapsUnder(path); len(gaps) > 0 {
		return nil, gaps[0]
	}
	return &chart.Source{Files: os.DirFS(tree.Dir), Fetch: func(sub chart.Dependency) (*chart.Chart, error) {
		return c.fetch(ctx, upstream.Address{Repository: sub.Repository, Name: sub.Name, Version: sub.Version})
	}}, nil
}

func (c Charts) fetch(ctx context.Context, address upstream.Address) (*chart.Chart, error) {
	if strings.Contains(address.String(), snapshot.UnknownValue) {
		return nil, snapshot.Gap{Reason: "its chart's address holds a variable that could not be resolved", Needs: inputs.Variable}
	}
	packed, err := c.Repositories.Fetch(ctx, address)
	switch {
	case errors.Is(err, upstream.ErrNoSuchChart):
		return nil, fmt.Errorf("%s: %w", address, err)
	case err != nil:
		return nil, snapshot.Gap{Reason: address.String() + " could not be fetched: " + err.Error()}
	}
	return chart.FromArchive(bytes.NewReader(packed))
}
