package chart

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"
)

// Dependency is a subchart that Chart.yaml takes from a repository.
type Dependency struct{ Name, Version, Repository string }

// Source is the files of a source that holds charts. No link in it is followed, as an artifact has none.
type Source struct {
	Files fs.FS
	// Fetch, if set, gets a dependency that is not in the source.
	Fetch func(Dependency) (*Chart, error)
}

// Load loads the chart in a folder or a packed file, and adds its dependencies as source-controller does.
// Its error is a *Failure, or one that Fetch gave.
func (s Source) Load(name string) (*Chart, error) { return s.load(inSource(name), 0) }

// inSource keeps a path from leading out, as Flux does.
func inSource(name string) string { return path.Join(".", path.Clean("/"+name)) }

func (s Source) load(name string, depth int) (*Chart, error) {
	const deepest = 10
	info, found := s.stat(name)
	switch {
	case !found:
		return nil, &Failure{Cause: NotFound, File: name}
	case depth > deepest:
		return nil, &Failure{Cause: Damaged, File: name, Detail: "it depends on itself"}
	case !info.IsDir():
		packed, err := s.read(name)
		if err != nil {
			return nil, err
		}
		return FromArchive(bytes.NewReader(packed))
	}
	files, err := s.filesIn(name)
	if err != nil {
		return nil, err
	}
	loaded, err := fromFiles(files)
	if err != nil {
		return nil, err
	}
	for _, dependency := range loaded.helm.Metadata.Dependencies {
		if err := s.addDependency(loaded.helm, dependency, name, depth); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

func (s Source) addDependency(parent *helmchart.Chart, wanted *helmchart.Dependency, dir string, depth int) (err error) {
	if slices.ContainsFunc(parent.Dependencies(), func(has *helmchart.Chart) bool { return has.Name() == wanted.Name }) {
		return nil
	}
	var subchart *Chart
	switch local, isLocal := strings.CutPrefix(wanted.Repository, "file://"); {
	case isLocal:
		subchart, err = s.load(inSource(path.Join(dir, local)), depth+1)
	case s.Fetch != nil && wanted.Repository != "":
		subchart, err = s.Fetch(Dependency{wanted.Name, lockedVersion(parent, wanted), wanted.Repository})
	default:
		err = &Failure{Cause: DependencyNotAtHand, Detail: wanted.Name, Unsure: wanted.Repository != ""}
	}
	if err == nil {
		parent.AddDependency(clone(subchart.helm))
	}
	return err
}

func lockedVersion(parent *helmchart.Chart, wanted *helmchart.Dependency) string {
	if parent.Lock != nil {
		for _, locked := range parent.Lock.Dependencies {
			if locked != nil && locked.Name == wanted.Name {
				return locked.Version
			}
		}
	}
	return wanted.Version
}

// stat finds a folder or a regular file to which no link leads.
func (s Source) stat(name string) (fs.FileInfo, bool) {
	if parent := path.Dir(name); parent != "." {
		if info, found := s.stat(parent); !found || !info.IsDir() {
			return nil, false
		}
	}
	info, err := fs.Lstat(s.Files, name)
	return info, err == nil && (info.IsDir() || info.Mode().IsRegular())
}

func (s Source) read(name string) ([]byte, error) {
	info, found := s.stat(name)
	if found && info.Size() > archive.MaxDecompressedChartSize {
		return nil, &Failure{Cause: ChartTooLarge, File: name}
	}
	if found {
		if data, err := fs.ReadFile(s.Files, name); err == nil {
			return data, nil
		}
	}
	return nil, &Failure{Cause: NotFound, File: name}
}

// filesIn reads a chart's folder, less what its .helmignore names.
func (s Source) filesIn(dir string) (files []*archive.BufferedFile, err error) {
	text, _ := s.read(path.Join(dir, ignore.HelmIgnore)) // Most charts have none.
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, &Failure{Cause: Damaged, File: ignore.HelmIgnore}
	}
	rules.AddDefaults()
	room := archive.MaxDecompressedChartSize
	err = fs.WalkDir(s.Files, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		inChart := strings.TrimPrefix(name, dir+"/")
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir() && rules.Ignore(inChart, info):
			return fs.SkipDir
		case !entry.Type().IsRegular() || rules.Ignore(inChart, info):
			return nil
		case info.Size() > room:
			return &Failure{Cause: ChartTooLarge}
		}
		room -= info.Size()
		data, err := fs.ReadFile(s.Files, name)
		files = append(files, &archive.BufferedFile{Name: inChart, Data: bytes.TrimPrefix(data, []byte("\uFEFF"))})
		return err
	})
	if _, isOwn := errors.AsType[*Failure](err); err != nil && !isOwn {
		err = &Failure{Cause: Damaged, File: dir, Detail: "a file cannot be read"}
	}
	return files, err
}

// WithValuesFiles returns the chart with the merged files in place of its values.yaml. They are files of the source,
// or of the chart itself if from is nil, as for a chart from a repository.
func (c *Chart) WithValuesFiles(from *Source, names []string, ignoreMissing bool) (*Chart, error) {
	var merged map[string]any
	for _, name := range names {
		values, err := c.valuesIn(from, inSource(name))
		if failure, _ := errors.AsType[*Failure](err); failure != nil && failure.Cause == NotFound && ignoreMissing {
			continue
		} else if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	if len(merged) == 0 {
		return c, nil
	}
	changed := clone(c.helm)
	changed.Values = merged
	return &Chart{changed}, nil
}

func (c *Chart) valuesIn(from *Source, name string) (values map[string]any, err error) {
	var text []byte
	switch own := slices.IndexFunc(c.helm.Files, func(file *common.File) bool { return file.Name == name }); {
	case from != nil:
		if text, err = from.read(name); err != nil {
			return nil, err
		}
	case name == "values.yaml":
		return c.helm.Values, nil
	case own < 0:
		return nil, &Failure{Cause: NotFound, File: name}
	default:
		text = c.helm.Files[own].Data
	}
	if values, err = loader.LoadValues(bytes.NewReader(text)); err != nil {
		return nil, &Failure{Cause: Damaged, File: name, Detail: "it is not a map in YAML"}
	}
	return values, nil
}
