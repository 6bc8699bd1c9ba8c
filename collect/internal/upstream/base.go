package upstream

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

// OfBase reads a kustomization's remote base as kustomize does: a file, or a folder inside a Git repository.
func OfBase(base string) (_ Address, folder string) {
	base = strings.TrimPrefix(base, "git::")
	if rest, isShort := strings.CutPrefix(base, "github.com"); isShort && rest != "" {
		base = "https://github.com/" + rest[1:]
	}
	location, err := url.Parse(base)
	if err != nil || !isHTTP(base) {
		return Address{Kind: Git, Repository: base}, ""
	}
	query := location.Query()
	ref := cmp.Or(query.Get("ref"), query.Get("version"))
	repository, folder, isMarked := splitRepository(location.Path)
	if !isMarked && ref == "" && (location.Host != "github.com" || slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(location.Path))) {
		return Address{Kind: File, Repository: base}, ""
	}
	location.Path, location.RawPath, location.RawQuery = repository, "", ""
	return Address{Kind: Git, Repository: location.String(), Reference: ref}, folder
}

// splitRepository takes the first two steps of a path for the repository, unless something marks its end.
func splitRepository(steps string) (repository, folder string, isMarked bool) {
	if project, rest, found := strings.Cut(steps, "/_git/"); found {
		name, folder, _ := strings.Cut(rest, "/")
		return project + "/_git/" + name, folder, true
	}
	if repository, folder, found := strings.Cut(steps, "//"); found {
		return repository, folder, true
	}
	if repository, folder, found := strings.Cut(steps+"/", ".git/"); found {
		return repository + ".git", strings.TrimSuffix(folder, "/"), true
	}
	parts := strings.SplitN(steps, "/", 4)
	return strings.Join(parts[:min(3, len(parts))], "/"), strings.Join(parts[min(3, len(parts)):], ""), false
}
